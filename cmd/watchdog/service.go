package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"os/user"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

func serviceCommands(app *cli.App) []*cobra.Command {
	return []*cobra.Command{
		installCommand(app),
		uninstallCommand(),
		controlCommand("start", "Start the services", "Both daemons answer.", (*service.Services).Start),
		controlCommand("stop", "Stop the services until the next start or boot", "Both daemons have stopped.", (*service.Services).Stop),
		controlCommand("restart", "Restart the services", "Both daemons were restarted, and answer.", (*service.Services).Restart),
	}
}

func installCommand(app *cli.App) *cobra.Command {
	var (
		system          bool
		account, format string
	)
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Run both daemons as services, from now on",
		Long: `Run both daemons as services of systemd or launchd, from now on.

The services get this shell's PATH, and no secret. Install again after changing
PATH, or upgrading or moving the binaries.`,
		Example: `  watchdog install
  sudo watchdog install --system --user brian
  watchdog install --print launchd`,
		Args: cobra.NoArgs,
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, _ []string) error {
			printing, manager := cmd.Flags().Changed("print"), unit.Manager(format)
			switch {
			case printing && manager != unit.Systemd && manager != unit.Launchd:
				return fault.Usage("--print %q: no such service manager", format).Try("write systemd or launchd")
			case system != (account != ""):
				return fault.Usage("--system and --user go together").Try("write `--system --user USER`, with the account that runs the agents")
			case !system && !printing && os.Geteuid() == 0 && os.Getenv("SUDO_USER") != "":
				return fault.Usage("under sudo, the services would be root's and not yours").Try("leave out sudo, or add `--system --user $USER`")
			}

			// Files that are only printed may be for another machine's account.
			homeGiven := cmd.Flags().Changed("home") || os.Getenv("HEARTBEAT_HOME") != ""
			if system && (!printing || !homeGiven) {
				owner, err := user.Lookup(account)
				if err != nil {
					return fault.Usage("--user %q: no such account here", account).Try("name the account that runs the agents")
				}
				if !homeGiven {
					registry.Home = home.Dir(filepath.Join(owner.HomeDir, ".heartbeat"))
				}
			}

			self, err := proc.Self()
			if err != nil {
				return err
			}
			var places []string
			for _, h := range registry.Harnesses {
				places = append(places, h.Traits().Places...)
			}
			units, err := service.Plan(cmd.Context(), self, string(registry.Home), account, places...)
			if err != nil {
				return err
			}
			if printing {
				return printUnits(cmd.OutOrStdout(), manager, units)
			}
			return install(cmd, registry, units, system)
		}),
	}
	cmd.Flags().BoolVar(&system, "system", false, "install for the machine, not the user; needs root and --user")
	cmd.Flags().StringVar(&account, "user", "", "the `account` that system services run as")
	cmd.Flags().StringVar(&format, "print", "", "only print the files for this `manager`: systemd or launchd")
	return cmd
}

func printUnits(w io.Writer, manager unit.Manager, units []unit.Unit) error {
	for _, u := range units {
		text, err := u.Render(manager)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "==> %s <==\n%s\n", manager.FileName(u.Daemon), text)
	}
	return nil
}

func install(cmd *cobra.Command, registry *agent.Registry, units []unit.Unit, system bool) error {
	place, err := findPlace(system)
	if err != nil {
		return err
	}
	services, err := servicesAt(place)
	if err != nil {
		return err
	}
	// An interrupted install gets the chance to undo itself.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	outcome, err := services.Install(ctx, units)
	if err != nil {
		return err
	}

	verb := "Installed"
	if outcome.Existed {
		verb = "Upgraded"
	}
	say(cmd, fmt.Sprintf("%s agent-heartbeat and agent-watchdog in %s.", verb, place.Dir))
	say(cmd, fmt.Sprintf("Both daemons answer. Their home folder is %s.", registry.Home))
	warn(cmd, outcome.Caveat)
	warnUnreachable(cmd, registry, system)
	return nil
}

// warnUnreachable names the agents whose alerts would reach nobody. Those that
// are added later get the same warning from add.
func warnUnreachable(cmd *cobra.Command, registry *agent.Registry, system bool) {
	screen := desktop.Available
	if system {
		screen = func() error { return fault.New("a system service has no desktop") }
	}
	// Status reports the files that cannot be read.
	machine, _ := registry.Home.Machine()
	names, _ := registry.Home.Names()
	for _, name := range names {
		if a, err := registry.Open(name); err == nil {
			if problem, ok := status.Unreachable(a, machine, screen); ok {
				cli.Complain(cmd.ErrOrStderr(), "warning", fault.New("%s: %s", name, problem.Detail))
			}
		}
	}
}

func uninstallCommand() *cobra.Command {
	return installedCommand("uninstall", "Stop and remove the services; keep the data",
		func(cmd *cobra.Command, s *service.Services) error {
			outcome, err := s.Uninstall(cmd.Context())
			switch {
			case err != nil:
				return err
			case !outcome.Existed:
				say(cmd, "The services were not installed.")
				return nil
			}
			say(cmd, "Removed agent-heartbeat and agent-watchdog. Your agents and their history are kept.")
			warn(cmd, outcome.Caveat)
			return nil
		})
}

func controlCommand(name, short, done string, do func(*service.Services, context.Context) error) *cobra.Command {
	return installedCommand(name, short, func(cmd *cobra.Command, s *service.Services) error {
		if err := do(s, cmd.Context()); err != nil {
			return err
		}
		say(cmd, done)
		return nil
	})
}

// installedCommand acts on the user's services, or on the machine's if those
// are the only ones.
func installedCommand(name, short string, do func(*cobra.Command, *service.Services) error) *cobra.Command {
	var system bool
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  watchdog " + name + "\n  sudo watchdog " + name + " --system",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			place, err := findPlace(system)
			if err != nil {
				return err
			}
			if machine := unit.SystemPlace(place.Manager); !occupied(place) && occupied(machine) {
				place = machine
			}
			services, err := servicesAt(place)
			if err != nil {
				return err
			}
			return do(cmd, services)
		},
	}
	cmd.Flags().BoolVar(&system, "system", false, "the machine's services, even if the user has some")
	return cmd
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

func occupied(place unit.Place) bool {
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

func say(cmd *cobra.Command, line string) { fmt.Fprintln(cmd.OutOrStdout(), plain.Line(line)) }

func warn(cmd *cobra.Command, caveat *service.Problem) {
	if caveat != nil {
		cli.Complain(cmd.ErrOrStderr(), "warning", caveat)
	}
}
