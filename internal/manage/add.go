// Package manage adds and removes agents, and gives them their owners.
package manage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/alert/desktop"
	"github.com/heartbeat/heartbeat/internal/config"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/fault"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/home"
	"github.com/heartbeat/heartbeat/internal/installed"
	"github.com/heartbeat/heartbeat/internal/plain"
	"github.com/heartbeat/heartbeat/internal/proc"
	"github.com/heartbeat/heartbeat/internal/prompt"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// An Addition describes an agent to add. What is empty keeps its default or,
// for an agent that exists, its value.
type Addition struct {
	Name                string
	Harness, Dir, Every string
	Prompt, Timer       string
	Deliver             []string
	Claim               Claim
}

// Add writes an agent's file, wires its hooks and finds its owner. For an agent
// that exists it wires the hooks again, and keeps the owner. Whatever can be
// refused is refused before anything is written.
func Add(ctx context.Context, roster *agent.Roster, add Addition, out io.Writer) error {
	text, isNew, err := add.settings(ctx, roster)
	if err != nil {
		return err
	}
	if names, _ := roster.Home.Names(); isNew && len(names) >= home.MaxAgents {
		return roster.Home.Full()
	}
	a, err := roster.Draft(add.Name, text)
	if bad, ok := errors.AsType[*config.Error](err); ok && (isNew || isSound(roster, add.Name)) {
		return add.refusal(roster, bad)
	} else if err != nil {
		return err
	}
	if info, err := os.Stat(a.Settings.Dir); err != nil || !info.IsDir() {
		return fault.Usage("%s is not a folder", a.Settings.Dir).Try("name the agent's working folder with --dir")
	}
	lease, _ := a.Store.Lease() // if it cannot be read, arming below mends it
	rehosted := lease.Terms.Host != "" && lease.Terms.Host != a.Settings.Harness
	fresh := isNew || leavesItsFolder(a)
	owner, err := add.Claim.resolve(ctx, a)
	if err == nil && owner == nil && (fresh || rehosted || !lease.Owned()) {
		owner, err = obviousOwner(ctx, a)
	}
	if err != nil {
		return err
	}

	program, err := proc.Self()
	if err != nil {
		return err
	}
	if err := roster.Home.Make(); err != nil {
		return err
	}
	notes, err := a.Wire(program)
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
	_, hosted := draft.Host()
	return err == nil && hosted && old.Settings.Dir != draft.Settings.Dir
}

// isSound reports whether an agent's file is good as it stands.
func isSound(roster *agent.Roster, name string) bool {
	a, err := roster.Open(name)
	return err == nil && a.Fault == nil
}

// refusal puts a fault that the flags brought in terms of the command line,
// since no file holds it.
func (add Addition) refusal(roster *agent.Roster, bad *config.Error) error {
	fix := bad.Fix
	if h := roster.Named(add.Harness); h != nil && len(add.Deliver) == 0 {
		if _, hosts := h.(harness.Host); !hosts {
			fix = "write `heartbeat add NAME -- COMMAND`"
		}
	}
	return fault.Usage("%s", bad.Cause).Try("%s", fix)
}

