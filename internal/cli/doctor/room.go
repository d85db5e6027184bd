package doctor

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// room checks that the briefing can be made, and looks for stale memory. It only finds
// the user's commands, since running one may change something.
func (c *checker) room(ctx context.Context, a *agent.Agent) {
	r, wanted := room.Room(a.Settings.Room), a.Settings.Briefing
	if r == "" {
		if len(wanted.Files)+len(wanted.Commands) > 0 {
			c.warn("room", "room_files and room_commands do nothing while there is no room; `heartbeat room init %s` creates one", a.Name)
		}
		return
	}
	c.check("room", r.Check(), "%s", r)
	for _, path := range wanted.Files {
		if s := r.FileSection(path); s.Err != nil {
			c.warn("room", "%s: %v; fix it, or take it out of room_files", path, fault.Sentence(s.Err))
		} else if s.Warning != nil {
			c.warn("room", "%s", fault.Sentence(s.Warning))
		}
	}
	for _, argv := range wanted.Commands {
		if err := (command.Command{Argv: argv, Dir: a.Settings.Dir}).Find(); err != nil {
			c.warn("room", "%v; fix it, or take it out of room_commands", err)
		}
	}
	if budget := briefing.Budget(a); budget < int(wanted.Budget) {
		c.warn("room", "%s passes on a briefing of %d characters at most; lower room_budget", a.Settings.Harness, budget)
	}
	for _, warning := range briefing.Scan(ctx, a).Warnings {
		c.warn("memory", "%s", warning)
	}
}
