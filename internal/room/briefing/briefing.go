// Package briefing joins an agent to its room: what it is told from there, and when.
package briefing

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// reserve is the part of a harness's limit that is kept for what goes out
// beside a briefing.
const reserve = 1200

// scanLimit bounds the scan for stale memory, which a prompt may have to wait for.
const scanLimit = time.Second

// Budget returns the size of the agent's briefing: the setting, unless the
// harness would not pass that much on.
func Budget(a *agent.Agent) int {
	budget := int(a.Settings.Briefing.Budget)
	if limit := a.Harness.Traits().ContextLimit; limit > 0 {
		return min(budget, limit-reserve)
	}
	return budget
}

// Room opens the agent's room, which it must have.
func Room(a *agent.Agent) room.Room { return room.Open(a.Settings.Room, a.Settings.Briefing.Pages) }

// Require returns an error for an agent that has no room. The last good settings
// serve, since a typo must not cost a note.
func Require(a *agent.Agent) error {
	switch {
	case a.Settings.Room != "":
		return nil
	case a.Fault != nil:
		return a.Fault
	}
	return fault.Usage("%s has no room", a.Name).Try("`heartbeat room init %s` creates one", a.Name)
}

// Memory returns the folder in which the harness keeps notes of its own, if it does.
func Memory(a *agent.Agent) []string {
	if locator, ok := a.Harness.(harness.MemoryLocator); ok {
		lease, _ := a.Store.Lease() // with no owner, it is the usual one
		if folder := locator.MemoryFolder(a.Site(), lease.Owner); folder != "" {
			return []string{folder}
		}
	}
	return nil
}

// Current returns the briefing as it stands for a prompt, and records nothing.
func Current(ctx context.Context, a *agent.Agent, prompt string) string {
	b, owner := baseBriefing(a, Scan(ctx, a))
	return compose(ctx, a, Room(a), b, owner, prompt)
}

// Scan looks for stale memory in the room, and in the harness's own memory.
func Scan(ctx context.Context, a *agent.Agent) room.Scan {
	ctx, cancel := context.WithTimeout(ctx, scanLimit)
	defer cancel()
	return Room(a).Scan(ctx, a.Now().Wall, Memory(a)...)
}

// baseBriefing returns the parts of a briefing that come from neither a page nor the user.
func baseBriefing(a *agent.Agent, scan room.Scan) (room.Briefing, tick.Owner) {
	b := room.Briefing{Budget: Budget(a), Heartbeat: "Its state cannot be read.", Warnings: scan.Warnings, Help: a.Writer().RoomHelp()}
	b.Focus = Focus(a)
	s, err := a.Store.Load()
	if err == nil {
		b.Heartbeat = describe(a, s)
	}
	return b, s.Lease.Owner
}

// compose returns the briefing for a turn that starts with prompt.
func compose(ctx context.Context, a *agent.Agent, r room.Room, b room.Briefing, owner tick.Owner, prompt string) string {
	b.Extras = extras(ctx, a, r, owner, prompt)
	b.IndexLoaded = r.HasIndex() && slices.ContainsFunc(Memory(a), func(folder string) bool { return files.Same(folder, r.Dir) })
	return r.Brief(b)
}

// describe gives the heartbeat's state in words that stay the same from beat
// to beat, or each would bring a new briefing.
func describe(a *agent.Agent, s tick.State) string {
	health := "No fault is known."
	switch j := tick.Judge(s, a.Policy(), tick.Presence{}, a.Now()); j.Verdict {
	case tick.Paused:
		health = "It is paused."
	case tick.Failing:
		health = fmt.Sprintf("The turn of the last beat failed (%s).", j.Reason)
	case tick.Stale:
		health = fmt.Sprintf("Beats are overdue (%s). To check, run: %s", j.Reason, a.Writer().Command("status"))
	default:
	}
	return fmt.Sprintf("%s, %s; generation %d, prompt %s. %s", a.Name, a.Settings.Schedule, s.Lease.Generation, s.Lease.Prompt, health)
}

// extras returns the user's own sections. The commands run side by side, each
// with the prompt on its standard input.
func extras(ctx context.Context, a *agent.Agent, r room.Room, owner tick.Owner, prompt string) []room.Section {
	wanted := a.Settings.Briefing
	sections := make([]room.Section, len(wanted.Files)+len(wanted.Commands))
	for i, file := range wanted.Files {
		sections[i] = r.FileSection(file.Path, file.KeepEnd)
	}
	var running sync.WaitGroup
	for i, argv := range wanted.Commands {
		s := &sections[len(wanted.Files)+i]
		s.Title, s.Source = "From "+filepath.Base(argv[0]), "the output of "+filepath.Base(argv[0])
		run := command.Command{Argv: argv, Dir: a.Settings.Dir, Env: append(a.Site().Env(owner), "HEARTBEAT_ROOM="+a.Settings.Room), Stdin: prompt}
		running.Go(func() { s.Text, s.Err = output(ctx, run, wanted.Timeout) })
	}
	running.Wait()
	return sections
}

func output(ctx context.Context, c command.Command, limit time.Duration) (text string, err error) {
	defer func() {
		// Off the hook's own goroutine, a panic would hold the user's prompt back.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	text, err = c.Output(ctx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("no answer within room_timeout, %s", limit)
	case err != nil:
		return "", errors.New(strings.TrimPrefix(err.Error(), c.Argv[0]+": "))
	}
	return textfile.Decode([]byte(text)), nil
}
