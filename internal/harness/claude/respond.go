package claude

import (
	"errors"
	"io"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
)

// probeNotice is all that the user sees of a probe. The model sees nothing.
const probeNotice = "heartbeat: nothing to do, so the model was not called"

// Probes implements [harness.Prober]. A stopped prompt that was typed goes back
// into the input box; one from these routes leaves the box as it was.
func (Harness) Probes(route string) bool { return route == inboxRoute || route == doorbellRoute }

// Respond implements [harness.HookCodec]. The reply is written even if the doorbell
// could not be set up.
func (Harness) Respond(site harness.Site, e harness.Event, r harness.Reply, output io.Writer) error {
	out := cmdhook.Output{Notice: r.Notice}
	if e.Name == onStop && r.Continue != "" {
		out.Decision, out.Reason = "block", r.Continue
	}
	if e.Name == onStart || e.Name == onPrompt || e.Kind == harness.FileEdited {
		out.Specific.Context = r.Context
	}
	if e.Name == onPrompt && r.Stop {
		out.Decision, out.Reason, out.Specific = "block", probeNotice, cmdhook.Specific{Event: e.Name, HidePrompt: true}
	}
	var err error
	out.Specific.Watch, err = watchList(site, e)
	if out.Specific.Context != "" || out.Specific.Watch != nil {
		out.Specific.Event = e.Name
	}
	return errors.Join(err, out.Write(output))
}

// watchList returns the files that the process of e should watch from now on.
// Every session but a headless one gets a doorbell, since a copy may become the owner.
//
// Only SessionStart and CwdChanged can set a watch. The second has to, because
// Claude Code drops its watches whenever the agent changes folder.
func watchList(site harness.Site, e harness.Event) ([]string, error) {
	if e.Name != onStart && e.Name != onNewFolder || e.Part > 0 || e.Headless || e.From.Started == "" {
		return nil, nil
	}
	d := bellDirOf(site, e.From.Session)
	if err := d.install(); err != nil {
		return nil, err
	}
	return []string{d.bell()}, nil
}
