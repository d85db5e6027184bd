package opencode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A hookInput is what the plugin gives the hook.
type hookInput struct {
	Event   string `json:"event"`
	PID     int    `json:"pid"`
	Session string `json:"session"`
	Origin  string `json:"origin"` // of "start"
	Text    string `json:"text"`   // of "prompt"
	Path    string `json:"path"`   // of "read"
	Turn    string `json:"turn"`   // of "prompt" and "idle"
	Reply   string `json:"reply"`  // of "idle"
	ending         // of "idle"
}

// Decode implements [harness.HookCodec].
func (Harness) Decode(site harness.Site, input io.Reader) (harness.Event, error) {
	in, err := cmdhook.Read[hookInput](input)
	if err != nil {
		return harness.Event{}, err
	}
	process, err := proc.Lookup(in.PID)
	if err != nil {
		return harness.Event{}, fmt.Errorf("the plugin's process %d: %w", in.PID, err)
	}
	r, err := readReport(spool(site), in.PID, process.Started)
	if errors.Is(err, os.ErrNotExist) {
		// The plugin has no report yet. The reply gives it the start time that it needs for one.
		return harness.Event{Name: in.Event, From: tick.Owner{Session: process.Session("")}}, nil
	}
	if err != nil {
		return harness.Event{}, err
	}
	return in.event(r), nil
}

func (in hookInput) event(r report) harness.Event {
	if in.Event == "quit" && in.Session == "" { // the terminal was closed
		in.Session = r.Last
	}
	e := harness.Event{Name: in.Event, From: r.owner(in.Session), Turn: in.Turn, Headless: r.Role != terminal && r.Role != server}
	if in.Session == "" {
		return e
	}
	switch in.Event {
	case "start":
		e.Kind, e.Origin = harness.Started, in.origin(r)
	case "prompt":
		e.Kind, e.Text = harness.Prompted, in.Text
	case "idle":
		e.Kind, e.Failure = in.outcome()
		e.Empty = e.Kind == harness.Answered && in.Empty
		e.Reply = in.Reply
	case "read":
		e.Kind, e.Path = harness.FileRead, in.Path
	case "compacted":
		e.Kind = harness.Compacted
	case "quit":
		e.Kind = harness.Quit
	}
	return e
}

func (in hookInput) origin(r report) tick.Origin {
	switch {
	case in.Origin == "fork":
		return tick.Forked
	case in.Origin != "new":
		return tick.Resumed
	case r.Replaced != "":
		return tick.Cleared
	}
	return tick.Fresh
}

// Respond implements [harness.HookCodec]. OpenCode takes context only with a prompt,
// so the plugin keeps it for the next one.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	if e.From.Address == nil { // there is no report, so the folder may be missing too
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
