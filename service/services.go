package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/service/unit"
)

// A Probe reports whether d is running on the home folder, by asking the
// daemon's own loop.
type Probe func(ctx context.Context, home string, d unit.Daemon) bool

// Services are the two services in one place, whether installed or not.
//
// For a user's systemd services, the methods set XDG_RUNTIME_DIR in this process
// if it is missing. Changing system services takes root.
type Services struct {
	place   unit.Place
	manager backend
	answers Probe
}

// At returns the services in place, which is a [unit.UserPlace] or a
// [unit.SystemPlace]. Only Install, Start and Restart use the probe.
func At(place unit.Place, answers Probe) *Services {
	s := &Services{place, systemd{place}, answers}
	if place.Manager == unit.Launchd {
		s.manager = launchd{place}
	}
	return s
}

// Status asks the manager about d. It takes a process and a round trip;
// [unit.Installed] is the cheap way to learn what is installed.
func (s *Services) Status(ctx context.Context, d unit.Daemon) (Status, error) {
	return s.manager.status(ctx, d)
}

// Start starts whichever daemon is not running, and returns once both answer.
func (s *Services) Start(ctx context.Context) error {
	files, err := s.startable(ctx)
	if err != nil {
		return err
	}
	return s.start(ctx, files)
}

// Restart replaces both processes, and returns once the new ones answer. It
// stops nothing if it can tell that they would not start.
func (s *Services) Restart(ctx context.Context) error {
	files, err := s.startable(ctx)
	if err != nil {
		return err
	}
	if err := s.stop(ctx); err != nil {
		return err
	}
	return s.start(ctx, files)
}

// Stop stops both daemons until the next Start, or until the manager itself
// starts again, at boot or login.
func (s *Services) Stop(ctx context.Context) error {
	if files, err := s.place.Files(); len(files) == 0 && err == nil {
		return notInstalled()
	}
	return s.stop(ctx)
}

func notInstalled() error {
	return problem("run `watchdog install`", "the services are not installed")
}

// startable returns the installed units, if they can be started.
func (s *Services) startable(ctx context.Context) ([]unit.File, error) {
	files, err := s.place.Files()
	if err != nil {
		return nil, err
	}
	if len(files) < len(unit.Daemons()) {
		return nil, notInstalled()
	}
	if err := s.manager.reach(ctx); err != nil {
		return nil, err
	}
	return files, s.check(ctx, files)
}

// check finds a missing program, or a daemon that the manager did not start. That
// one would hold the service's lock, and then answer the probe in its place.
func (s *Services) check(ctx context.Context, files []unit.File) error {
	for _, f := range files {
		if err := f.Check(); err != nil {
			return err
		}
		status, err := s.manager.status(ctx, f.Daemon)
		if err != nil {
			return err
		}
		if status.PID == 0 && s.answers(ctx, f.Home, f.Daemon) {
			return problem(fmt.Sprintf("stop that `%s run`, or uninstall the service that runs it, and try again", f.Daemon),
				"another %s is already running on %q", f.Daemon, f.Home)
		}
	}
	return nil
}

func (s *Services) start(ctx context.Context, files []unit.File) error {
	for _, f := range files {
		if err := s.manager.start(ctx, f.Daemon); err != nil {
			return s.explain(ctx, f, fmt.Errorf("did not start: %w", err))
		}
	}
	for _, f := range files {
		err := retry(ctx, func() error {
			if !s.answers(ctx, f.Home, f.Daemon) {
				return errors.New("does not answer")
			}
			return nil
		})
		if err != nil {
			return s.explain(ctx, f, err)
		}
	}
	return nil
}

// explain adds what the manager knows, and where to learn the rest.
func (s *Services) explain(ctx context.Context, f unit.File, err error) error {
	if status, statusErr := s.manager.status(ctx, f.Daemon); statusErr == nil {
		err = fmt.Errorf("%w; %s says: %s", err, s.place.Manager, status.Detail)
	}
	hint := fmt.Sprintf("see `%s`, or try `%s run --home %s`", s.manager.logs(f), shellWord(f.Program), shellWord(f.Home))
	if s.place.System { // root would leave files in the home folder that the service cannot use
		hint += " as the service's user"
	}
	if quarantined(ctx, f) {
		hint = fmt.Sprintf("macOS may hold the program back as a download, so run `xattr -d %s %s`; or %s", quarantine, shellWord(f.Program), hint)
	}
	return problem(hint, "%s %w", f.Daemon.Service(), err)
}

// stop ends the watchdog first, so that it does not report the heartbeat's death.
func (s *Services) stop(ctx context.Context) error {
	var errs []error
	for _, d := range slices.Backward(unit.Daemons()) {
		if err := s.manager.stop(ctx, d); err != nil {
			errs = append(errs, fmt.Errorf("stopping %s: %w", d.Service(), err))
		}
	}
	return errors.Join(errs...)
}
