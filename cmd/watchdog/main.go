// Watchdog proves that an agent's heartbeat arrives, and acts when it does not.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/digest"
	"github.com/heartbeat/heartbeat/internal/cli/doctor"
	"github.com/heartbeat/heartbeat/internal/cli/history"
	"github.com/heartbeat/heartbeat/internal/cluster/node"
	"github.com/heartbeat/heartbeat/internal/status/web"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/watchdog"
)

func main() { os.Exit(newApp().Main(os.Args[1:])) }

func newApp() *cli.App {
	app := cli.New(&cobra.Command{
		Use:   "watchdog",
		Short: "Prove that an agent's heartbeat arrives, and act when it does not",
		Long: `Prove that an agent's heartbeat arrives, and act when it does not.

watchdog checks each agent's last tick against its cadence. When the tick is
stale it wakes the agent, and when that fails it tells you.`,
		Example: "  watchdog install\n  watchdog status\n  watchdog test-wake brian",
	})
	run := app.Daemon(&cobra.Command{
		Use:     "run",
		Short:   "Run the watchdog in the foreground",
		Long:    "Run the watchdog. One runs for each home folder.\nIt follows the agents' files as they are added, edited and removed.",
		Example: "  watchdog run",
	}, func(ctx context.Context, registry *agent.Registry, log zerolog.Logger) error {
		member, page := node.New(registry, log), web.NewServer(registry, log)
		page.Survey = member.Survey
		return watchdog.Run(ctx, registry, log, page, member, digest.Write)
	})
	services := serviceCommands(app)
	install, controls := services[0], services[1:]
	app.Group("Start here", install, testWakeCommand(app), app.Status(node.Survey), doctorCommand(app), logCommand(app))
	app.Group("Reports and machines", reportCommand(app), forgetCommand(app))
	app.Group("Services", controls...)
	app.Group("This program", run, peerCommand(app), relayCommand(app), maskCommand(app), mcpCommand(app))
	return app
}

func testWakeCommand(app *cli.App) *cobra.Command {
	var test watchdog.Test
	timeout := cli.Duration{Duration: time.Minute}
	cmd := &cobra.Command{
		Use:   "test-wake [NAME]",
		Short: "Send a test by the real route, and wait for its receipt",
		Long: `Send a test by the route that a wake would take, through the running watchdog if
there is one. It exits 0 only on a receipt from inside the conversation, and not
if the test is then kept from the model.`,
		Example: "  watchdog test-wake brian\n  watchdog test-wake brian --alert --timeout 2m",
		Args:    cobra.MaximumNArgs(1),
		RunE: cli.Interruptible(app.WithAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			test.Agent, test.Timeout = a.Name, timeout.Duration
			return test.Run(cmd.Context(), a, cmd.OutOrStdout())
		})),
	}
	cmd.Flags().Var(&timeout, "timeout", "how long to wait for the receipt")
	cmd.Flags().BoolVar(&test.Alert, "alert", false, "try your alert channels too")
	return cmd
}

func logCommand(app *cli.App) *cobra.Command {
	var (
		query history.Query
		since string
	)
	cmd := &cobra.Command{
		Use:     "log [NAME]",
		Short:   "Show every beat, tick, job, stray, wake, handover and alert",
		Example: "  watchdog log brian --since 2h\n  watchdog log --follow --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) (err error) {
			query.Agent = cli.First(args)
			if query.Since, err = history.ParseSince(since, time.Now()); err != nil {
				return err
			}
			return query.Write(cmd.Context(), registry, cmd.OutOrStdout())
		}),
	}
	cmd.Flags().BoolVar(&query.JSON, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing entries as they come")
	cmd.Flags().BoolVar(&query.Replies, "replies", false, "add what the agent said")
	cmd.Flags().StringVar(&since, "since", "", "start this long ago, or at this `time`")
	return cmd
}

func doctorCommand(app *cli.App) *cobra.Command {
	var live bool
	timeout := cli.Duration{Duration: 2 * time.Minute}
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check each link of the chain, and name the fix for each broken one",
		Long: `Check settings, file modes, hooks, owners, routes, daemons, services, sleep and
alert channels. It exits 1 if a link is broken.

It sends nothing and changes nothing, except with --live. Then it also kills each
daemon to see it come back, has both read each agent's folder, and sends each agent
a test wake and you a test alert.`,
		Example: "  watchdog doctor\n  watchdog doctor --live",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) (err error) {
			var sound bool
			switch {
			case live:
				sound, err = doctor.Live(cmd.Context(), registry, cli.First(args), timeout.Duration, cmd.OutOrStdout())
			case cmd.Flags().Changed("timeout"):
				err = fault.Usage("--timeout is only for --live").Try("add --live, or leave it out")
			default:
				sound, err = doctor.Check(cmd.Context(), registry, cli.First(args), cmd.OutOrStdout())
			}
			if err == nil && !sound {
				return cli.ErrAttention
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&live, "live", false, "also try the installed services for real")
	cmd.Flags().Var(&timeout, "timeout", "with --live, how long to wait for each step")
	return cmd
}

func forgetCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "forget MACHINE",
		Short:   "Stop watching a machine that is gone for good",
		Long:    "Take a machine that is not up out of the cluster. If it returns, it joins again.",
		Example: "  watchdog forget old-laptop",
		Args:    cobra.ExactArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			if err := node.Forget(cmd.Context(), registry.Home, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Forgot %s.\n", plain.Line(args[0]))
			return nil
		}),
	}
}
