// Package command runs the programs that users name in their settings.
//
// Nothing goes through a shell, so text in an argument stays text.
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

// Run runs the command to its end and returns the first MiB of its output,
// also with an error. If ctx ends first, its whole process group is killed.
// Otherwise what it left in the background lives on, and is not waited for.
//
// The error wraps an [exec.ExitError], [exec.ErrNotFound] or the error of ctx.
func (c Command) Run(ctx context.Context) (stdout string, err error) {
	path, err := c.locate()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.Dir = c.Argv, c.Dir
	cmd.Env = withoutServiceVariables(append(cmd.Environ(), c.Env...))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		if syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) != nil {
			return os.ErrProcessDone
		}
		return nil
	}

	out, complaint := head{limit: maxStdout}, tail{limit: maxStderr}
	if err = run(cmd, c.Stdin, &out, &complaint); err == nil {
		return string(out.kept), nil
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%s: %w", c.Argv[0], timeoutError{})
	case ctx.Err() != nil:
		err = fmt.Errorf("%s: %w", c.Argv[0], ctx.Err())
	default:
		err = fmt.Errorf("%s: %w", c.Argv[0], err)
	}
	if said := redact.Output(complaint.line(), c.Stdin); said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return string(out.kept), err
}

// run is cmd.Run with pipes of our own. Those of os/exec are either waited on
// until the last grandchild ends, or closed under it.
func run(cmd *exec.Cmd, stdin string, stdout, stderr io.Writer) error {
	out, err := newOutput(stdout)
	if err != nil {
		return err
	}
	defer out.finish()
	complaint, err := newOutput(stderr)
	if err != nil {
		return err
	}
	defer complaint.finish()
	cmd.Stdout, cmd.Stderr = out.w, complaint.w
	if stdin != "" {
		in, err := newInput(stdin)
		if err != nil {
			return err
		}
		defer in.Close()
		cmd.Stdin = in
	}
	return cmd.Run()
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
