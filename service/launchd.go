package service

import (
	"context"
	"errors"
	"os/exec"
	"strconv"

	"github.com/heartbeat/heartbeat/service/unit"
)

// notLoaded is launchctl's exit status for a service that it does not know.
const notLoaded = 113

type launchd struct{ place unit.Place }

// domain is the desktop session for a user, where the keychain and
// notifications are, even when we are called over SSH.
func (l launchd) domain() string {
	if l.place.System {
		return "system"
	}
	return "gui/" + uid()
}

func (l launchd) target(d unit.Daemon) string { return l.domain() + "/" + d.Service() }

func (l launchd) reach(ctx context.Context) error {
	_, err := run(ctx, "launchctl", "print", l.domain())
	if err == nil || l.place.System {
		return err
	}
	return problem("log in at the Mac's screen, or use `sudo watchdog install --system --user $USER`",
		"this user has no desktop session: %w", err)
}

func (l launchd) outliveLogin(context.Context) *Problem {
	if l.place.System {
		return nil
	}
	return problem("for a Mac that nobody logs in to, use `sudo watchdog install --system --user $USER`",
		"after a reboot, the services start when you log in")
}

func (launchd) afterUninstall(context.Context) *Problem { return nil }

func (l launchd) install(u unit.Unit) error {
	text, err := u.Render(unit.Launchd)
	if err != nil {
		return err
	}
	return writeFile(l.place.Path(u.Daemon), text)
}

func (l launchd) restore(_ context.Context, d unit.Daemon, text string) error {
	return writeFile(l.place.Path(d), text)
}

func (l launchd) remove(_ context.Context, d unit.Daemon) error {
	return removeFile(l.place.Path(d))
}

func (l launchd) start(ctx context.Context, d unit.Daemon) error {
	if status, err := l.status(ctx, d); err != nil || status.State != Stopped {
		return err
	}
	// Just after a bootout, bootstrap can fail for a while.
	return retry(ctx, func() error {
		_, err := run(ctx, "launchctl", "bootstrap", l.domain(), l.place.Path(d))
		return err
	})
}

// stop unloads the service, since KeepAlive would undo a mere signal.
func (l launchd) stop(ctx context.Context, d unit.Daemon) error {
	if status, err := l.status(ctx, d); err != nil || status.State == Stopped {
		return err
	}
	// bootout can return, even with an error, while the daemon is still exiting.
	// Only the outcome counts.
	_, bootoutErr := run(ctx, "launchctl", "bootout", l.target(d))
	return retry(ctx, func() error {
		if status, err := l.status(ctx, d); err != nil || status.State == Stopped {
			return err
		}
		return errors.Join(errors.New("it is still loaded"), bootoutErr)
	})
}

func (l launchd) status(ctx context.Context, d unit.Daemon) (Status, error) {
	out, err := run(ctx, "launchctl", "print", l.target(d))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == notLoaded {
		return Status{State: Stopped, Detail: "not loaded"}, nil
	}
	if err != nil {
		return Status{}, err
	}
	f := fields(out)
	status := Status{State: Restarting, Detail: f["state"]}
	if status.PID, _ = strconv.Atoi(f["pid"]); status.PID != 0 {
		status.State = Running
	} else if code := f["last exit code"]; code != "" {
		status.Detail += ", last exit code " + code
	}
	return status, nil
}

func (launchd) logs(f unit.File) string {
	return "tail " + shellWord(unit.Unit{Daemon: f.Daemon, Home: f.Home}.LogFile())
}
