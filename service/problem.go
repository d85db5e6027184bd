package service

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/plain"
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

// shellWord quotes s for a command in a hint. A tab or a newline would not
// survive being shown, so those are written as escapes.
func shellWord(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return plain.Shell(s)
	}
	q := strconv.Quote(s)
	return "$'" + strings.ReplaceAll(q[1:len(q)-1], "'", `\'`) + "'"
}
