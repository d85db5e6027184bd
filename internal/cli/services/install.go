package services

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// An Installation holds the flags of `watchdog install`.
type Installation struct {
	System    bool   // for the machine, and not the user
	Account   string // that system services run as
	HomeGiven bool   // the user chose the home folder
}

// Print writes the files that Install would give to a manager, and changes nothing.
func (in Installation) Print(ctx context.Context, registry *agent.Registry, manager unit.Manager, out io.Writer) error {
	if manager != unit.Systemd && manager != unit.Launchd {
		return fault.Usage("--print %q: no such service manager", manager).Try("write systemd or launchd")
	}
	units, err := in.plan(ctx, registry, true)
	if err != nil {
		return err
	}
	for _, u := range units {
		text, err := u.Render(manager)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "==> %s <==\n%s\n", manager.FileName(u.Daemon), text)
	}
	return nil
}

// Install installs or upgrades the services, and returns once both daemons answer.
func (in Installation) Install(ctx context.Context, registry *agent.Registry, out, warnings io.Writer) error {
	units, err := in.plan(ctx, registry, false)
	if err != nil {
		return err
	}
	place, err := findPlace(in.System)
	if err != nil {
		return err
	}
	services, err := servicesAt(place)
	if err != nil {
		return err
	}
	// An interrupted install gets the chance to undo itself.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	outcome, err := services.Install(ctx, units)
	if err != nil {
		return err
	}

	verb := "Installed"
	if outcome.Existed {
		verb = "Upgraded"
	}
	say(out, "%s agent-heartbeat and agent-watchdog in %s.", verb, place.Dir)
	say(out, "Both daemons answer. Their home folder is %s.", registry.Home)
	warn(warnings, outcome.Caveat)
	warnUnreachable(warnings, registry, in.System)
	if place.Manager == unit.Launchd {
		say(out, "Both daemons now read each agent's folder. If macOS asks, click Allow.")
	}
	readFolders(ctx, registry, warnings)
	return nil
}

// plan checks the flags and returns the units. For system services with no home
// folder given, it points registry at that of the account.
func (in Installation) plan(ctx context.Context, registry *agent.Registry, printing bool) ([]unit.Unit, error) {
	switch {
	case in.System != (in.Account != ""):
		return nil, fault.Usage("--system and --user go together").Try("write `--system --user USER`, with the account that runs the agents")
	case !in.System && !printing && os.Geteuid() == 0 && os.Getenv("SUDO_USER") != "":
		return nil, fault.Usage("under sudo, the services would be root's and not yours").Try("leave out sudo, or add `--system --user $USER`")
	}

	// Files that are only printed may be for another machine's account.
	if in.System && (!printing || !in.HomeGiven) {
		owner, err := user.Lookup(in.Account)
		if err != nil {
			return nil, fault.Usage("--user %q: no such account here", in.Account).Try("name the account that runs the agents")
		}
		if !in.HomeGiven {
			registry.Home = home.Dir(filepath.Join(owner.HomeDir, ".heartbeat"))
		}
	}

	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	var variables []string
	for _, h := range registry.Harnesses {
		variables = append(variables, h.Traits().Places...)
	}
	return service.Plan(ctx, self, string(registry.Home), in.Account, variables...)
}

// warnUnreachable names the agents whose alerts may reach nobody. Those that
// are added later get the same warning from add.
func warnUnreachable(w io.Writer, registry *agent.Registry, system bool) {
	screen := desktop.Available
	if system {
		screen = func() error { return fault.New("a system service has no desktop") }
	}
	machine, _ := notify.Machine(registry.Home) // status reports a bad file
	for _, a := range agents(registry) {
		destinations := notify.For(a, machine, screen)
		if problem, ok := destinations.Unreachable(); ok {
			cli.PrintError(w, "warning", fault.New("%s: %s", a.Name, problem.Detail))
		} else if err := destinations.Unproven(runtime.GOOS); err != nil {
			cli.PrintError(w, "warning", fault.New("%s: %w", a.Name, err))
		}
	}
}
