// Package manage adds and removes agents, and gives them their owners.
package manage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// An Addition describes an agent to add. What is empty keeps its default or,
// for an agent that exists, its value.
type Addition struct {
	Name                string
	Harness, Dir, Every string
	Prompt, Timer       string
	// Command delivers each message, or is a headless agent's program.
	Command  []string
	Headless bool
	// Changes are those of any further keys.
	Changes []config.Change
	Claim   Claim
}

// Add writes an agent's file, wires its hooks and finds its owner. For an agent
// that exists it wires the hooks again, and keeps the owner. Whatever can be
// refused is refused before anything is written.
func Add(ctx context.Context, registry *agent.Registry, add Addition, out io.Writer) error {
	text, isNew, err := add.settings(ctx, registry)
	if err != nil {
		return err
	}
	if names, _ := registry.Home.Names(); isNew && len(names) >= home.MaxAgents {
		return registry.Home.Full()
	}
	a, err := registry.Draft(add.Name, text)
	if bad, ok := errors.AsType[*config.Error](err); ok && (isNew || isSound(registry, add.Name)) {
		return add.refusal(registry, bad)
	} else if err != nil {
		return err
	}
	if info, err := os.Stat(a.Settings.Dir); err != nil || !info.IsDir() {
		return fault.Usage("%s is not a folder", a.Settings.Dir).Try("name the agent's working folder with --dir")
	}
	lease, _ := a.Store.Lease() // if it cannot be read, arming below repairs it
	rehosted := lease.Terms.Host != "" && lease.Terms.Host != a.Settings.Harness
	fresh := isNew || leavesItsFolder(a)
	owner, err := add.Claim.resolve(ctx, a)
	if err == nil && owner == nil && (fresh || rehosted || !lease.Owned() || lease.Quit || a.Ended(lease.Owner.Session)) {
		owner, err = obviousOwner(ctx, a)
	}
	if err != nil {
		return err
	}

	program, err := proc.Self()
	if err != nil {
		return err
	}
	if err := registry.Home.Make(); err != nil {
		return err
	}
	notes, err := Wire(a, program)
	if err != nil {
		return err
	}
	state, err := save(ctx, a, text, agent.Arming{Owner: owner, Fresh: fresh})
	if err != nil {
		return err
	}
	for _, line := range append(summary(a, isNew, notes), nextSteps(ctx, a, state.Lease)...) {
		fmt.Fprintln(out, plain.Line(installed.Spell(line)))
	}
	return nil
}

// leavesItsFolder reports whether a draft moves an agent away from the folder
// whose hooks its owner runs.
func leavesItsFolder(draft *agent.Agent) bool {
	old, err := draft.Open(draft.Name)
	return err == nil && draft.Hosted() && old.Settings.Dir != draft.Settings.Dir
}

// isSound reports whether an agent's file is good as it stands.
func isSound(registry *agent.Registry, name string) bool {
	a, err := registry.Open(name)
	return err == nil && a.Fault == nil
}

// refusal puts a fault that the flags brought in terms of the command line,
// since no file holds it.
func (add Addition) refusal(registry *agent.Registry, bad *config.Error) error {
	fix := bad.Fix
	if h := registry.Named(add.Harness); h != nil && len(add.Command) == 0 && strings.Contains(bad.Cause, "command") {
		fix = "write `heartbeat add NAME --harness " + h.Traits().Name + " -- COMMAND`"
	}
	return fault.Usage("%s", bad.Cause).Try("%s", fix)
}

// save writes the agent's file, and arms it if there is cause to. The file comes
// last, because it sets the daemons to work, except that they would undo new
// terms while it still held the old.
func save(ctx context.Context, a *agent.Agent, text string, req agent.Arming) (tick.State, error) {
	write := func() error { return textfile.Replace(a.Home.AgentFile(a.Name), text) }
	state, err := a.Store.Load()
	switch {
	case req.Fresh:
		if err := incident.Remove(a.Folder); err != nil {
			return state, err
		}
	case err != nil:
	case state.Lease.Terms != a.Terms():
		if err := write(); err != nil {
			return state, err
		}
		if req.Owner != nil {
			return a.Arm(ctx, req)
		}
		v, _ := a.Reconcile(ctx)
		return v.State, v.Err
	case req.Owner == nil:
		return state, write()
	}
	if state, err = a.Arm(ctx, req); err != nil {
		return state, err
	}
	return state, write()
}
