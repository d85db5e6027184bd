package codex

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/sys/files"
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

// A hookInput is what Codex gives a hook.
type hookInput struct {
	Event    string `json:"hook_event_name"`
	Thread   string `json:"session_id"`
	Log      string `json:"transcript_path"` // empty for a thread that is never saved
	Dir      string `json:"cwd"`
	Turn     string `json:"turn_id"`
	Subagent string `json:"agent_id"`
	Source   string `json:"source"`
	Prompt   string `json:"prompt"`
	// Reply is null if the model said nothing, which a missing key does not prove.
	Reply json.RawMessage `json:"last_assistant_message"`
}

// Decode implements [harness.HookCodec]. A hook has the environment of the host, so
// nothing in it says which terminal the thread is in.
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	in, err := cmdhook.Read[hookInput](input)
	if err != nil {
		return harness.Event{}, err
	}
	if in.Event == "" || !isThreadID(in.Thread) {
		return harness.Event{}, errors.New("the hook's input has no hook_event_name, or no UUID as its session_id")
	}
	p, r := parentCodex()
	e := harness.Event{
		Name: in.Event, Turn: in.Turn, Headless: r == oneShot,
		From: tick.Owner{Session: p.Session(in.Thread), Address: tick.Address{keyHome: string(homeOf(nil))}},
	}
	if in.Subagent != "" || in.Log == "" {
		return e, nil
	}
	e.From.Address[keyLog] = in.Log
	if in.Event != onPrompt { // these lookups are too slow for the hook that the user waits for
		e.From.Address = programPaths(p.PID).With(e.From.Address)
		// A folder's hooks also run in its subfolders, and those of the user's home run
		// everywhere.
		e.Unattended = !files.Same(in.Dir, site.Dir)
	}
	in.describe(&e)
	return e, nil
}

func (in hookInput) describe(e *harness.Event) {
	switch in.Event {
	case onStart: // after a compaction too, which onCompact has reported by then
		e.Kind, e.Origin = harness.Started, cmdhook.Origin(in.Source)
	case onPrompt:
		e.Kind, e.Text = harness.Prompted, in.Prompt
	case onStop:
		known := json.Unmarshal(in.Reply, &e.Reply) == nil
		e.Kind, e.Empty = harness.Answered, known && strings.TrimSpace(e.Reply) == ""
	case onInterrupt:
		e.Kind = harness.Interrupted
	case onCompact:
		e.Kind = harness.Compacted
	case onEnd:
		e.Kind = harness.Closed
	}
}

// Respond implements [harness.HookCodec]. The reply is written even if the
// thread's state cannot be saved.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	var out cmdhook.Output
	if e.Kind.Shows() {
		out.Notice = r.Notice
	}
	switch {
	case e.Name == onPrompt && r.Stop:
		out.Decision, out.Reason = "block", "Heartbeat: nothing to do."
	case e.Name == onStop && r.Continue != "":
		out.Decision, out.Reason = "block", r.Continue
	case (e.Name == onStart || e.Name == onPrompt) && r.Context != "":
		out.Specific = cmdhook.Specific{Event: e.Name, Context: r.Context}
	}
	return errors.Join(out.Write(output), saveState(site, e))
}

func saveState(site harness.Site, e harness.Event) error {
	switch {
	case e.Headless, e.Unattended:
		return nil
	case e.Kind == harness.Closed:
		return recordClosed(site, e.From.ID, time.Now())
	case e.Kind != harness.Started && !e.Kind.EndsTurn():
		return nil
	}
	h := homeOf(e.From.Address)
	if isTerminal(e.From.PID) {
		return recordOpen(site, e.From.ID, []terminal{h.terminal(proc.Info{PID: e.From.PID, Started: e.From.Started})})
	}
	return recordOpen(site, e.From.ID, h.clients(site.Dir))
}
