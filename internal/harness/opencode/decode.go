package opencode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// maxCall leaves room for the largest prompt that anyone pastes.
const maxCall = 16 << 20

// A call is what the plugin gives the hook.
type call struct {
	Event   string `json:"event"`
	PID     int    `json:"pid"`
	Session string `json:"session"`
	Origin  string `json:"origin"` // of "start"
	Text    string `json:"text"`   // of "prompt"
	Path    string `json:"path"`   // of "read"

	// The rest are of "idle".
	Turn       string    `json:"turn"`
	Finish     string    `json:"finish"` // why the model last stopped
	Error      turnError `json:"error"`
	Unanswered bool      `json:"unanswered"`
}

// Decode implements [harness.Host].
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	var c call
	if err := json.NewDecoder(io.LimitReader(input, maxCall)).Decode(&c); err != nil {
		return harness.Event{}, fmt.Errorf("read the plugin's event: %w", err)
	}
	process, err := proc.Lookup(c.PID)
	if err != nil {
		return harness.Event{}, fmt.Errorf("the plugin's process %d: %w", c.PID, err)
	}
	r, err := readReport(spool(site), c.PID, process.Started)
	if errors.Is(err, os.ErrNotExist) {
		// The reply gives the plugin what it needs to write one.
		return harness.Event{Name: c.Event, From: tick.Owner{Session: tick.Session{PID: c.PID, Started: process.Started}}}, nil
	}
	if err != nil {
		return harness.Event{}, err
	}
	return c.event(r), nil
}

func (c call) event(r report) harness.Event {
	if c.Event == "quit" && c.Session == "" { // the terminal was closed
		c.Session = r.Last
	}
	e := harness.Event{Name: c.Event, From: r.owner(c.Session), Turn: c.Turn, Headless: r.Role != terminal && r.Role != server}
	if c.Session == "" {
		return e
	}
	switch c.Event {
	case "start":
		e.Kind, e.Origin = harness.Started, c.origin(r)
	case "prompt":
		e.Kind, e.Text = harness.Prompted, c.Text
	case "idle":
		e.Kind, e.Failure = c.outcome()
	case "read":
		e.Kind, e.Path = harness.FileRead, c.Path
	case "compacted":
		e.Kind = harness.Compacted
	case "quit":
		e.Kind = harness.Quit
	}
	return e
}

func (c call) origin(r report) tick.Origin {
	switch {
	case c.Origin == "fork":
		return tick.Forked
	case c.Origin != "new":
		return tick.Resumed
	case r.Replaced != "":
		return tick.Cleared
	}
	return tick.Fresh
}

// outcome says how a turn ended. OpenCode goes idle in the same way after a
// reply, an error, Esc and a refused permission.
func (c call) outcome() (harness.EventKind, tick.Problem) {
	aborted := c.Error.Name == "MessageAbortedError"
	switch {
	case c.Error.Name != "" && !aborted:
		return harness.Failed, c.Error.problem()
	case c.Unanswered:
		return harness.Failed, neverAnswered()
	case aborted, c.Finish == "", c.Finish == "tool-calls":
		return harness.Interrupted, tick.Problem{}
	}
	return harness.Answered, tick.Problem{}
}

// Respond implements [harness.Host]. OpenCode takes context only with a prompt,
// so the plugin keeps it for the next one.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	if e.From.Address == nil { // no report, so perhaps no folder
		if err := os.MkdirAll(spool(site), 0o700); err != nil {
			return err
		}
	}
	return json.NewEncoder(output).Encode(struct {
		Started string `json:"started"`
		Context string `json:"context,omitempty"`
		Notice  string `json:"notice,omitempty"`
	}{e.From.Started, strings.TrimSpace(r.Context + "\n\n" + r.Continue), r.Notice})
}
