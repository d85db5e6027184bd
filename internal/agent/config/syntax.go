package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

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
