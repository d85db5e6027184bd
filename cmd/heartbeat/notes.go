package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/room"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
)

// These are the commands below `room` that write notes.

func (c *roomCommands) doneCommand() *cobra.Command {
	var receipt string
	cmd := &cobra.Command{
		Use:     "done ID",
		Short:   "Close a to-do, or something owed or awaited",
		Long:    "Tick an item off. It stays in its file. Something owed closes only with --receipt.",
		Example: "  heartbeat room done t-3fa29\n  heartbeat room done o-71c0e --receipt \"sent as ticket 412\"",
		Args:    cobra.ExactArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := briefing.Room(a).Close(cmd.Context(), args[0], receipt, a.LocalTime())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Closed:", room.Clip(plain.Line(text), 200))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&receipt, "receipt", "", "`proof` that it was delivered, such as a link or a commit")
	return cmd
}

func (c *roomCommands) verb(v room.Verb) *cobra.Command {
	return takesText(&cobra.Command{
		Use:     v.Name + " TEXT",
		Short:   v.Does,
		Long:    v.Does + ".\nWith - as TEXT, it reads standard input. Put -- before a text that starts with a dash.",
		Example: fmt.Sprintf("  heartbeat room %s %q", v.Name, v.Example),
		Args:    cobra.MinimumNArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := argumentText(cmd, args, room.MaxNote)
			if err != nil {
				return err
			}
			r := briefing.Room(a)
			id, err := r.Add(cmd.Context(), v.Page, text, a.LocalTime())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), cmp.Or(id, "Added to "+plain.Line(r.Path(v.Page))+"."))
			}
			return err
		}),
	})
}

func (c *roomCommands) supersedeCommand() *cobra.Command {
	return takesText(&cobra.Command{
		Use:   "supersede FILE:LINE TEXT",
		Short: "Say what has replaced an entry",
		Long: `Put a line above the entry that says what is true now. The old text stays, and is
never shown without that line. Search gives the file and the line's number.`,
		Example: `  heartbeat room supersede LIVE/remember.md:12 "The launch is on Friday"`,
		Args:    cobra.MinimumNArgs(2),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			colon := strings.LastIndexByte(args[0], ':')
			line, err := strconv.Atoi(args[0][colon+1:])
			if colon < 0 || err != nil {
				return fault.Usage("%.80q is not a file and one line", args[0]).Try("write it as in LIVE/remember.md:12")
			}
			text, err := argumentText(cmd, args[1:], room.MaxNote)
			if err != nil {
				return err
			}
			old, err := briefing.Room(a).Supersede(cmd.Context(), args[0][:colon], line, text, a.LocalTime(), briefing.Memory(a)...)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Marked as superseded:\n"+room.Clip(room.Quote(old), 500))
			}
			return err
		}),
	})
}

func (c *roomCommands) noticeCommand() *cobra.Command {
	var evidence string
	cmd := takesText(&cobra.Command{
		Use:   "notice TEXT --evidence E",
		Short: "Note a pattern with its evidence, and print its ID",
		Long:  "Note a pattern that may become a lesson. With the same TEXT, or its ID, it adds evidence.",
		Example: `  heartbeat room notice "Imports fail on Mondays" --evidence "run 412 timed out"
  heartbeat room notice i-3fa29 --evidence "so did run 440"`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := argumentText(cmd, args, room.MaxNote)
			if err != nil {
				return err
			}
			in, err := briefing.Room(a).Notice(cmd.Context(), text, evidence, manage.CurrentSession(cmd.Context(), a), a.LocalTime())
			if err != nil {
				return err
			}
			if fmt.Fprintln(cmd.OutOrStdout(), in.ID); in.Unripe(a.LocalTime()) == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), installed.Spell("`heartbeat room promote "+in.ID+"` can now make it a lesson."))
			}
			return nil
		}),
	})
	cmd.Flags().StringVar(&evidence, "evidence", "", "`what` you saw")
	return cmd
}

func (c *roomCommands) promoteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "promote ID",
		Short:   "Make a lesson of a pattern",
		Long:    "Make a lesson of a pattern. It needs evidence from two sessions, and must be from before today.",
		Example: "  heartbeat room promote i-3fa29",
		Args:    cobra.ExactArgs(1),
		RunE: c.withRoom(func(cmd *cobra.Command, a *agent.Agent, args []string) error {
			text, err := briefing.Room(a).Promote(cmd.Context(), args[0], a.LocalTime())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "It is a lesson now:", room.Clip(plain.Line(text), 200))
			}
			return err
		}),
	}
}
