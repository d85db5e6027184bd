// Package redact keeps secrets out of text that quotes another program.
//
// A secret is a URL, or anything shaped like a credential. Each function masks
// both, and also what it knows that the other program was given. A secret in
// any other form is not recognised.
package redact

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// Mask stands for what was taken out.
const Mask = "…"

const (
	// A word this long is masked inside other words too, as in "bot123456".
	longWord = 6
	// This many words in a row are a quotation, and not a coincidence.
	quotedWords = 4
	maxText     = 300
)

const (
	credentialExpr = `(?i:[\pL\pN_-]*(?:key|token|secret|password)=[^\s\]]+|\bbearer \S+|\b(?:sk-|AIza)[\pL\pN_*-]{8,})`

	// A URL is its origin and its rest. The origin captures the scheme and the host.
	originExpr = `(\w[\w+.-]*://)(?:[^\s/]*@)?([^\s/?#"')]*)`
	// The rest takes in the whole of a credential that starts inside it. It
	// leaves a bracket or an apostrophe after its last letter to the sentence.
	restExpr = `(?:[^\s"]*` + credentialExpr + `)?(?:[^\s"]*[\pL\pN])?[^\s"')]*`
)

var (
	anyURL        = pattern(originExpr + restExpr)
	credential    = pattern(credentialExpr)
	commandOutput = pattern(`(: (?:exit status \d+|signal: [^:]+|timed out|context canceled)): .*`)
	anyWord       = pattern(`[\pL\pN]+`)
	maskedRun     = pattern(Mask + `([^\pL\pN\s]*` + Mask + `)+`)
)

// pattern compiles on first use, so that the hook does not pay for it at each start.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// secrets masks each credential and each URL.
func secrets(text string) string {
	return credential().ReplaceAllString(anyURL().ReplaceAllString(text, Mask), Mask)
}

// Public returns a problem's detail as it may be served to other machines. The
// output of a failed command is dropped, since it may repeat part of a prompt.
func Public(detail string) string {
	pointer := installed.Spell("`watchdog status` shows its output")
	return secrets(commandOutput().ReplaceAllString(plain.Line(detail), "$1; "+pointer))
}

// Output returns what a command printed, without secrets or quotations of its
// input. A URL keeps its scheme and host, which tell the user what failed.
func Output(output, input string) string {
	output = anyURL().ReplaceAllStringFunc(maskQuotations(output, input), func(whole string) string {
		if origin := anyURL().ReplaceAllString(whole, "$1$2"); origin != whole {
			return origin + "/" + Mask
		}
		return whole
	})
	return credential().ReplaceAllString(output, Mask)
}

func maskQuotations(output, input string) string {
	input = strings.Join(strings.Fields(input), " ")
	words := strings.Fields(output)
	masked := slices.Clone(words)
	for i := 0; i+quotedWords <= len(words); i++ {
		if strings.Contains(input, strings.Join(words[i:i+quotedWords], " ")) {
			copy(masked[i:], slices.Repeat([]string{Mask}, quotedWords))
		}
	}
	return strings.Join(slices.CompactFunc(masked, func(a, b string) bool { return a == Mask && b == Mask }), " ")
}

// Error returns the error of a request to rawURL as one short line. Services
// put tokens in the user, host, path or query, and libraries rebuild them into
// other URLs, so every word of rawURL after its scheme is masked too. The
// result does not wrap err, which would let the secret out again.
func Error(err error, rawURL string) error {
	if err == nil {
		return nil
	}
	known := secretWords(rawURL)
	text := anyWord().ReplaceAllStringFunc(secrets(err.Error()), func(word string) string {
		lower := strings.ToLower(word)
		if slices.ContainsFunc(known, func(secret string) bool {
			return lower == secret || len(secret) >= longWord && strings.Contains(lower, secret)
		}) {
			return Mask
		}
		return word
	})
	// Punctuation between masked words is part of the secret.
	text = maskedRun().ReplaceAllString(text, Mask)
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }), " ")
	if utf8.RuneCountInString(text) > maxText {
		text = string([]rune(text)[:maxText]) + Mask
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
			unescaped, _ := url.QueryUnescape(value)
			forms = append(forms, cmp.Or(value, name), unescaped)
		}
		scheme = u.Scheme
	}
	words := strings.FieldsFunc(strings.ToLower(strings.Join(forms, " ")), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r)
	})
	return slices.DeleteFunc(words, func(word string) bool { return word == scheme })
}
