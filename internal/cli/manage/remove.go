package manage

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// Remove unwires an agent and deletes its file. With purge, its prompts and
// history go too, also those of an agent that was removed before.
func Remove(ctx context.Context, registry *agent.Registry, name string, purge bool) error {
	state := registry.Home.State(name)
	if _, err := registry.Open(name); errors.Is(err, agent.ErrNoAgent) {
		if _, missing := os.Stat(state); missing != nil || !purge {
			return err
		}
	}
	// unwire checks the name, which is about to become part of a path.
	if err := unwire(registry, name); err != nil {
		return err
	}
	if err := os.RemoveAll(registry.Home.AgentFile(name)); err != nil {
		return err
	}
	if err := files.SyncDir(registry.Home.Agents()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := Interrupt(ctx, state); err != nil {
		return err
	}
	if !purge {
		return retire(ctx, registry, name)
	}
	// Moved aside first, or a beat that is under way could refill it as it empties.
	aside := state + ".purged"
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	if err := os.Rename(state, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(aside), os.RemoveAll(state+tick.LockSuffix))
}

// retire readies the state that is kept for the next agent of this name. The last
// good settings would otherwise stand in for a bad file of its own.
func retire(ctx context.Context, registry *agent.Registry, name string) error {
	a, err := registry.Bare(name)
	if err != nil {
		return err
	}
	_, _ = a.Update(ctx, func(t *agent.Txn) error { // a state that cannot be read is armed afresh
		t.DropJobs(tick.Problem{Reason: tick.ByUser, Detail: "the agent was removed"}, t.Now)
		t.Retire()
		return nil
	})
	return errors.Join(os.RemoveAll(a.Snapshots().Dir), os.RemoveAll(a.File(agent.LastGood)))
}
