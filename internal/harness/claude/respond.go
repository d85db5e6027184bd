package claude

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/heartbeat/heartbeat/internal/harness"
)

// An answer is the output of a hook.
type answer struct {
	Notice   string   `json:"systemMessage,omitempty"`
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event   string   `json:"hookEventName"`
	Context string   `json:"additionalContext,omitempty"`
	Watch   []string `json:"watchPaths,omitempty"`
	// Quiet keeps the text of a stopped prompt off the screen.
	Quiet bool `json:"suppressOriginalPrompt,omitempty"`
}

// stopped is all that the human sees of a probe. The model sees nothing.
const stopped = "heartbeat: nothing to do, so the model was not called"

// Probes implements [harness.Prober]. A stopped prompt that was typed goes back
// into the input box; one from these routes leaves the box as it was.
func (Harness) Probes(route string) bool { return route == inboxRoute || route == doorbellRoute }

// Respond implements [harness.Host]. The reply is written even if the doorbell
// could not be set up.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	a := answer{Notice: r.Notice}
	if e.Name == onStop && r.Continue != "" {
		a.Decision, a.Reason = "block", r.Continue
	}
	if e.Name == onStart || e.Name == onPrompt {
		a.Specific.Context = r.Context
	}
	if e.Name == onPrompt && r.Stop {
		a.Decision, a.Reason, a.Specific = "block", stopped, specific{Event: e.Name, Quiet: true}
	}
	var err error
	a.Specific.Watch, err = watchList(site, e)
	if a.Specific.Context != "" || a.Specific.Watch != nil {
		a.Specific.Event = e.Name
	}
	if a.Notice == "" && a.Decision == "" && a.Specific.Event == "" {
		return err
	}
	return errors.Join(err, json.NewEncoder(output).Encode(a))
}

// watchList returns the files that the process of e should watch from now on.
// Every lasting session gets a doorbell, since a copy may become the owner.
//
// Only these two events can set a watch, and the second must: Claude Code drops
// its watches whenever the agent changes folder.
func watchList(site harness.Site, e harness.Event) ([]string, error) {
	if e.Name != onStart && e.Name != onNewFolder || e.Part > 0 || e.Headless || e.From.Started == "" {
		return nil, nil
	}
	d := doorOf(site, e.From.Session)
	if err := d.install(); err != nil {
		return nil, err
	}
	return []string{d.bell()}, nil
}
