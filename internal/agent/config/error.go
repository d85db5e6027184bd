package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
	"github.com/pelletier/go-toml/v2"
)

// An Error is a mistake in a settings file. It never holds a token or a URL from
// the file, so it is safe to log and to show.
type Error struct {
	File  string
	Line  int // from 1; 0 if no single line is wrong
	Cause string
	Fix   string
}

func (e *Error) Error() string {
	switch {
	case e.File == "" && e.Line == 0:
		return e.Cause
	case e.File == "":
		return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
	case e.Line == 0:
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Hint returns the fix.
func (e *Error) Hint() string { return e.Fix }

// newError returns an error that has no file or line yet.
func newError(cause, fix string) error { return &Error{Cause: cause, Fix: fix} }

// printable escapes whatever in text a terminal would act on or hide.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// suggest returns the fix for a word that is not among the choices: the one
// that was probably meant, or else all of them.
func suggest(word string, choices []string) string {
	word = normalize(word)
	// One typo in every three letters still leaves a word recognisable.
	best, fewest := "", max(len(word)/3, 1)+1
	for _, choice := range choices {
		distance := edlib.OSADamerauLevenshteinDistance(word, normalize(choice)) // a swap of neighbours is one typo
		if len(word) >= 3 && (strings.HasPrefix(normalize(choice), word) || strings.HasPrefix(word, normalize(choice))) {
			distance = min(distance, 1)
		}
		if distance < fewest {
			best, fewest = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// syntaxError reports where and why the decoder stopped.
func (d *document) syntaxError(err error) error {
	// The decoder's message may go on to quote the file, which may hold a secret.
	cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), ": ")
	cause, _, _ = strings.Cut(cause, " U+")
	cause = strings.TrimSuffix(cause, " but got")

	fix := `write key = "text", key = 1000, key = true or key = ["one", "two"], and start a comment with #`
	switch {
	case strings.Contains(cause, "escape"):
		fix = `write a backslash as \\, or use single quotes`
	case strings.Contains(cause, "array"):
		fix = `write the list that starts here or above as ["one", "two"]`
	}
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return d.errorAt(0, "not valid TOML: "+cause, fix)
	}

	line, column := decodeErr.Position() // the column counts bytes
	text := strings.Split(d.text, "\n")[line-1]
	if r, _ := utf8.DecodeRuneInString(text[column-1:]); r >= utf8.RuneSelf && column <= len(text) {
		cause, fix = fmt.Sprintf("unexpected character %#U", r), `use straight quotes (") and plain spaces, and put text inside the quotes`
	}
	return d.errorAt(line, fmt.Sprintf("not valid TOML at column %d: %s", 1+utf8.RuneCountInString(text[:column-1]), cause), fix)
}
