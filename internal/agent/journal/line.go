package journal

import (
	"bytes"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A Line is an entry of which only the time and the event have been read. That
// costs a small part of decoding it, and most lines of a long run need no more.
type Line struct {
	Time  time.Time
	Event Event

	text []byte
}

// Entry decodes the whole line. It must be called before the next is read.
func (l Line) Entry() (e Entry, ok bool) {
	e, ok, _ = decode(l.text) // skim has seen the format
	return e, ok
}

// Has reports whether the entry gives this reason.
func (l Line) Has(reason tick.Reason) bool {
	found, _ := field(l.text, `,"reason":"`)
	return string(found) == string(reason)
}

// skim reads the start of a line as this version writes it, and leaves any
// other line to [decode].
func skim(text []byte) (Line, bool, error) {
	text = lastEntry(text)
	if rest, ours := bytes.CutPrefix(text, []byte(opening+`1,"time":"`)); ours && bytes.HasSuffix(rest, []byte("}")) {
		line := Line{text: text}
		when, rest, _ := bytes.Cut(rest, []byte(`"`))
		if event, ok := field(rest, `"event":"`); ok && line.Time.UnmarshalText(when) == nil {
			line.Event = intern(event)
			return line, true, nil
		}
	}
	e, ok, err := decode(text)
	return Line{e.Time, e.Event, text}, ok, err
}

// lastEntry drops the torn entries that a line begins with.
func lastEntry(text []byte) []byte {
	for len(text) > 0 {
		i := bytes.Index(text[1:], []byte(opening))
		if i < 0 {
			break
		}
		text = text[1+i:]
	}
	return text
}

// field returns the text of a field whose values need no escapes. JSON escapes
// the quotes in text, so a key cannot be mistaken.
func field(text []byte, key string) (value []byte, ok bool) {
	_, rest, _ := bytes.Cut(text, []byte(key))
	value, _, ok = bytes.Cut(rest, []byte(`"`))
	return value, ok
}

// intern saves an allocation for the events that fill a journal.
func intern(event []byte) Event {
	for _, common := range [...]Event{Beat, Tick, Answer} {
		if string(event) == string(common) {
			return common
		}
	}
	return Event(event)
}
