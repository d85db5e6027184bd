package journal

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// Outline is a cheaper [Log.Scan], for a reader of many journals. It gives only
// the time, event and reason of an entry. Decoding is most of the cost, so of
// the usual three lines for a beat it decodes one: answers are left out, and a
// beat that is followed by a tick is given the tick's time.
func (l Log) Outline(t time.Time, visit func(Entry)) error {
	var newer Entry
	read := func(line []byte) (Entry, bool, error) {
		// JSON escapes the quotes in text, so a detail cannot match these.
		switch {
		case bytes.Contains(line, []byte(`"event":"`+Answer+`"`)):
			return Entry{}, false, nil
		case newer.Event == Tick && bytes.Contains(line, []byte(`"event":"`+Beat+`"`)):
			return Entry{Time: newer.Time, Event: Beat}, true, nil
		}
		return decodeOutline(line)
	}
	return l.scan(t, read, func(e Entry) {
		newer = e
		visit(e)
	})
}

func decodeOutline(line []byte) (e Entry, ok bool, err error) {
	var stored struct {
		Format int         `json:"format"`
		Time   time.Time   `json:"time"`
		Event  Event       `json:"event"`
		Reason tick.Reason `json:"reason"`
	}
	if json.Unmarshal(line, &stored) != nil || stored.Format != format {
		return decode(line)
	}
	return Entry{Time: stored.Time, Event: stored.Event, Reason: stored.Reason}, true, nil
}
