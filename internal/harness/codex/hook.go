package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// Codex's names for the events that we wire.
const (
	onStart     = "SessionStart" // it comes with the next prompt, not when the thread opens
	onPrompt    = "UserPromptSubmit"
	onStop      = "Stop"
	onInterrupt = "Interrupt"
	onCompact   = "PostCompact"
	onEnd       = "SessionEnd"
)

// maxInput is more than a context window holds, so no real prompt is over it.
const maxInput = 16 << 20

// A call is the input of a hook.
type call struct {
	Event    string `json:"hook_event_name"`
	Thread   string `json:"session_id"`
	Log      string `json:"transcript_path"` // empty for a thread that is never saved
	Dir      string `json:"cwd"`
	Turn     string `json:"turn_id"`
	Subagent string `json:"agent_id"`
	Source   string `json:"source"`
	Prompt   string `json:"prompt"`
}

// Decode implements [harness.Host]. A hook has the environment of the host, so
// nothing in it says which terminal the thread is in.
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	var c call
	if err := json.NewDecoder(io.LimitReader(input, maxInput)).Decode(&c); err != nil {
		return harness.Event{}, fmt.Errorf("the hook's input is not a JSON object of the known shape, under %d MiB: %w", maxInput>>20, err)
	}
	if c.Event == "" || !isThreadID(c.Thread) {
		return harness.Event{}, errors.New("the hook's input has no hook_event_name, or no UUID as its session_id")
	}
	p, r := parent()
	e := harness.Event{
		Name: c.Event, Turn: c.Turn, Headless: r == oneShot,
		From: tick.Owner{
			Session: tick.Session{ID: c.Thread, PID: p.PID, Started: p.Started},
			Address: tick.Address{keyHome: string(homeOf(nil))},
		},
	}
	if c.Subagent != "" || c.Log == "" {
		return e, nil
	}
	e.From.Address[keyLog] = c.Log
	if c.Event != onPrompt { // the one event that a person waits for
		e.From.Address = programs(p.PID).With(e.From.Address)
		// Hooks also run in the folders below, and those of the user's home in all.
		e.Unattended = !proc.SameFile(c.Dir, site.Dir)
	}
	c.describe(&e)
	return e, nil
}

func (c call) describe(e *harness.Event) {
	switch c.Event {
	case onStart:
		e.Kind, e.Origin = harness.Started, origin(c.Source)
	case onPrompt:
		e.Kind, e.Text = harness.Prompted, c.Prompt
	case onStop:
		e.Kind = harness.Answered
	case onInterrupt:
		e.Kind = harness.Interrupted
	case onCompact:
		e.Kind = harness.Compacted
	case onEnd:
		e.Kind = harness.Closed
	}
}

func origin(source string) tick.Origin {
	switch source {
	case "resume", "compact": // the fold itself has been reported by now
		return tick.Resumed
	case "clear":
		return tick.Cleared
	case "fork":
		return tick.Forked
	}
	return tick.Fresh
}

// An answer is the output of a hook. Codex refuses a field that the event does
// not take.
type answer struct {
	Notice   string   `json:"systemMessage,omitempty"`
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// Respond implements [harness.Host]. The reply is written even if the thread's
// note could not be.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	var a answer
	if e.Kind.Shows() {
		a.Notice = r.Notice
	}
	switch {
	case e.Name == onPrompt && r.Stop:
		a.Decision, a.Reason = "block", "Heartbeat: nothing to do."
	case e.Name == onStop && r.Continue != "":
		a.Decision, a.Reason = "block", r.Continue
	case (e.Name == onStart || e.Name == onPrompt) && r.Context != "":
		a.Specific = specific{e.Name, r.Context}
	}
	var err error
	if a != (answer{}) {
		err = json.NewEncoder(output).Encode(a)
	}
	return errors.Join(err, takeNote(site, e))
}

func takeNote(site harness.Site, e harness.Event) error {
	switch {
	case e.Headless, e.Unattended:
		return nil
	case e.Kind == harness.Closed:
		return noteClosed(site, e.From.ID, time.Now())
	case e.Kind != harness.Started && !e.Kind.EndsTurn():
		return nil
	}
	h := homeOf(e.From.Address)
	if isTerminal(e.From.PID) {
		return noteOpen(site, e.From.ID, []terminal{h.terminal(proc.Info{PID: e.From.PID, Started: e.From.Started})})
	}
	return noteOpen(site, e.From.ID, h.clients(site.Dir))
}
