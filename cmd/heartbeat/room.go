package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/room/search"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
)

// roomCommands holds what the commands below `room` share.
type roomCommands struct {
	app   *cli.App
	agent string
}

func roomCommand(app *cli.App) *cobra.Command {
	c := &roomCommands{app: app}
	cmd := &cobra.Command{
		Use:   "room",
		Short: "Keep notes that outlive the conversation",
		Long: `The room is a folder of plain Markdown: SELF for who the agent is, and LIVE for
what is going on. The hook gives the agent a briefing from it. Edit the files by
hand, or use the verbs below.`,
		Example: "  heartbeat room init\n  heartbeat room todo \"Rerun the import\"\n  heartbeat room brief",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	agentFlag(cmd.PersistentFlags(), &c.agent)
	cmd.AddCommand(
		c.initCommand(), c.briefCommand(), c.searchCommand(), c.doneCommand(), c.supersedeCommand(),
		c.projectsCommand(), c.focusCommand(), c.noticeCommand(), c.promoteCommand(),
	)
	for _, verb := range room.Verbs() {
		cmd.AddCommand(c.verb(verb))
	}
	return cmd
}

// withRoom adapts the body of a command about an agent that has a room.
func (c *roomCommands) withRoom(run func(*cobra.Command, *agent.Agent, []string) error) cli.Run {
	return c.app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
		a, err := manage.Calling(registry, c.agent)
		if err == nil {
			err = briefing.Require(a)
		}
		if err != nil {
			return err
		}
		return run(cmd, a, args)
	})
}

func (c *roomCommands) initCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "init [NAME]",
		Short: "Create the room, and turn it on",
		Long: `Create the room's files, and turn the room on for the agent. An existing folder
is adopted: only what is missing is added, and nothing is overwritten.`,
		Example: "  heartbeat room init\n  heartbeat room init brian --dir ~/notes",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: c.takeName,
		RunE: c.app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, _ []string) error {
			a, err := manage.Calling(registry, c.agent)
			if err != nil {
				return err
			}
			return manage.InitRoom(a, dir, cmd.OutOrStdout())
		}),
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the room's `folder` (default the one already set, else the agent's folder if it has SELF or LIVE, else \"room\" in it)")
	return cmd
}

// takeName lets a command's argument stand for --agent.
func (c *roomCommands) takeName(_ *cobra.Command, args []string) error {
	name := cmp.Or(cli.First(args), c.agent)
	if c.agent != "" && c.agent != name {
		return fault.Usage("both %q and --agent %q were given", name, c.agent).Try("name one agent")
	}
	c.agent = name
	return nil
}

func (c *roomCommands) briefCommand() *cobra.Command {
	var prompt string
	cmd := &cobra.Command{
		Use:     "brief [NAME]",
		Short:   "Print the briefing",
		Long:    "Print the briefing as the hook would give it now. This does not count as sending it.",
		Example: "  heartbeat room brief brian\n  heartbeat room brief --prompt \"When is the launch?\"",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: c.takeName,
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, _ []string) error {
			prompt, err := argumentText(cmd, []string{prompt}, inbox.MaxText)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), briefing.Current(cmd.Context(), a, prompt))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&prompt, "prompt", "", "the `text` that room_commands get, or - to read standard input")
	return cmd
}

func (c *roomCommands) searchCommand() *cobra.Command {
	var (
		top    int
		asJSON bool
	)
	cmd := takesText(&cobra.Command{
		Use:   "search QUERY",
		Short: "Find passages by their words",
		Long: `Search every note in the room, and in the harness's own memory. It matches words
and not meanings, and the best passages need not have them all.`,
		Example: `  heartbeat room search "when is the launch?"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			query, err := argumentText(cmd, args, inbox.MaxText)
			if err != nil {
				return err
			}
			debug.SetGCPercent(300) // each file is garbage once it is read, and little else is kept
			result, err := search.Run(cmd.Context(), briefing.Room(a), query, top, briefing.Memory(a)...)
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), result)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), result)
			return err
		}),
	})
	cmd.Flags().IntVar(&top, "top", search.DefaultTop, "show this `number` of passages at most")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *roomCommands) projectsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "projects [NAME]",
		Short:   "List the projects, the most urgent first",
		Example: "  heartbeat room projects",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: c.takeName,
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, _ []string) error {
			return manage.ListProjects(a, a.LocalTime(), cmd.OutOrStdout())
		}),
	}
}

func (c *roomCommands) focusCommand() *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use:   "focus PROJECT",
		Short: "Choose the project to work on",
		Long: `Put a project's last stop in the briefing. After an edit in another project's
folder, the agent is asked to record where it stopped.`,
		Example: "  heartbeat room focus billing\n  heartbeat room focus --clear",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			if none == (len(args) > 0) {
				return fault.Usage("focus takes either a project or --clear").Try("`heartbeat room projects` lists them, and marks the focus")
			} else if !none {
				return manage.Focus(a, args[0], cmd.OutOrStdout())
			}
			err := briefing.SetFocus(a, nil)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s has no focus.\n", a.Name)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&none, "clear", false, "have no focus")
	return cmd
}

func mcpCommand(app *cli.App) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the room to an agent, over the Model Context Protocol",
		Long: `Speak the Model Context Protocol on standard input and output. The tools are
search, brief, digest, context, note, done, tell and remind, all for one agent.`,
		Example: "  heartbeat mcp --agent brian",
		Args:    cobra.NoArgs,
		RunE: app.WithRegistry(func(_ *cobra.Command, registry *agent.Registry, _ []string) error {
			a, err := manage.Calling(registry, name)
			if err != nil {
				return err
			}
			// The server is in the other program, because linking it here would slow every hook.
			return manage.Become(exec.Command(installed.Path(unit.Watchdog), "mcp", a.Name, "--home", string(a.Home)))
		}),
	}
	agentFlag(cmd.Flags(), &name)
	return cmd
}
