// Package command runs the programs that users name in their settings.
//
// Nothing of theirs goes through a shell, so text in an argument stays text.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

const (
	maxStdout = 1 << 20
	maxStderr = 400
)

// A Command is a program to run, and what it is given.
type Command struct {
	// Argv is the program and its arguments. A program with a slash in its name
	// is found from Dir, and any other on our PATH.
	Argv  []string
	Dir   string
	Env   []string // KEY=value, added to our environment
	Stdin string
}

// Run runs the command to its end. If ctx ends first, or this process does, its
// whole process group is killed. Otherwise what it left in the background lives
// on, and is not waited for.
//
// The error wraps an [exec.ExitError], [exec.ErrNotFound] or the error of ctx.
func (c Command) Run(ctx context.Context) error { return c.run(ctx, nil) }

// Output is [Command.Run] that returns the first MiB of standard output, also
// with an error.
func (c Command) Output(ctx context.Context) (string, error) {
	stdout := head{limit: maxStdout}
	err := c.run(ctx, &stdout)
	return string(stdout.kept), err
}

func (c Command) run(ctx context.Context, stdout io.Writer) error {
	path, err := c.locate()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: path, Args: c.Argv, Dir: c.Dir, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	cmd.Env = withoutServiceVariables(append(cmd.Environ(), c.Env...))

	stderr := tail{limit: maxStderr}
	switch err = supervise(ctx, cmd, c.Stdin, stdout, &stderr); {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		err = ctx.Err()
	case ctx.Err() != nil && !errors.Is(err, errCrowded):
		err = timeoutError{}
	}
	if said := redact.Output(stderr.line(), c.Stdin); said != "" {
		return fmt.Errorf("%s: %w: %w", c.Argv[0], err, Stderr(said))
	}
	return fmt.Errorf("%s: %w", c.Argv[0], err)
}

// supervise is cmd.Run within our [limits], and with pipes of our own. Those of
// os/exec are either waited on until the last grandchild ends, or closed under it.
func supervise(ctx context.Context, cmd *exec.Cmd, stdin string, stdout, stderr io.Writer) error {
	limits := ourLimits()
	var needs []semaphore
	if stdout != nil {
		needs = append(needs, limits.stdout)
	}
	if len(stdin) > pipeSize {
		needs = append(needs, limits.stdin)
	}
	for _, s := range append(needs, limits.running) {
		if err := s.acquire(ctx); err != nil {
			return err
		}
		defer s.release()
	}
	if limits.stderr.tryAcquire() {
		defer limits.stderr.release()
	} else {
		stderr = nil
	}

	if err := limits.starting.acquire(ctx); err != nil {
		return err
	}
	var p pipes
	defer p.finish()
	pid, err := p.start(cmd, stdin, stdout, stderr)
	limits.starting.release()
	if err != nil {
		return err
	}
	defer orphans.release(pid)
	defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-pid, syscall.SIGKILL) })()
	return wait(pid)
}

// Find reports why the command could not be started, or nil.
func (c Command) Find() error {
	_, err := c.locate()
	return err
}

// locate returns the path of the program.
func (c Command) locate() (string, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return "", errors.New("the command is empty")
	}
	name := c.Argv[0]
	if c.Dir != "" {
		if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
			return "", fmt.Errorf("%s: cannot run in %s: no such folder", name, c.Dir)
		}
	}
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		var err error
		if name, err = filepath.Abs(filepath.Join(c.Dir, name)); err != nil {
			return "", err
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", &programError{name: name, cause: errors.Unwrap(err)}
	}
	return path, nil
}

// withoutServiceVariables drops what the service manager meant for us alone.
// A child that had them could feed our watchdog, or take itself for a service.
func withoutServiceVariables(env []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC",
			"LISTEN_PID", "LISTEN_PIDFDID", "LISTEN_FDS", "LISTEN_FDNAMES", "FDSTORE",
			"INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID",
			"MAINPID", "MAINPIDFDID", "MANAGERPID", "MANAGERPIDFDID",
			"MEMORY_PRESSURE_WATCH", "MEMORY_PRESSURE_WRITE",
			"XPC_SERVICE_NAME", "XPC_FLAGS":
			return true
		}
		return false
	})
}
