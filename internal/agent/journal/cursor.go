package journal

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"time"
)

// A Cursor follows a journal as it grows. It holds no file open.
type Cursor struct {
	log Log
	// Archives up to this one have been read.
	archived time.Time
	// The file after them has been read up to offset. It is known by its first
	// line, because its name changes and its inode can be reused.
	first  []byte
	offset int64
}

// Head returns a cursor at the start of the journal, which need not exist yet.
func (l Log) Head() *Cursor { return &Cursor{log: l} }

// Next returns the entries written since the last call, oldest first. With an
// error come the entries that could be read.
func (c *Cursor) Next() ([]Entry, error) {
	lines, failure := c.unread()
	var entries []Entry
	for line := range bytes.Lines(lines) {
		e, ok, err := decode(line)
		failure = cmp.Or(failure, err)
		if ok {
			entries = append(entries, e)
		}
	}
	return entries, failure
}

// unread moves the cursor to the end, and returns the lines that it passed.
func (c *Cursor) unread() (lines []byte, err error) {
	current, _, err := openIfExists(c.log.path())
	if err != nil {
		return nil, err
	}
	if current != nil {
		defer current.Close()
	}
	archives, err := c.log.archives(current)
	if err != nil {
		return nil, err
	}
	for _, a := range archives {
		if !a.at.After(c.archived) {
			continue
		}
		more, err := c.finish(a)
		if err != nil {
			return lines, err
		}
		lines = append(lines, more...)
	}
	if current == nil {
		return lines, nil
	}
	more, err := c.advance(current)
	return append(lines, more...), err
}

// finish returns the unread lines of a, and leaves the cursor after it.
func (c *Cursor) finish(a archive) (lines []byte, err error) {
	f, _, err := openIfExists(a.path)
	if f != nil {
		defer f.Close()
		lines, err = c.advance(f)
	}
	if err == nil {
		*c = Cursor{log: c.log, archived: a.at}
	}
	return lines, err
}

// advance returns the unread lines of f. A last line that has no end yet may
// still be being written, and is left for the next call.
func (c *Cursor) advance(f *os.File) ([]byte, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	if first := firstLine(f); size < c.offset || !bytes.Equal(first, c.first) {
		c.first, c.offset = first, 0
	}
	c.offset = max(c.offset, size-maxRead)
	lines := make([]byte, size-c.offset)
	if _, err := f.ReadAt(lines, c.offset); err != nil {
		return nil, err
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	c.offset += int64(len(lines))
	return lines, nil
}
