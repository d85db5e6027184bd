package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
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
		c.initCommand(), c.briefCommand(), c.doneCommand(),
		c.verb("now", room.Now, "Say what is happening now", "Halfway through the import; batch 7 is next"),
		c.verb("diary", room.Diary, "Add a dated entry to the diary", "Finished the import. Two rows were bad."),
		c.verb("todo", room.Todo, "Add a to-do, and print its ID", "Rerun the import"),
		c.verb("remember", room.Facts, "Add a fact not to forget", "Staging is wiped on Mondays"),
		c.verb("owe", room.Owed, "Note what someone waits for, and print its ID", "Support: the list of bad rows, by Friday"),
		c.verb("await", room.Awaited, "Note what you wait for from your human, and print its ID", "May the old table be dropped?"),
		c.verb("lesson", room.Lessons, "Add a lesson", "Count the rows before and after"),
		c.verb("scar", room.Scars, "Note a mistake that must not be repeated", "Ran the import twice, and doubled the rows"),
		c.verb("win", room.Wins, "Note what went well", "A dry run caught the bad dates"),
		c.verb("baton", room.Baton, "Write a letter to your next self, given back after a compaction", "Batches 1 to 6 are in. Do not send them again."),
	)
	return cmd
}

// withRoom adapts the body of a command about an agent that has a room.
func (c *roomCommands) withRoom(run func(*cobra.Command, *agent.Agent, []string) error) cli.Run {
	return c.app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
		a, err := manage.Calling(registry, c.agent)
		switch {
		case err != nil:
			return err
		case a.Settings.Room != "": // the last good settings serve: a typo must not cost a note
			return run(cmd, a, args)
		case a.Fault != nil:
			return a.Fault
		}
		return fault.Usage("%s has no room", a.Name).Try("`heartbeat room init %s` creates one", a.Name)
	})
}

func localTime(a *agent.Agent) time.Time { return a.Now().Wall.In(a.Settings.Schedule.Location()) }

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
	return &cobra.Command{
		Use:     "brief [NAME]",
		Short:   "Print the briefing",
		Long:    "Print the briefing as the hook would give it now. This does not count as sending it.",
		Example: "  heartbeat room brief brian",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: c.takeName,
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), briefing.Current(cmd.Context(), a))
			return err
		}),
	}
}

func (c *roomCommands) doneCommand() *cobra.Command {
	var receipt string
	cmd := &cobra.Command{
		Use:     "done ID",
		Short:   "Close a to-do, or something owed or awaited",
		Long:    "Tick an item off. It stays in its file. Something owed closes only with --receipt.",
		Example: "  heartbeat room done t-3fa29\n  heartbeat room done o-71c0e --receipt \"sent as ticket 412\"",
		Args:    cobra.ExactArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := room.Room(a.Settings.Room).Close(cmd.Context(), args[0], receipt, localTime(a))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Closed:", room.Clip(plain.Line(text), 200))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&receipt, "receipt", "", "`proof` that it was delivered, such as a link or a commit")
	return cmd
}

func (c *roomCommands) verb(name string, page room.Page, short, example string) *cobra.Command {
	return takesText(&cobra.Command{
		Use:     name + " TEXT",
		Short:   short,
		Long:    short + ".\nWith - as TEXT, it reads standard input. Put -- before a text that starts with a dash.",
		Example: fmt.Sprintf("  heartbeat room %s %q", name, example),
		Args:    cobra.MinimumNArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := argumentText(cmd, args, room.MaxNote)
			if err != nil {
				return err
			}
			r := room.Room(a.Settings.Room)
			id, err := r.Add(cmd.Context(), page, text, localTime(a))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), cmp.Or(id, "Added to "+plain.Line(r.Path(page))+"."))
			}
			return err
		}),
	})
}
