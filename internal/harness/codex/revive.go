package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// Revive implements [harness.Reviver]. A host unloads a thread that has no
// terminal, so the conversation gets a new one, unless its own is still open and
// waiting for the daemon.
//
// Codex restores a thread's sandbox and approval policy from its log. A flag
// could only replace them with something coarser, so none is given.
func (Harness) Revive(site harness.Site, owner tick.Owner) (*exec.Cmd, error) {
	if !isThreadID(owner.ID) {
		return nil, fmt.Errorf("%q is not the id of a thread", owner.ID)
	}
	codex, err := launch.Program(owner.Address[keyProgram], name)
	if err != nil {
		return nil, err
	}
	h := homeOf(owner.Address)
	cmd := exec.Command(codex)
	cmd.Dir = site.Dir
	// These describe the conversation that started us.
	cmd.Env = launch.Env(cmd.Environ()).Without(
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_PERMISSION_PROFILE", "CODEX_SANDBOX*", "CODEX_CI")
	cmd.Env = append(cmd.Env, environment(h, codex)...)

	state, _ := stateOf(site, owner)
	if state.hasTerminal() && !state.crashed() && !h.daemonListens() {
		cmd.Args = append(cmd.Args, "app-server", "daemon", "start")
		return cmd, nil
	}
	if h.log(owner.ID) == "" {
		return nil, fault.New("Codex has no log of thread %s", owner.ID).Try("start a new conversation in %s", site.Dir)
	}
	for _, t := range state.Terminals {
		if t.Override != "" {
			return nil, harness.WouldWiden("Codex was started with %s, and would be resumed without it", t.Override)
		}
		if owner.SharesProcess(t.session(owner.ID)) {
			cmd.Args = append(cmd.Args, "--no-daemon")
		}
	}
	cmd.Args = append(cmd.Args, "resume", owner.ID)
	return pane.Launch(site, owner.Address, cmd)
}

func (h home) daemonListens() bool {
	ctx, cancel := context.WithTimeout(context.Background(), rpcTimeout)
	defer cancel()
	d, err := dial(ctx, h)
	d.close()
	return !errors.Is(err, errNoDaemon)
}

// environment returns the variables with which codex runs for this home. From
// npm it is a script, and a service's PATH may lack the node that is beside it.
func environment(h home, codex string) []string {
	return []string{homeVar + "=" + string(h), "PATH=" + os.Getenv("PATH") + string(filepath.ListSeparator) + filepath.Dir(codex)}
}

// ResumeArgs implements [harness.Resumer].
func (Harness) ResumeArgs(owner tick.Owner) []string { return []string{"resume", owner.ID} }
