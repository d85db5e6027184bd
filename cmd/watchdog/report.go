package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/digest"
	"github.com/heartbeat/heartbeat/internal/cli/history"
	"github.com/heartbeat/heartbeat/internal/cli/mcp"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/watchdog"
)

func reportCommand(app *cli.App) *cobra.Command {
	var since string
	report := app.WithAgents(func(cmd *cobra.Command, agents []*agent.Agent) error {
		from, err := history.ParseSince(since, time.Now())
		if err != nil {
			return err
		}
		var reports []string
		for _, a := range agents {
			reports = append(reports, digest.Write(a, a.Observe(cmd.Context()), from))
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), cmp.Or(strings.Join(reports, "\n\n\n"), "There are no agents."))
		return err
	})
	cmd := &cobra.Command{
		Use:     "report [NAME]",
		Short:   "Say what ran, what it said, what failed, what it cost and what waits on you",
		Example: "  watchdog report\n  watchdog report brian --since 22:00",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			// A scheduler of the first release runs `report STATE` for `peer STATE`.
			if name := cli.First(args); slices.Contains(peerStates(), name) && !cmd.Flag("since").Changed && !files.Exists(registry.Home.AgentFile(name)) {
				return standIn(cmd, registry, args)
			}
			return report(cmd, args)
		}),
	}
	cmd.Flags().StringVar(&since, "since", "24h", "start this long ago, or at this `time`")
	return cmd
}

// The commands below are for our own programs to run.

func peerStates() []string {
	return []string{string(daemon.Running), string(daemon.Down), string(daemon.Frozen), string(daemon.NotStarted)}
}

func peerCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:       "peer STATE",
		Short:     "Tell you that the watchdog is away or back, and retry alerts meanwhile",
		Hidden:    true,
		ValidArgs: peerStates(),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      app.WithRegistry(standIn),
	}
}

func standIn(cmd *cobra.Command, registry *agent.Registry, args []string) error {
	if wait := watchdog.StandIn(cmd.Context(), registry, zerolog.New(cmd.ErrOrStderr()), daemon.State(args[0])); wait > 0 {
		fmt.Fprintln(cmd.OutOrStdout(), wait) // the scheduler runs it again then
	}
	return nil
}

func relayCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:    "relay NAME",
		Short:  "Send an agent's replies while no watchdog runs",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error { return watchdog.Relay(cmd.Context(), a) }),
	}
}

func maskCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:    "mask NAME",
		Short:  "Keep the values of an agent's env_file out of its revive log",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			return watchdog.Mask(a, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
}

func mcpCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:    "mcp NAME",
		Short:  "Be the server of `heartbeat mcp`",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			return mcp.Serve(cmd.Context(), a.Registry, a.Name, cmd.Root().Version)
		}),
	}
}
