// Package fault gives errors the two things that a command needs to report
// them well: a hint, and whether the user's input was at fault.
package fault

import (
	"errors"
	"fmt"
)

// An Error is a cause and its fix.
type Error struct {
	cause error
	hint  string
	usage bool
}

// New returns an error for something that did not work.
func New(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...)}
}

// Usage returns an error for a bad argument or setting.
func Usage(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...), usage: true}
}

// Try sets the hint, and returns e.
func (e *Error) Try(format string, args ...any) *Error {
	e.hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Hint returns the fix, or else that of the cause.
func (e *Error) Hint() string {
	if e.hint == "" {
		return Hint(e.cause)
	}
	return e.hint
}

// Hint returns the fix that err carries, or "".
func Hint(err error) string {
	var hinted interface{ Hint() string }
	if errors.As(err, &hinted) {
		return hinted.Hint()
	}
	return ""
}

// IsUsage reports whether err was made by [Usage].
func IsUsage(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.usage || IsUsage(e.cause))
}

// Sentence returns the cause and the fix on one line.
func Sentence(err error) string {
	if hint := Hint(err); hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}
