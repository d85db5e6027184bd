package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/turnlog"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
)

// TurnCursor implements [harness.TurnReader].
func (Harness) TurnCursor(_ harness.Site, e harness.Event) string {
	return turnlog.Start(e.From.Address[keyLog])
}

// A reading is what must be remembered of a turn between two reads.
type reading struct {
	Responses int    `json:"responses"` // those that are complete
	Limits    limits `json:"limits,omitzero"`
}

// ReadTurn implements [harness.TurnReader]. Codex writes a turn's last record after
// its hooks have run, so what the hooks say comes first.
func (Harness) ReadTurn(_ context.Context, _ harness.Site, _ tick.Owner, w tick.Watch) tick.Progress {
	return turnlog.Read(w.Progress, func(s *reading, p *tick.Progress, r record) bool {
		if turn := r.Payload.Turn; turn != "" && turn != w.ID {
			p.Over = r.Payload.Type == turnStarted
			return false
		}
		return s.add(p, r)
	})
}

func (s *reading) add(p *tick.Progress, r record) (known bool) {
	switch item := r.Payload; {
	case r.Type == callUsage:
		s.Responses++
		p.Replies, p.Tokens = s.Responses, item.Total.cost()
	case r.isCall():
		p.Called(r.call())
		fallthrough
	case item.Role == "assistant", item.Type == "reasoning":
		p.Replies = s.Responses + 1 // the usage comes last, and not from every provider
	case item.Type == limitsSeen:
		s.Limits = item.Limits
	case item.Type == turnAborted:
		p.Over, p.Interrupted = true, true
	case item.Type == turnComplete:
		if p.Over = true; item.Error != nil {
			p.Error = item.Error.problem(r.Time, s.Limits)
		} else if p.Replies == 0 {
			p.Refusal = tick.NoTurnFollowed // the log has no trace of the hook
		}
	default:
		return item.Turn != ""
	}
	return true
}

func (r record) isCall() bool {
	return r.Type == modelItem && strings.HasSuffix(r.Payload.Type, "_call")
}

// call returns the tool and its input, which each kind of call has under its own key.
func (r record) call() (tool string, input []byte) {
	item := r.Payload
	return cmp.Or(item.Name, item.Type), slices.Concat(item.Arguments, item.Input, item.Action)
}

// describeCall returns the tool with the start of its command, or of its input.
func (r record) describeCall() string {
	tool, input := r.call()
	text := string(input)
	_ = json.Unmarshal(input, &text) // most inputs are written as a string
	var shell struct{ Cmd string }
	_ = json.Unmarshal([]byte(text), &shell) // other tools have no command
	return fmt.Sprintf("%.40s `%s`", tool, redact.Command(cmp.Or(shell.Cmd, text)))
}

// pendingCalls describes the calls of the model's last response that have no result
// yet. The log does not say which of them a dialog is about.
func pendingCalls(log string) (calls []string) {
	const most = 3
	done, responses := map[string]bool{}, 0
	for r := range latest(log, modelItem, callUsage, turnStarted) {
		if r.Type == callUsage {
			responses++
		}
		if responses > 1 || r.Payload.Type == turnStarted {
			break
		}
		if r.isCall() && !done[r.Payload.CallID] {
			calls = slices.Insert(calls, 0, r.describeCall())
		}
		done[r.Payload.CallID] = true
	}
	return calls[:min(len(calls), most)]
}

// dialog describes a thread that waits for the human.
func dialog(log string) tick.Presence {
	about := ""
	if calls := pendingCalls(log); len(calls) > 0 {
		about = " about " + strings.Join(calls, " or ")
	}
	return harness.Presence(tick.Obstructed, tick.Dialog, "Codex waits for an answer%s; give it in the conversation", about)
}
