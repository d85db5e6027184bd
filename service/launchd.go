package service

import (
	"context"
	"errors"

	"github.com/heartbeat/heartbeat/internal/sys/launchctl"
	"github.com/heartbeat/heartbeat/service/unit"
)

type launchd struct{ place unit.Place }

func (l launchd) domain() launchctl.Domain {
	if l.place.System {
		return launchctl.System
	}
	return launchctl.Desktop()
}

func (l launchd) target(d unit.Daemon) string { return l.domain().Target(d.Service()) }

const useSystem = "use `sudo watchdog install --system --user $USER`, whose services cannot open your Keychain"

// withDesktopHint adds the fix to the error of a user who has no desktop session.
func (l launchd) withDesktopHint(err error) error {
	if l.place.System || !errors.Is(err, launchctl.ErrNoDomain) {
		return err
	}
	return problem("log in at the Mac's screen, or "+useSystem, "%w", err)
}

func (l launchd) reach(ctx context.Context) error {
	_, err := launchctl.Run(ctx, "print", string(l.domain()))
	return l.withDesktopHint(err)
}

func (l launchd) outliveLogin(context.Context) *Problem {
	if l.place.System {
		return problem("put a token or an API key in the agent's env_file; `watchdog doctor` names each agent that needs one",
			"a system service cannot open your Keychain, so an agent program that it starts may be logged out")
	}
	return problem("for a Mac that nobody logs in to, "+useSystem, "after a reboot, the services start when you log in")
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
	status, err := l.status(ctx, d)
	if err == nil && status.State == Stopped {
		err = l.load(ctx, d)
	}
	if err != nil {
		return err
	}
	_, err = l.domain().Kickstart(ctx, d.Service())
	return err
}

func (l launchd) load(ctx context.Context, d unit.Daemon) error {
	// A label stays disabled when its file has gone, and bootstrap then reports
	// only an input/output error.
	if _, err := launchctl.Run(ctx, "enable", l.target(d)); err != nil {
		return err
	}
	// Just after a bootout, bootstrap can fail for a while.
	return retry(ctx, func() error {
		_, err := launchctl.Run(ctx, "bootstrap", string(l.domain()), l.place.Path(d))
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
	_, bootoutErr := launchctl.Run(ctx, "bootout", l.target(d))
	return retry(ctx, func() error {
		if status, err := l.status(ctx, d); err != nil || status.State == Stopped {
			return err
		}
		return errors.Join(errors.New("it is still loaded"), bootoutErr)
	})
}

func (l launchd) status(ctx context.Context, d unit.Daemon) (Status, error) {
	job, err := l.domain().Job(ctx, d.Service())
	if err != nil {
		return Status{}, l.withDesktopHint(err)
	}
	status := Status{State: Restarting, PID: job.PID, Detail: job.String()}
	if !job.Loaded {
		status.State = Stopped
	} else if job.PID != 0 {
		status.State = Running
	}
	return status, nil
}

func (launchd) logs(f unit.File) string {
	return "tail " + shellWord(unit.Unit{Daemon: f.Daemon, Home: f.Home}.LogFile())
}

// quarantined reports whether macOS has marked a program as downloaded. The mark
// stays on one that the user has approved, so it only explains a failure.
func quarantined(ctx context.Context, f unit.File) bool {
	if f.Place.Manager != unit.Launchd {
		return false
	}
	_, err := run(ctx, "xattr", "-p", quarantine, f.Program)
	return err == nil
}

const quarantine = "com.apple.quarantine"
