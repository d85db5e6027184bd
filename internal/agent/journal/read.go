package journal

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
)

// maxRead is how much of a file's end is read. We never write one so large.
const maxRead = 4 * maxFileSize

// lookBack is how many entries in a row must be too old before Scan stops.
// Times are only roughly in order: writers race, and clocks are set.
const lookBack = 32

// Since returns the entries dated t or later, in the order they were written.
// With an error come the entries that could be read.
func (l Log) Since(t time.Time) ([]Entry, error) {
	t = t.Truncate(time.Millisecond)
	var entries []Entry
	err := l.Scan(t, func(e Entry) {
		if !e.Time.Before(t) {
			entries = append(entries, e)
		}
	})
	slices.Reverse(entries)
	return entries, err
}

// Last returns the n entries written last, oldest first. With an error come
// the entries that could be read.
func (l Log) Last(n int) ([]Entry, error) {
	if n <= 0 {
		return nil, nil
	}
	var entries []Entry
	err := l.backward(decode, func(e Entry) bool {
		entries = append(entries, e)
		return len(entries) < n
	})
	slices.Reverse(entries)
	return entries, err
}

// Scan visits the entries dated t or later, newest first, and then a few older
// ones, which tell how things stood at t. It reads from the end, so its cost
// does not grow with the journal. It reads on past an error, and returns the first.
func (l Log) Scan(t time.Time, visit func(Entry)) error { return l.scan(t, decode, visit) }

// Outline is a cheaper [Log.Scan], for a reader of many journals that needs only
// the time, event and reason of an entry. Decoding is most of the cost, so it
// shortens the usual three lines for a beat: the answer is left out, the tick is
// decoded as far as its time, and the beat is given that time.
func (l Log) Outline(t time.Time, visit func(Entry)) error {
	var newer Entry
	read := func(line []byte) (Entry, bool, error) {
		// JSON escapes the quotes in text, so a detail cannot match these.
		switch {
		case bytes.Contains(line, []byte(`"event":"`+Answer+`"`)):
			return Entry{}, false, nil
		case newer.Event == Tick && bytes.Contains(line, []byte(`"event":"`+Beat+`"`)):
			return Entry{Time: newer.Time, Event: Beat}, true, nil
		case bytes.Contains(line, []byte(`"event":"`+Tick+`"`)):
			if start, _, found := bytes.Cut(line, []byte(`,"agent":`)); found {
				e, ok, err := decode(append(slices.Clip(start), '}'))
				return Entry{Time: e.Time, Event: Tick}, ok, err
			}
		}
		return decode(line)
	}
	return l.scan(t, read, func(e Entry) {
		newer = Entry{Time: e.Time, Event: e.Event, Reason: e.Reason}
		visit(newer)
	})
}

func (l Log) scan(t time.Time, read decoder, visit func(Entry)) error {
	older := 0
	return l.backward(read, func(e Entry) bool {
		if older++; !e.Time.Before(t) {
			older = 0
		}
		visit(e)
		return older < lookBack
	})
}

// backward visits entries, newest first, until visit returns false. It reads
// on past an error, and returns the first.
func (l Log) backward(read decoder, visit func(Entry) bool) error {
	return l.Backward(func(line []byte) (bool, error) {
		e, ok, err := read(line)
		return !ok || visit(e), err
	})
}

// Backward visits the lines, newest first, while visit asks for more. It reads on
// past an error, and returns the first.
func (l Log) Backward(visit func(line []byte) (more bool, err error)) error {
	return l.walk(func(f *os.File, size int64) (more bool, failure error) {
		for line, err := range jsonl.TailFile(f, size, maxRead) {
			more, refused := visit(line)
			if failure = cmp.Or(failure, err, refused); !more {
				return false, failure
			}
		}
		return true, failure
	})
}

// walk visits the journal's files, newest first, while visit asks for more. It
// goes on past an error, and returns the first.
func (l Log) walk(visit func(f *os.File, size int64) (more bool, err error)) error {
	current, size, failure := openIfExists(l.path())
	if failure != nil {
		return failure
	}
	more := true
	if current != nil {
		defer current.Close()
		if more, failure = visit(current, size); !more {
			return failure
		}
	}
	archives, err := l.archives(current)
	for _, a := range slices.Backward(archives) {
		f, size, err := openIfExists(a.path)
		if f != nil {
			more, err = visit(f, size)
			f.Close()
		}
		if failure = cmp.Or(failure, err); !more {
			break
		}
	}
	return cmp.Or(failure, err)
}
