// Package custom is the "command" harness, with which any program can be an
// agent. Messages go to the "deliver" command, and the program reports each
// with `heartbeat tick`.
package custom

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Harness implements [harness.Harness].
type Harness struct{}

// Traits implements [harness.Harness].
func (Harness) Traits() harness.Traits {
	return harness.Traits{Name: "command", Routes: []string{"command"}, Delivers: true}
}

// Look can see only whether the command is there to be run.
func (Harness) Look(_ context.Context, site harness.Site, _ tick.Owner) harness.Observation {
	var seen harness.Observation
	if err := (command.Command{Argv: site.Deliver, Dir: site.Dir}).Find(); err != nil {
		seen.Presence = tick.Presence{
			Activity: tick.Unseen, Reason: tick.NoProgram,
			Detail: err.Error() + `; correct "deliver" or "dir" in the agent's file`,
		}
	}
	return seen
}

// Route implements [harness.Harness].
func (Harness) Route(_ context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	return wake.Command{Argv: site.Deliver, Dir: site.Dir, Env: site.Env(owner)}, nil
}
