package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/tick"
)

// An Event is the kind of thing that an [Entry] records.
type Event string

// The events. A reader may meet others, written by a later version.
const (
	Beat       Event = "beat"      // a beat was sent
	Tick       Event = "tick"      // a beat arrived and counted
	Answer     Event = "answer"    // the model answered a beat
	Failed     Event = "failed"    // a delivery or a turn failed
	Skip       Event = "skip"      // a due beat was not sent
	Overtaken  Event = "overtaken" // a beat was in flight when the generation rose
	Stray      Event = "stray"     // a beat arrived and did not count
	Wake       Event = "wake"      // a wake was sent
	Test       Event = "test"      // a test was sent
	Receipt    Event = "receipt"   // a wake, a test or a run arrived
	Queued     Event = "queued"    // a job fell due, or a message was accepted
	Job        Event = "job"       // a run of a job, or a message, was sent
	Retry      Event = "retry"     // it did not get through, and waits for another try
	Ended      Event = "ended"     // it has ended; see Entry.Outcome
	Tell       Event = "tell"      // the agent spoke to its human
	Reply      Event = "reply"     // what the agent said; not stored here, but with the results
	Arm        Event = "arm"       // a generation began
	Move       Event = "move"      // the owner's conversation moved, and was followed
	Handover   Event = "handover"  // ownership passed to another branch
	Takeover   Event = "takeover"  // this machine became the owner of a shared agent
	Standby    Event = "standby"   // another did
	Quit       Event = "quit"      // the user ended the conversation
	Pause      Event = "pause"     // the user paused the agent
	Resume     Event = "resume"    // a pause ended
	Prompt     Event = "prompt"    // a prompt version came into use
	Compaction Event = "fold"      // the context was compacted
	Incident   Event = "incident"  // an incident opened
	Recovered  Event = "recovered" // an incident closed
	Lapsed     Event = "lapsed"    // an incident ended with a resume or a new owner, and not with proof of health
	Revive     Event = "revive"    // the agent was restarted
	Alert      Event = "alert"     // an alert was raised
	Sleep      Event = "sleep"     // the machine slept
	Warning    Event = "warning"   // something else that the user should know
)

// An Entry is one line of the journal.
type Entry struct {
	Time       time.Time       `json:"time"` // kept to the millisecond
	Agent      string          `json:"agent,omitempty"`
	Event      Event           `json:"event"`
	Generation tick.Generation `json:"generation,omitempty"`
	Prompt     string          `json:"prompt,omitempty"`
	N          uint64          `json:"n,omitempty"`
	Job        string          `json:"job,omitempty"` // a job's name, or a message's ID
	Outcome    tick.RunOutcome `json:"outcome,omitempty"`
	Session    string          `json:"session,omitempty"`
	Reason     tick.Reason     `json:"reason,omitempty"`
	Tokens     *tick.Tokens    `json:"tokens,omitempty"` // of an answer; nil if the harness does not say
	Detail     string          `json:"detail,omitempty"` // cut at 1,000 bytes
	Reply      string          `json:"reply,omitempty"`
}

const (
	format     = 1
	timeLayout = "2006-01-02T15:04:05.000Z"
	maxText    = 1000

	// opening starts every line. JSON escapes quotes in text, so it occurs
	// nowhere else, and a reader can find an entry that follows a torn one.
	opening = `{"format":`
)

// fields is an Entry without its methods.
type fields Entry

// MarshalJSON returns the entry as it stands in the journal.
func (e Entry) MarshalJSON() ([]byte, error) {
	e.Session, e.Detail = truncate(e.Session), truncate(installed.Spell(e.Detail))
	return json.Marshal(struct {
		Format int    `json:"format"`
		Time   string `json:"time"`
		fields
	}{format, e.Time.UTC().Format(timeLayout), fields(e)})
}

func truncate(text string) string {
	if len(text) <= maxText {
		return text
	}
	const more = "…"
	return strings.ToValidUTF8(text[:maxText-len(more)], "") + more
}

// A decoder reads one line. A damaged line gives no entry and no error: it is
// what a crash leaves behind, and nothing can be done about it.
type decoder func(line []byte) (e Entry, ok bool, err error)

func decode(line []byte) (e Entry, ok bool, err error) {
	var stored struct {
		Format int `json:"format"`
		fields
	}
	damage := json.Unmarshal(line, &stored)
	if damage != nil {
		// A whole entry may follow a torn one on the same line.
		if last := bytes.LastIndex(line, []byte(opening)); last > 0 {
			return decode(line[last:])
		}
	}
	if stored.Format > format {
		return Entry{}, false, fmt.Errorf("the journal has an entry in format %d, and this version reads format %d", stored.Format, format)
	}
	return Entry(stored.fields), damage == nil && stored.Format == format, nil
}
