package service

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A Problem is an error, or a warning, that the user can do something about.
type Problem struct {
	err  error
	hint string
}

func problem(hint, format string, args ...any) *Problem {
	return &Problem{fmt.Errorf(format, args...), hint}
}

func (p *Problem) Error() string { return p.err.Error() }

func (p *Problem) Unwrap() error { return p.err }

// Hint names the fix.
func (p *Problem) Hint() string { return p.hint }

// shellWord spells s so that it is safe to show, and to paste into a shell.
func shellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
	}
	switch {
	case strings.ContainsFunc(s, unicode.IsControl):
		q := strconv.Quote(s)
		return "$'" + strings.ReplaceAll(q[1:len(q)-1], "'", `\'`) + "'"
	case strings.ContainsFunc(s, special):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return s
}
