package watchdog

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/envfile"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// reviveLog is the file, in the agent's state folder, for a revived agent's output.
const reviveLog = "revive.log"

func (*machine) Revive(a *agent.Agent, lease tick.Lease) (tick.Session, error) {
	cmd, err := ReviveCommand(a, lease)
	if err != nil {
		return tick.Session{}, err
	}
	if a.Settings.EnvFile != "" {
		masked, err := startMask(a)
		if err != nil {
			return tick.Session{}, err
		}
		defer masked.Close()
		cmd.Stdout, cmd.Stderr = masked, masked
	}
	pid, err := command.Detach(cmd, a.File(reviveLog))
	if err != nil {
		return tick.Session{}, err
	}
	info, _ := proc.Lookup(pid) // a launcher may be done already
	return tick.Session{PID: pid, Started: info.Started}, nil
}

// ReviveCommand returns the command that would bring the agent back.
func ReviveCommand(a *agent.Agent, lease tick.Lease) (cmd *exec.Cmd, err error) {
	vars, err := envfile.Read(a.Settings.EnvFile)
	reviver, builtIn := a.Harness.(harness.Reviver)
	switch argv := a.Settings.Revive.Command; {
	case err != nil:
	case argv != nil:
		cmd = exec.Command(argv[0], argv[1:]...)
		cmd.Dir = a.Settings.Dir
		cmd.Env, err = append(cmd.Environ(), a.Env(lease, tick.Wake)...), cmd.Err
	case builtIn:
		cmd, err = reviver.Revive(a.Site(), lease.Owner)
	default:
		err = fault.New("the %s harness has no way of its own to revive an agent", a.Settings.Harness).Try("set revive to a command, as an array")
	}
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Environ(), vars.List()...)
	return cmd, nil
}

// startMask returns a way into the revive log that runs through [Mask], in a process
// that lives as long as anything writes to it.
func startMask(a *agent.Agent) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	cmd := exec.Command(installed.Path(unit.Watchdog), "mask", a.Name, "--home", string(a.Home))
	cmd.Stdin = r
	if _, err := command.Detach(cmd, a.File(reviveLog)); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Mask copies lines without the values of the agent's env_file. Whatever goes wrong, it
// reads to the end, or the writer would die of it.
func Mask(a *agent.Agent, in io.Reader, out io.Writer) error {
	vars, err := envfile.Read(a.Settings.EnvFile)
	for lines := bufio.NewScanner(in); err == nil && lines.Scan(); {
		_, err = fmt.Fprintln(out, vars.Mask(lines.Text()))
	}
	_, _ = io.Copy(io.Discard, in)
	return err
}
