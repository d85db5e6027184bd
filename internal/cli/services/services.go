// Package services holds the bodies of the commands that install and control
// the two daemons' services.
package services

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// An Action is a command for services that are installed.
type Action func(ctx context.Context, s *service.Services, out, warnings io.Writer) error

// Run acts on the user's services, or on the machine's if system is set or those
// are the only ones.
func (action Action) Run(ctx context.Context, system bool, out, warnings io.Writer) error {
	place, err := findPlace(system)
	if err != nil {
		return err
	}
	if machine := unit.SystemPlace(place.Manager); !hasUnits(place) && hasUnits(machine) {
		place = machine
	}
	services, err := servicesAt(place)
	if err != nil {
		return err
	}
	return action(ctx, services, out, warnings)
}

// Control returns the action that calls a method such as Start, and then says done.
func Control(method func(*service.Services, context.Context) error, done string) Action {
	return func(ctx context.Context, s *service.Services, out, _ io.Writer) error {
		if err := method(s, ctx); err != nil {
			return err
		}
		say(out, "%s", done)
		return nil
	}
}

// Uninstall is the action that stops and removes the services.
func Uninstall(ctx context.Context, s *service.Services, out, warnings io.Writer) error {
	outcome, err := s.Uninstall(ctx)
	switch {
	case err != nil:
		return err
	case !outcome.Existed:
		say(out, "The services were not installed.")
		return nil
	}
	say(out, "Removed agent-heartbeat and agent-watchdog. Your agents and their history are kept.")
	warn(warnings, outcome.Caveat)
	return nil
}

func findPlace(system bool) (unit.Place, error) {
	manager, err := service.Detect()
	if err != nil {
		return unit.Place{}, err
	}
	if system {
		return unit.SystemPlace(manager), nil
	}
	return unit.UserPlace(manager)
}

func hasUnits(place unit.Place) bool {
	files, err := place.Files()
	return len(files) > 0 || err != nil
}

func servicesAt(place unit.Place) (*service.Services, error) {
	if place.System && os.Geteuid() != 0 {
		return nil, fault.New("only root can change the machine's services").Try("run it again with sudo")
	}
	return service.At(place, func(ctx context.Context, dir string, d unit.Daemon) bool {
		return daemon.Ask(ctx, home.Dir(dir), d) == daemon.Running
	}), nil
}

func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, plain.Line(fmt.Sprintf(format, args...)))
}

func warn(w io.Writer, caveat *service.Problem) {
	if caveat != nil {
		cli.PrintError(w, "warning", caveat)
	}
}
