package journal

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"os"
	"slices"
	"time"
)

// lookBack is how many entries in a row must be too old before Since stops
// looking. Times are only roughly in order: writers race, and clocks are set.
const lookBack = 32

// Since yields the entries dated t or later, in the order they were written.
// It reads from the end, so its cost follows the answer and not the journal.
// The sequence may go on after an error.
func (l Log) Since(t time.Time) iter.Seq2[Entry, error] {
	t = t.Truncate(time.Millisecond)
	return func(yield func(Entry, error) bool) {
		var entries []Entry
		older := 0
		err := l.backward(func(e Entry) bool {
			if e.Time.Before(t) {
				older++
			} else {
				entries, older = append(entries, e), 0
			}
			return older < lookBack
		})
		if err != nil && !yield(Entry{}, err) {
			return
		}
		for _, e := range slices.Backward(entries) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// Last returns the n entries written last, oldest first. With an error come
// the entries that could be read.
func (l Log) Last(n int) ([]Entry, error) {
	if n <= 0 {
		return nil, nil
	}
	var entries []Entry
	err := l.backward(func(e Entry) bool {
		entries = append(entries, e)
		return len(entries) < n
	})
	slices.Reverse(entries)
	return entries, err
}

// backward visits entries, newest first, until visit returns false. It reads
// on past an error, and returns the first.
func (l Log) backward(visit func(Entry) bool) error {
	var failure error
	scan := func(f *os.File) (more bool) {
		for line, err := range linesBackward(f) {
			e, ok, refused := decode(line)
			failure = cmp.Or(failure, err, refused)
			if ok && !visit(e) {
				return false
			}
		}
		return true
	}
	current, err := openIfExists(l.path())
	if err != nil {
		return err
	}
	if current != nil {
		defer current.Close()
		if !scan(current) {
			return failure
		}
	}
	archives, err := l.archives(current)
	for _, a := range slices.Backward(archives) {
		f, err := openIfExists(a.path)
		failure = cmp.Or(failure, err)
		if f == nil {
			continue
		}
		more := scan(f)
		f.Close()
		if !more {
			break
		}
	}
	return cmp.Or(failure, err)
}

// linesBackward yields the lines of f, last first.
func linesBackward(f *os.File) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		offset, err := f.Seek(0, io.SeekEnd)
		var rest []byte // from offset up to the last line yielded
		for err == nil && offset > 0 {
			const chunk = 16 << 10
			size := min(offset, int64(max(chunk, len(rest))))
			offset -= size
			before := make([]byte, size)
			if _, err = f.ReadAt(before, offset); err != nil {
				break
			}
			rest = slices.Concat(before, rest)
			for i := bytes.LastIndexByte(rest, '\n'); i >= 0; i = bytes.LastIndexByte(rest, '\n') {
				if !yield(rest[i+1:], nil) {
					return
				}
				rest = rest[:i]
			}
		}
		yield(rest, err)
	}
}
