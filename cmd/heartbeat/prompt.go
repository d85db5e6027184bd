package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

func promptCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prompt",
		Short: "List, show and restore versions of the prompt",
		Long: `Each saved change of the prompt file gets a short name and a new generation,
and is kept for good.`,
		Example: "  heartbeat prompt list brian\n  heartbeat prompt use brian amber-owl",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "list [NAME]",
		Short:   "List the versions, oldest first; * marks the one in use",
		Example: "  heartbeat prompt list brian",
		Args:    cobra.MaximumNArgs(1),
		RunE:    app.WithAgent(listPrompts),
	}, &cobra.Command{
		Use:     "show [NAME] [VERSION]",
		Short:   "Print a version, by default the one in use",
		Example: "  heartbeat prompt show brian amber-owl",
		Args:    cobra.MaximumNArgs(2),
		RunE:    withVersion(app, showPrompt),
	}, &cobra.Command{
		Use:     "use [NAME] VERSION",
		Short:   "Go back to a version, under a new generation",
		Long:    "Go back to a version, under a new generation, and write it to the prompt file.\nText in that file that has no version yet is given one first.",
		Example: "  heartbeat prompt use brian amber-owl",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    withVersion(app, usePrompt),
	})
	return cmd
}

// withVersion reads "[NAME] [VERSION]". One argument is the version unless it names an agent.
func withVersion(app *cli.App, run func(cmd *cobra.Command, a *agent.Agent, version string) error) cli.Run {
	return app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
		if _, err := os.Stat(registry.Home.AgentFile(cli.First(args))); err != nil && len(args) < 2 {
			args = append([]string{""}, args...)
		}
		return app.WithAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			return run(cmd, a, cli.First(args[1:]))
		})(cmd, args)
	})
}

func listPrompts(cmd *cobra.Command, a *agent.Agent) error {
	v := a.Refresh(cmd.Context())
	if v.Err != nil {
		return v.Err
	}
	versions, err := a.Prompts().List()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, version := range versions {
		mark := " "
		if version.Name == v.State.Lease.Prompt {
			mark = "*"
		}
		text, err := version.Text()
		if err != nil {
			text = err.Error()
		}
		first, _, _ := strings.Cut(text, "\n")
		fmt.Fprintf(table, "%s %s\t%s\t%.42s\n", mark, plain.Line(version.Name), version.Saved().Format("2006-01-02 15:04"), plain.Line(first))
	}
	return table.Flush()
}

func showPrompt(cmd *cobra.Command, a *agent.Agent, name string) error {
	v := a.Refresh(cmd.Context())
	if v.Err != nil && name == "" {
		return v.Err
	}
	version, err := a.Prompts().Find(cmp.Or(name, v.State.Lease.Prompt))
	if err != nil {
		return err
	}
	text, err := version.Text()
	if err != nil {
		return err
	}
	return cli.PrintText(cmd.OutOrStdout(), text)
}

func usePrompt(cmd *cobra.Command, a *agent.Agent, name string) error {
	if name == "" {
		return fault.Usage("use needs a version").Try("`heartbeat prompt list %s` shows them", a.Name)
	}
	state, err := manage.UsePrompt(cmd.Context(), a, name)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "%s now uses %s, as generation %d.\n", a.Name, state.Lease.Prompt, state.Lease.Generation)
	}
	return err
}
