package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/heartbeat/heartbeat/service/unit"
)

// An Outcome is the result of Install or Uninstall.
type Outcome struct {
	Existed bool     // there were services before the call
	Caveat  *Problem // something that the user should know, or nil
}

// Install writes the units, replacing any earlier ones, and returns once both
// daemons answer. If they do not, it puts back what was there before.
func (s *Services) Install(ctx context.Context, units []unit.Unit) (Outcome, error) {
	var files []unit.File
	for _, u := range units {
		if s.place.System != (u.User != "") {
			return Outcome{}, errors.New("a system service, and no other, names the user to run as")
		}
		// A value that no file can hold is refused before anything changes.
		if _, err := u.Render(s.place.Manager); err != nil {
			return Outcome{}, err
		}
		files = append(files, unit.File{Place: s.place, Daemon: u.Daemon, Program: u.Program, Home: u.Home})
	}

	// This comes first, because it may be what starts the user's manager.
	caveat := s.manager.outliveLogin(ctx)
	if err := s.manager.reach(ctx); err != nil {
		return Outcome{}, err
	}
	if err := s.check(ctx, files); err != nil {
		return Outcome{}, err
	}
	before, err := s.snapshot(ctx)
	if err != nil {
		return Outcome{}, err
	}

	if err := s.replace(ctx, units, files); err != nil {
		// An interrupt is one of the failures to clean up after.
		if undoErr := s.restore(context.WithoutCancel(ctx), before); undoErr != nil {
			return Outcome{}, fmt.Errorf("%w; undoing the install failed too: %w", err, undoErr)
		}
		return Outcome{}, fmt.Errorf("%w; the install was undone", err)
	}
	return Outcome{Existed: len(before) > 0, Caveat: caveat}, nil
}

func (s *Services) replace(ctx context.Context, units []unit.Unit, files []unit.File) error {
	for _, u := range units {
		if err := s.manager.install(u); err != nil {
			return err
		}
	}
	if err := s.stop(ctx); err != nil {
		return err
	}
	// While the old services ran, their answers could not be told from another's.
	if err := s.check(ctx, files); err != nil {
		return err
	}
	return s.start(ctx, files)
}

// A saved service is enough to put one back as it was.
type saved struct {
	text    string
	stopped bool
}

func (s *Services) snapshot(ctx context.Context) (map[unit.Daemon]saved, error) {
	before := make(map[unit.Daemon]saved)
	for _, d := range unit.Daemons() {
		text, err := os.ReadFile(s.place.Path(d))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(text) == 0 { // an interrupted install can leave an empty file
			continue
		}
		status, err := s.manager.status(ctx, d)
		if err != nil {
			return nil, err
		}
		before[d] = saved{string(text), status.State == Stopped}
	}
	return before, nil
}

func (s *Services) restore(ctx context.Context, before map[unit.Daemon]saved) error {
	errs := []error{s.stop(ctx)}
	for _, d := range unit.Daemons() {
		old, existed := before[d]
		if !existed {
			errs = append(errs, s.manager.remove(ctx, d))
			continue
		}
		errs = append(errs, s.manager.restore(ctx, d, old.text))
		if !old.stopped {
			errs = append(errs, s.manager.start(ctx, d))
		}
	}
	return errors.Join(errs...)
}

// Uninstall stops both daemons and removes their units. It leaves the home
// folder alone, and any agent that the watchdog revived.
func (s *Services) Uninstall(ctx context.Context) (Outcome, error) {
	files, err := s.place.Files()
	outcome := Outcome{Existed: len(files) > 0 || err != nil}

	if err := s.manager.reach(ctx); err != nil {
		// Most likely no manager runs for this user, and so no daemon does.
		outcome.Caveat = problem("check with `watchdog status`", "no daemon could be told to stop: %w", err)
	} else {
		// The units stay if this fails: a daemon without one is hard to find.
		if err := s.stop(ctx); err != nil {
			return Outcome{}, err
		}
		outcome.Caveat = s.manager.afterUninstall(ctx)
	}

	var errs []error
	for _, d := range unit.Daemons() {
		errs = append(errs, s.manager.remove(ctx, d))
	}
	return outcome, errors.Join(errs...)
}
