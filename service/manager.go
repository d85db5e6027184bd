package service

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	kardianos "github.com/kardianos/service"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/service/unit"
)

// Detect returns the manager that runs this machine's services.
func Detect() (unit.Manager, error) {
	switch kardianos.Platform() {
	case "darwin-launchd":
		return unit.Launchd, nil
	case systemdPlatform:
		// The library also counts a container that merely has the tools.
		if _, err := os.Stat("/run/systemd/system"); err == nil {
			return unit.Systemd, nil
		}
	}
	return "", problem(
		"run the daemons in the foreground, `heartbeat run` and `watchdog run`, each under something that restarts it",
		"no service manager: neither systemd nor launchd is running here")
}

// A State is what the manager is doing about a daemon.
type State string

// The states.
const (
	Running    State = "running"    // it has a process, which may be frozen
	Restarting State = "restarting" // it has none that is ready, and means to start one
	Stopped    State = "stopped"    // it has none, and will start none; or it knows no such service
)

// A Status is the manager's view of one daemon.
type Status struct {
	State  State
	PID    int    // 0 with no process
	Detail string // the manager's own words, with how the last run ended
}

// A backend is one manager, for one place. Every method may be repeated, and
// starts from whatever an interrupted call left behind.
type backend interface {
	// reach checks that the manager answers.
	reach(ctx context.Context) error
	// outliveLogin lets services run with nobody logged in, or says why not, or what they then lack.
	outliveLogin(ctx context.Context) *Problem
	// afterUninstall names what outliveLogin may have changed and remove keeps.
	afterUninstall(ctx context.Context) *Problem
	// install writes the file for u and enables it, but does not start it.
	install(u unit.Unit) error
	// restore is install for the text of an earlier file.
	restore(ctx context.Context, d unit.Daemon, text string) error
	// remove deletes the unit for d, whether or not the manager answers.
	remove(ctx context.Context, d unit.Daemon) error
	start(ctx context.Context, d unit.Daemon) error
	stop(ctx context.Context, d unit.Daemon) error
	status(ctx context.Context, d unit.Daemon) (Status, error)
	// logs is a command that shows what a daemon has logged.
	logs(f unit.File) string
}

// run returns a command's output. Its error includes the standard error.
func run(ctx context.Context, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		message := strings.Join(strings.Fields(stderr.String()), " ")
		return "", fmt.Errorf("%s %s: %s (%w)", name, args[0], message, err)
	}
	return string(out), nil
}

// fields reads lines of the form key=value.
func fields(text string) map[string]string {
	m := make(map[string]string)
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		m[key] = value
	}
	return m
}

// timeout bounds each wait for a manager or a daemon. It is longer than the
// time that the units allow for stopping.
const timeout = 30 * time.Second

// retry calls try until it succeeds, ctx ends or the timeout passes, and returns
// its last error.
func retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		if !clock.Sleep(ctx, 200*time.Millisecond) {
			return err
		}
	}
}

// writeFile ignores the umask, because launchd refuses a file that others can write.
func writeFile(path, text string) error {
	if err := files.MakeDir(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, []byte(text), 0o644, renameio.WithStaticPermissions(0o644)); err != nil {
		return err
	}
	return files.SyncDir(filepath.Dir(path))
}

func removeFile(path string) error {
	if err := os.Remove(path); !os.IsNotExist(err) {
		return err
	}
	return nil
}