// save writes the agent's file, and arms it if there is cause to. The file comes
// last, because it sets the daemons to work, except that they would undo new
// terms while it still held the old.
func save(ctx context.Context, a *agent.Agent, text string, req agent.Arming) (tick.State, error) {
	write := func() error { return home.WriteText(a.Home.AgentFile(a.Name), text) }
	state, err := a.Store.Load()
	switch {
	case req.Fresh:
		if err := a.DropWatch(); err != nil {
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
		v, _ := a.Tend(ctx)
		return v.State, v.Err
	case req.Owner == nil:
		return state, write()
	}
	if state, err = a.Arm(ctx, req); err != nil {
		return state, err
	}
	return state, write()
}

// settings returns the text of the agent's file, as it is to be.
func (add Addition) settings(ctx context.Context, roster *agent.Roster) (text string, isNew bool, err error) {
	if err := config.CheckName(add.Name); err != nil {
		return "", false, fault.Usage("%w", err)
	}
	text, err = textfile.Read(roster.Home.AgentFile(add.Name), config.MaxFile)
	if isNew = errors.Is(err, fs.ErrNotExist); err != nil && !isNew {
		return "", false, err
	}
	if isNew || add.Dir != "" {
		if add.Dir, err = filepath.Abs(add.Dir); err != nil {
			return "", false, err
		}
	}
	if isNew {
		if add.Harness == "" {
			add.Harness = add.recognise(ctx, roster)
		}
		text = config.NewAgentFile(add.Harness, add.Dir, add.Every, add.Deliver)
	}

	set := func(key string, value any, given bool) {
		if given && err == nil {
			text, err = config.Set(text, key, value)
		}
	}
	err = nil
	set("harness", add.Harness, add.Harness != "")
	set("dir", add.Dir, add.Dir != "")
	set("every", add.Every, add.Every != "")
	set("prompt", add.Prompt, add.Prompt != "")
	set("timer", add.Timer, add.Timer != "")
	set("deliver", add.Deliver, len(add.Deliver) > 0)
	if err != nil {
		return "", false, fault.Usage("%s: %w", roster.Home.AgentFile(add.Name), err)
	}
	return text, isNew, nil
}

// recognise returns the harness that the user most likely means: the one that
// takes a command, the one we were run from, one that is open in the folder,
// or one that is installed.
func (add Addition) recognise(ctx context.Context, roster *agent.Roster) string {
	signs := []func(harness.Host) bool{
		func(h harness.Host) bool {
			_, inside := h.Caller()
			return inside
		},
		func(h harness.Host) bool {
			live, _ := h.Conversations(ctx, harness.Site{Agent: add.Name, Home: string(roster.Home), Dir: add.Dir})
			spotter, spots := h.(harness.Spotter)
			return len(live) > 0 || spots && spotter.RunsIn(add.Dir)
		},
		func(h harness.Host) bool {
			_, err := exec.LookPath(h.Traits().Program)
			return err == nil
		},
	}
	for _, sign := range signs {
		for _, h := range roster.Harnesses {
			host, hosts := h.(harness.Host)
			if len(add.Deliver) > 0 && !hosts || len(add.Deliver) == 0 && hosts && sign(host) {
				return h.Traits().Name
			}
		}
	}
	return roster.Harnesses[0].Traits().Name
}

func summary(a *agent.Agent, isNew bool, notes []string) []string {
	verb := "Updated"
	if isNew {
		verb = "Added"
	}
	return append([]string{
		fmt.Sprintf("%s %s: %s in %s, %s.", verb, a.Name, a.Settings.Harness, a.Settings.Dir, a.Settings.Schedule),
		fmt.Sprintf("Its settings are in %s.", a.Home.AgentFile(a.Name)),
	}, notes...)
}

func nextSteps(ctx context.Context, a *agent.Agent, lease tick.Lease) []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	switch _, hosted := a.Host(); {
	case lease.Owned():
		say("Session %s has the heartbeat.", lease.Owner.Session)
	case hosted:
		say("No conversation is open there. The next one to start gets the heartbeat.")
	default:
		say("Once its model has answered a message, the program must pipe it to: %s", a.Writer().Command("tick"))
	}
	if _, asks := a.Harness.(harness.Timekeeper); a.OwnTimer() && !asks {
		say("For the text of its timer, run: %s", a.Writer().Command("arm"))
	}

	if v := a.Observe(ctx); v.Reason == tick.NoProgram {
		say("Warning: %s.", v.Detail)
	}
	if _, _, err := prompt.Read(a.Settings.Prompt); err != nil {
		say("Warning: %s; beats carry the prompt %s until that is mended.", fault.Sentence(err), lease.Prompt)
	}
	machine, _ := a.Home.Machine() // status reports a bad file
	if warning, ok := status.Unreachable(a, machine, desktop.Available); ok {
		say("Warning: %s.", warning.Detail)
	}
	missing := ""
	for _, role := range []daemon.Role{daemon.Heartbeat, daemon.Watchdog} {
		if role.Serves(a, lease) && daemon.Ask(ctx, a.Home, role) != daemon.Running {
			if missing != "" {
				missing += " and "
			}
			missing += fmt.Sprintf("`%s run`", role)
		}
	}
	if missing != "" {
		say("Next: `watchdog install`, or %s in the foreground. Then `watchdog test-wake %s`.", missing, a.Name)
	} else {
		say("Next: `watchdog test-wake %s` proves the route.", a.Name)
	}
	return lines
}
