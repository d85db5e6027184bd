// Package redact keeps the secrets of a URL out of error messages.
//
// Services put tokens in the user, host, path or query, and libraries rebuild
// them into other URLs, so every word after the scheme counts as secret.
package redact

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	mask = "…"
	// A word this long is masked inside other words too, as in "bot123456".
	longWord = 6
	maxText  = 300
)

// Error returns the text of err as one short line, with no URL in it and no
// word of rawURL. It does not wrap err, which would let the secret out again.
func Error(err error, rawURL string) error {
	if err == nil {
		return nil
	}
	secrets := secretWords(rawURL)
	text := regexp.MustCompile(`[A-Za-z][\w+.-]*://[^\s"]*`).ReplaceAllString(err.Error(), mask)
	text = regexp.MustCompile(`[\pL\pN]+`).ReplaceAllStringFunc(text, func(word string) string {
		lower := strings.ToLower(word)
		if slices.ContainsFunc(secrets, func(secret string) bool {
			return lower == secret || len(secret) >= longWord && strings.Contains(lower, secret)
		}) {
			return mask
		}
		return word
	})
	// Punctuation between masked words is part of the secret.
	text = regexp.MustCompile(mask+`([^\pL\pN\s]*`+mask+`)+`).ReplaceAllString(text, mask)
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }), " ")
	if utf8.RuneCountInString(text) > maxText {
		text = string([]rune(text)[:maxText]) + mask
	}
	return errors.New(text)
}

// secretWords returns the words of a URL, in lower case, in each form in which
// a library or a server might repeat them.
func secretWords(rawURL string) []string {
	forms, scheme := []string{rawURL}, ""
	if u, err := url.Parse(rawURL); err == nil {
		password, _ := u.User.Password()
		login := u.User.Username() + ":" + password
		forms = []string{u.Opaque, login, u.User.String(), u.Host, u.Path, u.EscapedPath(), u.Fragment}
		if u.User != nil {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(login)))
		}
		for pair := range strings.SplitSeq(u.RawQuery, "&") {
			// The names of options are needed to understand an error.
			name, value, _ := strings.Cut(pair, "=")
			plain, _ := url.QueryUnescape(value)
			forms = append(forms, cmp.Or(value, name), plain)
		}
		scheme = u.Scheme
	}
	words := strings.FieldsFunc(strings.ToLower(strings.Join(forms, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r)
	})
	return slices.DeleteFunc(words, func(word string) bool { return word == scheme })
}
