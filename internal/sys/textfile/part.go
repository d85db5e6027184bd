package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"
)

// Head is [Read] for the first limit bytes of a file of any size.
func Head(path string, limit int64) (File, error) {
	f, size, err := Open(path, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	data, err := readRange(f, 0, min(size, limit+utf8.UTFMax-1))
	if err != nil {
		return File{}, err
	}
	head, err := Parse(path, data[:nextCharacter(data, int(limit))])
	head.Size = size
	return head, err
}

// Tail is [Read] for the last limit bytes of a file of any size.
func Tail(path string, limit int64) (File, error) {
	f, size, err := Open(path, os.O_RDONLY)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	from := max(size-limit+1, 0) &^ 1 // a unit of UTF-16 starts at an even offset
	data, err := readRange(f, from, size)
	if err == nil && from > 0 {
		data, err = withMark(f, data)
	}
	if err != nil {
		return File{}, err
	}
	tail, err := Parse(path, data)
	tail.Size = size
	return tail, err
}

// withMark makes the end of f readable on its own: it starts with the file's
// byte-order mark, and then with a whole character.
func withMark(f *os.File, tail []byte) ([]byte, error) {
	head, err := readRange(f, 0, formWindow)
	if err != nil {
		return nil, err
	}
	form, err := formOf(head)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: f.Name(), Err: err}
	}
	if !form.IsUTF16() {
		tail = tail[nextCharacter(tail, 0):]
	}
	return append([]byte(form.mark), tail...), nil
}

// nextCharacter returns the first offset from i on that is not inside a UTF-8
// character. Half a character would make its line read as Windows-1252.
func nextCharacter(data []byte, i int) int {
	end := min(len(data), i+utf8.UTFMax-1)
	for i < end && !utf8.RuneStart(data[i]) {
		i++
	}
	return min(i, end)
}

func readRange(f *os.File, from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	n, err := f.ReadAt(data, from)
	if errors.Is(err, io.EOF) {
		err = nil // the file is shorter, perhaps because an editor is saving it
	}
	return data[:n], err
}
