package journal

import (
	"bytes"
	"cmp"
	"os"
)

// A Cursor follows a journal as it grows. It holds no file open.
type Cursor struct {
	log Log
	// offsets says how far each file has been read. A file is known by its first
	// line, because its name changes and its inode can be reused.
	offsets map[string]int64
}

// Head returns a cursor at the start of the journal, which need not exist yet.
func (l Log) Head() *Cursor { return &Cursor{l, map[string]int64{}} }

// Next returns the entries written since the last call, oldest first. With an
// error come the entries that could be read.
func (c *Cursor) Next() ([]Entry, error) {
	var unread []byte
	failure := c.log.walk(func(f *os.File, size int64) (more bool, err error) {
		id := string(firstLine(f))
		if size < c.offsets[id] {
			delete(c.offsets, id)
		}
		isNew, start := c.offsets[id] == 0, max(c.offsets[id], size-maxRead)
		lines := make([]byte, size-start)
		if _, err := f.ReadAt(lines, start); err != nil {
			return false, err
		}
		// A last line that has no end yet may still be being written.
		lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
		c.offsets[id], unread = start+int64(len(lines)), append(lines, unread...)
		return isNew, nil // an earlier call that met this file read all the older ones
	})
	var entries []Entry
	for line := range bytes.Lines(unread) {
		e, ok, err := decode(line)
		failure = cmp.Or(failure, err)
		if ok {
			entries = append(entries, e)
		}
	}
	return entries, failure
}
