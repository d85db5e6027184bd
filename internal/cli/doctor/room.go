package doctor

import (
	"context"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// room checks that the briefing can be made, and looks for stale memory. It only finds
// the user's commands, since running one may change something.
func (c *checker) room(ctx context.Context, a *agent.Agent) {
	wanted := a.Settings.Briefing
	if a.Settings.Room == "" {
		if len(wanted.Files)+len(wanted.Commands)+len(wanted.Pages)+len(wanted.Checks) > 0 {
			c.warn("room", "room_files, room_commands, room_pages and room_checks do nothing while there is no room; `heartbeat room init %s` creates one", a.Name)
		}
		return
	}
	r := briefing.Room(a)
	c.pages(r, wanted)
	if _, logs := a.Harness.(harness.TurnReader); !logs && len(wanted.Checks) > 0 {
		c.warn("room", "the %s harness shows no turns, so room_checks never asks; remove it", a.Settings.Harness)
	}
	for _, path := range wanted.Paths() {
		if s := r.FileSection(path, false); s.Err != nil {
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

// pages checks that each can be read, and accounts for the room's other files.
func (c *checker) pages(r room.Room, wanted config.Briefing) {
	faults := r.Check()
	for _, err := range faults {
		c.fail("room", "%s", fault.Sentence(err))
	}
	if len(faults) == 0 {
		c.ok("room", "%s", r.Dir)
	}
	for _, path := range r.Missing(wanted.Pages) {
		c.warn("room", "room_pages names %s, which is not there; correct that, or run `heartbeat room init`", path)
	}
	if adopted := r.Adopted(); len(adopted) > 0 {
		c.ok("room", "adopted: %s", strings.Join(adopted, ", "))
	}
	unread := r.Unread(wanted.Paths()...)
	for i, sentence := range unread.Sentences() {
		if i == 0 && len(unread.Misplaced) > 0 {
			c.warn("room", "%s", sentence)
		} else {
			c.ok("room", "%s", sentence)
		}
	}
}
