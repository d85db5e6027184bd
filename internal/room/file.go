package room

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// headSize is enough of a file to tell its form, and to hold its front matter.
const headSize = 4 << 10

// A file is an open regular file.
type file struct {
	*os.File
	size int64
}

func open(path string, flag int) (file, error) {
	f, size, err := textfile.Open(path, flag)
	return file{f, size}, err
}

func (f file) first(limit int64) ([]byte, error) { return f.part(0, min(limit, f.size)) }

// last starts at an even offset, which is where a unit of UTF-16 does.
func (f file) last(limit int64) ([]byte, error) {
	from := max(f.size-limit, 0) &^ 1
	return f.part(from, f.size-from)
}

func (f file) part(from, length int64) ([]byte, error) {
	data := make([]byte, length)
	n, err := f.ReadAt(data, from)
	if errors.Is(err, io.EOF) {
		err = nil // an editor is saving it
	}
	return data[:n], err
}

// An excerpt is the two ends of a file, as text.
type excerpt struct {
	head, tail string
	// cut is set if the file is longer than tail. Otherwise both hold all of it.
	cut  bool
	size int64
}

// readEnds reads the last limit bytes of a file, and its start.
func readEnds(path string, limit int64) (excerpt, error) {
	f, err := open(path, os.O_RDONLY)
	if err != nil {
		return excerpt{}, err
	}
	defer f.Close()
	tail, err := f.last(limit)
	if err != nil {
		return excerpt{}, err
	}
	if f.size <= limit+1 {
		text := textfile.Sniff(tail[:min(len(tail), headSize)]).Decode(tail)
		return excerpt{head: text, tail: text, size: f.size}, nil
	}

	head, err := f.first(headSize)
	form := textfile.Sniff(head)
	x := excerpt{head: form.Decode(head), tail: form.Decode(tail), cut: true, size: f.size}
	if _, whole, _ := strings.Cut(x.tail, "\n"); strings.TrimSpace(whole) != "" {
		x.tail = whole
	}
	return x, err
}

// readStart returns the first limit bytes of a file as text, and the file's size.
func readStart(path string, limit int64) (text string, size int64, err error) {
	f, err := open(path, os.O_RDONLY)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	data, err := f.first(limit)
	return textfile.Sniff(data[:min(len(data), headSize)]).Decode(data), f.size, err
}

// markOf returns a text that changes when the file does.
func markOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return cause(err).Error()
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

// cause returns an error without the path, which the caller names in its own way.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
