package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/services"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

func serviceCommands(app *cli.App) []*cobra.Command {
	return []*cobra.Command{
		installCommand(app),
		actionCommand("uninstall", "Stop and remove the services; keep the data", services.Uninstall),
		actionCommand("start", "Start the services", services.Control((*service.Services).Start, "Both daemons answer.")),
		actionCommand("stop", "Stop the services until the next start or boot", services.Control((*service.Services).Stop, "Both daemons have stopped.")),
		actionCommand("restart", "Restart the services", services.Control((*service.Services).Restart, "Both daemons were restarted, and answer.")),
	}
}

func installCommand(app *cli.App) *cobra.Command {
	var (
		in      services.Installation
		manager string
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
			in.HomeGiven = cmd.Flags().Changed("home") || os.Getenv("HEARTBEAT_HOME") != ""
			if cmd.Flags().Changed("print") {
				return in.Print(cmd.Context(), registry, unit.Manager(manager), cmd.OutOrStdout())
			}
			return in.Install(cmd.Context(), registry, cmd.OutOrStdout(), cmd.ErrOrStderr())
		}),
	}
	cmd.Flags().BoolVar(&in.System, "system", false, "install for the machine, not the user; needs root and --user")
	cmd.Flags().StringVar(&in.Account, "user", "", "the `account` that system services run as")
	cmd.Flags().StringVar(&manager, "print", "", "only print the files for this `manager`: systemd or launchd")
	return cmd
}

func actionCommand(name, short string, action services.Action) *cobra.Command {
	var system bool
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  watchdog " + name + "\n  sudo watchdog " + name + " --system",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return action.Run(cmd.Context(), system, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().BoolVar(&system, "system", false, "the machine's services, even if the user has some")
	return cmd
}
