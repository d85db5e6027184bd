package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
)

// A programError says why a program cannot be started.
type programError struct {
	name  string
	cause error
}

func (e *programError) Error() string {
	if e.Is(exec.ErrNotFound) {
		return e.name + ": program not found"
	}
	return fmt.Sprintf("%s: %v", e.name, e.cause)
}

func (e *programError) Unwrap() error { return e.cause }

// Is makes a missing program the same error whether or not PATH was searched.
func (e *programError) Is(target error) bool {
	return target == exec.ErrNotFound && (errors.Is(e.cause, target) || errors.Is(e.cause, fs.ErrNotExist))
}

func (e *programError) Hint() string {
	switch {
	case errors.Is(e.cause, fs.ErrPermission):
		return "make it executable with chmod +x"
	case strings.Contains(e.name, " "):
		return `no shell is used, so give each word by itself: ["program", "argument"]`
	default:
		return "install it, or give its full path"
	}
}

// A timeoutError is [context.DeadlineExceeded] in plain words.
type timeoutError struct{}

func (timeoutError) Error() string { return "timed out" }
func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// Stderr is wrapped in the error of a command that wrote to its standard error. It
// holds the end of that, without secrets.
type Stderr string

func (s Stderr) Error() string { return string(s) }
