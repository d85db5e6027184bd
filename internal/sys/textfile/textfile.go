// Package textfile is the one place where bytes become text.
//
// It does not guess encodings. A byte-order mark decides, and without one the
// text is UTF-8. A line of a file that is not valid UTF-8 is read as
// Windows-1252, with a warning, since that cannot be told from GBK and the like.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// ErrNotRegular is wrapped in the error for a folder, a pipe or a device.
var ErrNotRegular = errors.New("not a regular file")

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
		return nil, tooLarge(path, limit)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(f, limit+1))
	if n > limit { // it has grown meanwhile
		return nil, tooLarge(path, limit)
	}
	return data.Bytes(), err
}

func tooLarge(path string, limit int64) error {
	return fault.New("%s is larger than the limit of %d bytes", path, limit).Try("check that this is the right file, and shorten it")
}

// Read is [Bytes], and then [Parse].
func Read(path string, limit int64) (File, error) {
	data, err := Bytes(path, limit)
	if err != nil {
		return File{}, err
	}
	return Parse(path, data)
}

// Head is [Read] for the first limit bytes of a file of any size.
func Head(path string, limit int64) (File, error) { return readPart(path, 0, limit) }

// Tail is [Read] for the last limit bytes of a file of any size.
func Tail(path string, limit int64) (File, error) { return readPart(path, math.MaxInt64, limit) }

// readPart reads limit bytes from offset on, or else the last that the file has.
func readPart(path string, offset, limit int64) (File, error) {
	f, size, err := Open(path, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	from := min(offset, max(size-limit+1, 0)) &^ 1 // a unit of UTF-16 starts at an even offset
	data, err := readAt(f, from, min(limit, size))
	head := data
	if err == nil && from > 0 {
		head, err = readAt(f, 0, formWindow)
	}
	if err != nil {
		return File{}, err
	}
	form, err := formOf(path, head)
	if err != nil {
		return File{}, err
	}
	text := decodeMarked(append([]byte(form.mark), data...))

	// Half a character at a cut would make its line read as Windows-1252.
	if from > 0 {
		text = strings.TrimLeft(text, string(utf8.RuneError))
	}
	if from+limit < size {
		text = strings.TrimRight(text, string(utf8.RuneError))
	}
	return newFile(path, text, form, size), nil
}

func readAt(f *os.File, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	n, err := f.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil // the file is shorter, perhaps because an editor is saving it
	}
	return data[:n], err
}

// Replace is [files.Replace] for a private file. A symlink stays a symlink.
func Replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return files.Replace(path, []byte(text), 0o600)
}
