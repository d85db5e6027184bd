// Package turnlog is the common part of a [harness.TurnReader] whose log is a file
// of JSON lines. It keeps the place in the log, and tells a log that shows no reply
// from one that is not understood.
package turnlog

import (
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// window bounds one read. What is left waits for the next.
const window = 8 << 20

// A cursor is the text of [tick.Progress.Cursor]. It names the log, because the
// owner may have moved on to another.
type cursor[S any] struct {
	Log   string         `json:"log"`
	At    jsonl.Position `json:"at"`
	Known bool           `json:"known,omitempty"` // a record has been recognised
	State S              `json:"state,omitzero"`
}

func (c cursor[S]) String() string {
	text, _ := json.Marshal(c) // without a cursor the reader is blind, which is safe
	return string(text)
}

// Start returns a cursor at the end of a log, which need not exist yet.
func Start(log string) string {
	at, err := jsonl.End(log)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return cursor[struct{}]{Log: log, At: at}.String()
}

// Read returns p with the records that the log has gained, until p is over. The
// function add takes in one record, and reports whether it recognises it. It may
// keep a little in its state, a struct that is saved with the cursor.
func Read[S, R any](p tick.Progress, add func(state *S, p *tick.Progress, record R) (known bool)) tick.Progress {
	var c cursor[S]
	if json.Unmarshal([]byte(p.Cursor), &c) != nil {
		p.Blind = true
		return p
	}
	var err error
	c.At, err = jsonl.From(c.Log, c.At, window, func(line []byte) bool {
		if p.Over {
			return false
		}
		var record R
		c.Known = json.Unmarshal(line, &record) == nil && add(&c.State, &p, record) || c.Known
		p.Blind = !c.Known
		return true
	})
	if err != nil {
		c.Known, p.Blind = false, true
	}
	p.Cursor = c.String()
	return p
}
