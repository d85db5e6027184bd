package hookfile

import (
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// quote returns a command line that a POSIX shell splits into exactly argv.
func quote(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = plain.Word(word)
	}
	return strings.Join(words, " ")
}

// split undoes quote. It knows no more of the shell's language than quote uses.
func split(line string) []string {
	var (
		argv            []string
		word            strings.Builder
		quoted, escaped bool
	)
	for _, c := range []byte(line) {
		switch {
		case escaped:
			word.WriteByte(c)
			escaped = false
		case c == '\'':
			quoted = !quoted
		case c == '\\' && !quoted:
			escaped = true
		case c == ' ' && !quoted:
			argv = append(argv, word.String())
			word.Reset()
		default:
			word.WriteByte(c)
		}
	}
	return append(argv, word.String())
}
