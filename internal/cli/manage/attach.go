package manage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/envfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/tick"
)

// Attach replaces this process with the program that shows the agent's conversation, or
// with argv if that is given. A headless agent gets no turn until that has ended.
func Attach(ctx context.Context, a *agent.Agent, argv []string, notes io.Writer) error {
	v := a.Refresh(ctx)
	if v.Err != nil {
		return v.Err
	}
	if a.Headless() {
		return attachHeadless(ctx, a, v, argv, notes)
	}
	cmd := terminal(a, v.State.Lease.Owner)
	switch {
	case len(argv) > 0:
		return fault.Usage("a command is only for a headless agent")
	case v.Activity == tick.Absent, v.Reason == tick.NoOwner:
		return fault.New("%s has no open conversation: %s", a.Name, v.Detail)
	case cmd == nil && a.Settings.Deliver != nil:
		return fault.New("%s is reached by its deliver command, and has no terminal that we know of", a.Name).
			Try("`watchdog log %s --replies` shows what it has reported", a.Name)
	case cmd == nil:
		return fault.New("the conversation of %s is neither in tmux nor in the background", a.Name).Try("go to the terminal in which it was started")
	}
	return Become(cmd)
}

// terminal returns the command that shows a running conversation, or nil if none can.
func terminal(a *agent.Agent, owner tick.Owner) *exec.Cmd {
	if h, ok := a.Harness.(harness.Backgrounder); ok {
		if cmd := h.AttachCommand(owner); cmd != nil {
			return cmd
		}
	}
	return pane.Attach(owner.Address)
}

func attachHeadless(ctx context.Context, a *agent.Agent, v agent.View, argv []string, notes io.Writer) error {
	switch {
	case headless.ReadRecord(a.Folder).IsCaller():
		return fault.New("this command is a part of the turn that it would wait for")
	case v.Activity == tick.Working:
		fmt.Fprintln(notes, installed.Spell("Waiting for the open turn to end. `heartbeat interrupt "+a.Name+"` stops it."))
	case v.Activity != tick.Idle:
		return fault.New("%s", v.Detail)
	}
	vars, err := envfile.Read(a.Settings.EnvFile)
	if err == nil {
		err = vars.Export()
	}
	if err == nil {
		err = headless.Record{Holder: a.Self(), Attached: true, Began: time.Now()}.Claim(ctx, a.Site())
	}
	if err != nil {
		return err
	}
	a.Store.Touch()
	lease, err := a.Store.Lease() // the turn that we waited for may have been the first
	switch {
	case err != nil:
		return err
	case !lease.Owned() || headless.IsNew(lease.Owner):
		return fault.New("%s has no conversation yet", a.Name).Try("`heartbeat now %s` starts it", a.Name)
	case len(argv) == 0:
		argv = resumeCommand(a, lease.Owner)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = a.Settings.Dir
	cmd.Env = append(cmd.Environ(), a.Site().Env(lease.Owner)...)
	return Become(cmd)
}

// resumeCommand finds the terminal program by the names in the agent's command, which
// may be that of an adapter. For one that we do not know, it takes the usual flag.
func resumeCommand(a *agent.Agent, owner tick.Owner) []string {
	command := a.Site().Command
	if h, ok := a.Named(a.Settings.Harness).(harness.Resumer); ok {
		return append(command[:max(1, len(a.Settings.Command))], h.ResumeArgs(owner)...)
	}
	for _, word := range command[:min(len(command), 3)] { // a launcher and its flag may come first
		for _, h := range a.Harnesses {
			program := h.Traits().Program
			switch resumer, resumes := h.(harness.Resumer); {
			case resumes && filepath.Base(word) == program:
				return append([]string{word}, resumer.ResumeArgs(owner)...)
			case resumes && strings.HasPrefix(filepath.Base(word), program+"-"):
				return append([]string{program}, resumer.ResumeArgs(owner)...)
			}
		}
	}
	return []string{command[0], "--resume", owner.ID}
}

// Become replaces this process with a command. It keeps our pid, so that a record of ours names that program.
func Become(cmd *exec.Cmd) error {
	err := cmd.Err
	if err == nil && cmd.Dir != "" {
		err = os.Chdir(cmd.Dir)
	}
	if err == nil {
		err = syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
	}
	return fault.New("%s cannot be run: %w", cmd.Args[0], err)
}

// Interrupt stops a headless agent's open turn, and reports whether there was one.
func Interrupt(ctx context.Context, state string) (stopped bool, err error) {
	r := headless.ReadRecord(state)
	if !r.Running() || r.Attached {
		r.Sweep()
		return false, nil
	}
	if err := syscall.Kill(r.Holder.PID, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
		return false, err
	}
	const limit, pace = 30 * time.Second, 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if !clock.Poll(ctx, pace, func() bool { return !r.Running() }) {
		return false, fault.New("the turn has not ended").Try("kill process %d", r.Holder.PID)
	}
	return true, nil
}
