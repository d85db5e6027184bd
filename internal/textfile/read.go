// Package textfile reads text as people save it, whatever their editor did
// about encodings and line ends.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// ErrNotRegular is wrapped in the error for a folder, a pipe or a device.
var ErrNotRegular = errors.New("not a regular file")

// A TooLargeError reports a file that is larger than its reader allows.
type TooLargeError struct {
	Path  string
	Limit int64 // in bytes
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d bytes", e.Path, e.Limit)
}

// Hint returns the fix.
func (e *TooLargeError) Hint() string {
	return "check that this is the right file, and shorten it"
}

// Read returns the text of a regular file of at most limit bytes, as [Decode]
// gives it. The error for a missing file matches [fs.ErrNotExist].
func Read(path string, limit int64) (string, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()

	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}

	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", &TooLargeError{Path: path, Limit: limit}
	}
	return Decode(data), nil
}
