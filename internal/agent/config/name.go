package config

import (
	"fmt"
	"strings"
)

const maxName = 64

// CheckName reports whether name may be an agent's: up to 64 ASCII letters,
// digits, "-" and "_", not starting with "-". Such a name is safe as a file
// name, an argument and a word of a stamp. The error is an [*Error].
func CheckName(name string) error { return checkName("agent", name) }

func checkName(of, name string) error {
	var cause string
	switch {
	case name == "":
		cause = "is empty"
	case !isBareKey(name):
		cause = `may hold only the letters a to z, digits, "-" and "_"`
	case name[0] == '-':
		cause = `starts with "-"`
	case len(name) > maxName:
		cause = fmt.Sprintf("is longer than %d characters", maxName)
	default:
		return nil
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || !isNameRune(r) })
	example := strings.Join(words, "-")
	if example == "" || len(example) > maxName {
		example = "my-" + of
	}
	return newError(fmt.Sprintf("the %s name %.80q %s", of, name, cause), fmt.Sprintf("use a name such as %q", example))
}

func isBareKey(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}
