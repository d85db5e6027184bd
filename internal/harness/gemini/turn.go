package gemini

import (
	"context"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/turnlog"
	"github.com/heartbeat/heartbeat/tick"
)

// TurnCursor implements [harness.TurnReader].
func (Harness) TurnCursor(_ harness.Site, e harness.Event) string {
	return turnlog.Start(e.From.Address[keyLog])
}

// A reading is what must be remembered of a turn between two reads.
type reading struct {
	// Reply is the id of the last reply, and Cost and Calls what has been counted
	// of it. It is appended again each time that it changes.
	Reply string      `json:"reply,omitempty"`
	Cost  tick.Tokens `json:"cost,omitzero"`
	Calls int         `json:"calls,omitempty"`
	// Asked is when the model was last given something to answer.
	Asked time.Time `json:"asked,omitzero"`
	// Foreign is set if the last prompt is not ours. A compaction appends old prompts
	// again, so only what follows shows that another turn has begun.
	Foreign bool `json:"foreign,omitempty"`
}

// ReadTurn implements [harness.TurnReader].
func (Harness) ReadTurn(_ context.Context, _ harness.Site, _ tick.Owner, w tick.Watch) tick.Progress {
	return turnlog.Read(w.Progress, func(s *reading, p *tick.Progress, r record) bool {
		s.Foreign = s.Foreign && w.Kind != "" // a watch of no message of ours is on the human's turn
		return s.add(p, r)
	})
}

func (s *reading) add(p *tick.Progress, r record) (known bool) {
	refusal, refused := r.refusal()
	cancelled := r.Type == "info" && r.text() == "Request cancelled."
	switch {
	case r.Type == "user":
		if s.Asked = r.Time; r.isPrompt() {
			_, stamped := tick.FindStamp(r.text())
			s.Foreign = !stamped
		}
	case r.Type == "gemini" && !r.isReply():
		s.Foreign = false // a copy, as the prompt before it was
	case r.Type != "gemini" && r.Type != "error" && !refused && !cancelled:
		return false
	case s.Foreign && (p.Replies > 0 || p.Error.Reason != ""):
		p.Over = true
	case r.Type == "gemini":
		s.addReply(p, r)
	case r.isEmptyReply():
		p.Replies++
	case r.Type == "error":
		p.Error = failure(r, s.Asked)
	case cancelled:
		p.Over, p.Interrupted = true, true
	case p.Replies == 0:
		p.Refusal = refusal
	}
	return true
}

func (s *reading) addReply(p *tick.Progress, r record) {
	if r.ID != s.Reply {
		s.Reply, s.Cost, s.Calls = r.ID, tick.Tokens{}, 0
		p.Replies++
		p.Error = tick.TurnError{}
	}
	if s.Cost == (tick.Tokens{}) {
		s.Cost = r.cost()
		p.Tokens = p.Tokens.Plus(s.Cost)
	}
	for ; s.Calls < len(r.Calls); s.Calls++ {
		p.Called(r.Calls[s.Calls].Name, r.Calls[s.Calls].Args)
	}
}

// refusal recognises the note that a hook has stopped something. After a reply,
// that is no longer the prompt.
func (r record) refusal() (string, bool) {
	if r.Type != "warning" && r.Type != "info" {
		return "", false
	}
	for _, prefix := range []string{"Agent execution blocked:", "Agent execution stopped:"} {
		if words, ok := strings.CutPrefix(r.text(), prefix); ok {
			return harness.RefusedWith(words), true
		}
	}
	return "", false
}
