package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Gemini CLI's names for the events that we wire.
const (
	onStart  = "SessionStart"
	onPrompt = "BeforeAgent"
	onStop   = "AfterAgent"
	onEnd    = "SessionEnd"
)

// captureTimeout keeps a tmux that does not answer from holding up a turn.
const captureTimeout = 2 * time.Second

// A hookInput is what Gemini CLI gives a hook.
type hookInput struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Log     string `json:"transcript_path"`
	Dir     string `json:"cwd"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
	Prompt  string `json:"prompt"`
	Reply   string `json:"prompt_response"`
}

func readInput(input io.Reader) (hookInput, error) {
	in, err := cmdhook.Read[hookInput](input)
	if err == nil && (in.Event == "" || in.Session == "") {
		err = errors.New("the hook's input has no hook_event_name or no session_id")
	}
	return in, err
}

// Decode implements [harness.HookCodec].
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	in, err := readInput(input)
	if err != nil {
		return harness.Event{}, err
	}
	// The last hook can outlive its process, and hooks in the user's home folder also
	// run in every other folder.
	p, ok := parentGemini()
	if !ok || !files.Same(in.Dir, site.Dir) {
		return harness.Event{Name: in.Event}, nil
	}
	from := tick.Owner{Session: p.Session(in.Session), Address: p.address()}
	if p.headless() {
		e := in.event(from, in.Session, wake.Screen{})
		e.Headless = true
		return e, nil
	}

	var screen wake.Screen
	if in.Event != onPrompt { // tmux is too slow for the hook that the user waits for
		ctx, cancel := context.WithTimeout(context.Background(), captureTimeout)
		defer cancel()
		screen = pane.Capture(ctx, from.Address)
	}
	return in.event(from, registryOf(site).lookup(from.Session).ID, screen), nil
}

// event translates the input. lastSession is the conversation that the process was
// last known to hold. The screen gives the approval mode, and tells a quit from a
// signal.
func (in hookInput) event(from tick.Owner, lastSession string, screen wake.Screen) harness.Event {
	from.Address[keyLog] = in.Log
	if box, ok := findBox(screen); ok {
		from.Address[keyMode] = box.mode()
	}
	e := harness.Event{Name: in.Event, From: from}
	_, stamped := tick.FindStamp(in.Prompt)
	switch {
	case in.Event == onStart:
		e.Kind, e.Origin = harness.Started, cmdhook.Origin(in.Source)
	case in.Event == onEnd:
		if in.Reason == "exit" && showsExitSummary(screen) { // a signal gives the same reason
			e.Kind = harness.Quit
		}
	case lastSession != in.Session && (in.Event == onStop || in.Event == onPrompt && !stamped):
		// /resume runs no hook, so the next turn is reported as the start. For a beat that
		// happens at the turn's end, so that the beat is first reported as a stray.
		e.Kind, e.Origin = harness.Started, tick.Resumed
	case in.Event == onPrompt:
		e.Kind, e.Text = harness.Prompted, in.Prompt
	case in.Event == onStop:
		e.Kind, e.Empty = harness.Answered, in.Reply == noReply
		if problem, failed := lastTurn(in.Log).failure(in.Reply); failed {
			e.Kind, e.Empty, e.Failure = harness.Failed, false, problem
		} else if !e.Empty {
			e.Reply = in.Reply
		}
	}
	return e
}

// Respond implements [harness.HookCodec]. It always writes an object, because Gemini
// CLI otherwise shows the hook's standard error as a message.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	out := cmdhook.Output{Notice: r.Notice}
	if e.Name == onStop && r.Continue != "" {
		out.Decision, out.Reason = "deny", r.Continue
	}
	if (e.Name == onStart || e.Name == onPrompt) && r.Context != "" {
		out.Specific.Event, out.Specific.Context = e.Name, r.Context
	}
	var err error
	if e.Kind == harness.Started && !e.Headless {
		err = registryOf(site).add(e.From)
	}
	if e.Kind == harness.Prompted {
		registryOf(site).touch(e.From.PID)
	}
	return errors.Join(err, json.NewEncoder(output).Encode(out))
}
