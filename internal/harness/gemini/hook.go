package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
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

const (
	// maxInput is more than a context window holds, so no real prompt is over it.
	maxInput = 16 << 20
	// glanceLimit keeps a tmux that does not answer from holding up a turn.
	glanceLimit = 2 * time.Second
)

// A call is the input of a hook.
type call struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Log     string `json:"transcript_path"`
	Dir     string `json:"cwd"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
	Prompt  string `json:"prompt"`
	Reply   string `json:"prompt_response"`
}

func readCall(input io.Reader) (c call, err error) {
	if err := json.NewDecoder(io.LimitReader(input, maxInput)).Decode(&c); err != nil {
		return c, fmt.Errorf("cannot read what Gemini CLI gave the hook: %w", err)
	}
	if c.Event == "" || c.Session == "" {
		return c, errors.New("what Gemini CLI gave the hook names no event, or no session")
	}
	return c, nil
}

// Decode implements [harness.Host].
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	c, err := readCall(input)
	if err != nil {
		return harness.Event{}, err
	}
	// The settings of the user's home folder apply in every other too. And the
	// last hook of all can outlive its process.
	p, ok := parent()
	if !ok || !proc.SameFile(c.Dir, site.Dir) {
		return harness.Event{Name: c.Event}, nil
	}
	from := tick.Owner{Session: p.session(c.Session), Address: p.address()}
	if p.headless() {
		e := c.event(from, c.Session, wake.Screen{})
		e.Headless = true
		return e, nil
	}

	var screen wake.Screen
	if c.Event != onPrompt { // the one event that a person waits for
		ctx, cancel := context.WithTimeout(context.Background(), glanceLimit)
		defer cancel()
		screen = pane.Capture(ctx, from.Address)
	}
	return c.event(from, registerOf(site).lookup(from.Session).ID, screen), nil
}

// event puts the call in neutral terms. Held is the conversation that the process
// was last known to hold. The screen tells what no hook does.
func (c call) event(from tick.Owner, held string, screen wake.Screen) harness.Event {
	from.Address[keyLog] = c.Log
	if box, ok := findBox(screen); ok {
		from.Address[keyMode] = box.mode()
	}
	e := harness.Event{Name: c.Event, From: from}
	_, stamped := tick.FindStamp(c.Prompt)
	switch {
	case c.Event == onStart:
		e.Kind, e.Origin = harness.Started, origin(c.Source)
	case c.Event == onEnd:
		if c.Reason == "exit" && saysGoodbye(screen) { // a signal gives the same reason
			e.Kind = harness.Quit
		}
	case held != c.Session && (c.Event == onStop || c.Event == onPrompt && !stamped):
		// /resume runs no hook, so the next turn stands in for one. If a beat has
		// begun it, the beat is first told that it is in the wrong conversation.
		e.Kind, e.Origin = harness.Started, tick.Resumed
	case c.Event == onPrompt:
		e.Kind, e.Text = harness.Prompted, c.Prompt
	case c.Event == onStop:
		e.Kind = harness.Answered
		if problem, failed := lastTurn(c.Log).failure(c.Reply); failed {
			e.Kind, e.Failure = harness.Failed, problem
		}
	}
	return e
}

func origin(source string) tick.Origin {
	switch source {
	case "resume":
		return tick.Resumed
	case "clear":
		return tick.Cleared
	}
	return tick.Fresh
}

// An answer is the output of a hook.
type answer struct {
	Notice   string `json:"systemMessage,omitempty"`
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Specific struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// Respond implements [harness.Host]. It always writes an object, because Gemini
// CLI otherwise shows the hook's standard error as a message.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	a := answer{Notice: r.Notice}
	if e.Name == onStop && r.Continue != "" {
		a.Decision, a.Reason = "deny", r.Continue
	}
	if (e.Name == onStart || e.Name == onPrompt) && r.Context != "" {
		a.Specific.Event, a.Specific.Context = e.Name, r.Context
	}
	var err error
	if e.Kind == harness.Started && !e.Headless {
		err = registerOf(site).enter(e.From)
	}
	return errors.Join(err, json.NewEncoder(output).Encode(a))
}
