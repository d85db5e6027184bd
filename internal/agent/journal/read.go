package journal

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"os"
	"slices"
	"sync"
	"time"
)

// lookBack is how many entries in a row must be too old before Skim stops
// looking. Times are only roughly in order: writers race, and clocks are set.
const lookBack = 32

// Since yields the entries dated t or later, in the order they were written.
// It reads from the end, so its cost follows the answer and not the journal.
// The sequence may go on after an error.
func (l Log) Since(t time.Time) iter.Seq2[Entry, error] {
	t = t.Truncate(time.Millisecond)
	return func(yield func(Entry, error) bool) {
		var entries []Entry
		err := l.Skim(t, func(line Line) {
			if line.Time.Before(t) {
				return
			}
			if e, ok := line.Entry(); ok {
				entries = append(entries, e)
			}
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

// Skim visits the lines dated t or later, newest first, and then a few older
// ones, which tell how things stood at t. It reads on past an error, and
// returns the first.
func (l Log) Skim(t time.Time, visit func(Line)) error {
	older := 0
	return l.backward(func(line Line) bool {
		if older++; !line.Time.Before(t) {
			older = 0
		}
		visit(line)
		return older < lookBack
	})
}

// Last returns the n entries written last, oldest first. With an error come
// the entries that could be read.
func (l Log) Last(n int) ([]Entry, error) {
	if n <= 0 {
		return nil, nil
	}
	var entries []Entry
	err := l.backward(func(line Line) bool {
		if e, ok := line.Entry(); ok {
			entries = append(entries, e)
		}
		return len(entries) < n
	})
	slices.Reverse(entries)
	return entries, err
}

// backward visits lines, newest first, until visit returns false. It reads
// on past an error, and returns the first.
func (l Log) backward(visit func(Line) bool) error {
	var failure error
	scan := func(f *os.File) (more bool) {
		for text, err := range linesBackward(f) {
			line, ok, refused := skim(text)
			failure = cmp.Or(failure, err, refused)
			if ok && !visit(line) {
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

// maxRead is how much of a file's end is read. We never write one so large.
const maxRead = 4 * maxFileSize

// chunk holds a day of beats at the usual cadence.
const chunk = 32 << 10

// chunks spares a reader of many journals a buffer for each.
var chunks = sync.Pool{New: func() any { return new([chunk]byte) }}

// linesBackward yields the lines of f, last first. Each is valid until the next.
func linesBackward(f *os.File) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		pooled := chunks.Get().(*[chunk]byte)
		defer chunks.Put(pooled)
		buffer := pooled[:]

		offset, err := f.Seek(0, io.SeekEnd)
		var rest []byte // from offset up to the last line yielded
		for start := offset - maxRead; err == nil && offset > max(0, start); {
			if len(rest) > len(buffer)/2 {
				buffer = make([]byte, 2*len(buffer))
			}
			size := int(min(offset, int64(len(buffer)-len(rest))))
			offset -= int64(size)
			rest = buffer[:size+copy(buffer[size:], rest)]
			if _, err = f.ReadAt(rest[:size], offset); err != nil {
				rest = rest[size:]
				break
			}
			for i := lastNewline(rest); i >= 0; i = lastNewline(rest) {
				if !yield(rest[i+1:], nil) {
					return
				}
				rest = rest[:i]
			}
		}
		yield(rest, err)
	}
}

// lastNewline is [bytes.LastIndexByte], which goes a byte at a time. Searching
// forwards through the last few lines uses the processor's vector instructions.
func lastNewline(text []byte) int {
	const window = 256
	for end := len(text); end > 0; end -= window {
		last := -1
		for at := max(0, end-window); ; at = last + 1 {
			i := bytes.IndexByte(text[at:end], '\n')
			if i < 0 {
				break
			}
			last = at + i
		}
		if last >= 0 {
			return last
		}
	}
	return -1
}
