// Package textfile is the one place where bytes become text.
//
// It does not guess encodings. A byte-order mark decides, and without one the
// text is UTF-8. A line of a file that is not valid UTF-8 is read as
// Windows-1252, with a warning, since that cannot be told from GBK and the like.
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

// Open opens a regular file and returns its size. It refuses anything else
// without waiting: a named pipe would block its reader for ever.
func Open(path string, flag int) (f *os.File, size int64, err error) {
	f, err = os.OpenFile(path, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// Bytes returns the whole of a regular file of at most limit bytes. The error
// for a missing file matches [fs.ErrNotExist].
func Bytes(path string, limit int64) ([]byte, error) {
	f, size, err := Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > limit {
		return nil, &TooLargeError{Path: path, Limit: limit}
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit { // it has grown meanwhile
		return nil, &TooLargeError{Path: path, Limit: limit}
	}
	return data, err
}

// Read is [Bytes], and then [Parse].
func Read(path string, limit int64) (File, error) {
	data, err := Bytes(path, limit)
	if err != nil {
		return File{}, err
	}
	return Parse(path, data)
}
