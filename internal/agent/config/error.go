package config

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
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
