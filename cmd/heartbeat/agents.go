package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

func addCommand(app *cli.App) *cobra.Command {
	var (
		add   manage.Addition
		every cli.Duration
	)
	cmd := &cobra.Command{
		Use:   "add NAME [-- COMMAND...]",
		Short: "Give a conversation a heartbeat",
		Long: `Write the agent's file and wire the harness's hooks.

It adopts the conversation that it is run from, else the only one open in the
folder, else the next to start there. With a COMMAND, any program can be the
agent: the command gets each message on standard input.

With --headless, or --harness acp and the COMMAND of any Agent Client Protocol
program, no conversation need be open: one is started, and run a turn at a time.

Run again, it wires the hooks afresh and changes only the settings that you name.`,
		Example: `  heartbeat add brian
  heartbeat add brian --every 15m --prompt HEARTBEAT.md
  heartbeat add brian --notify ntfy://ntfy.sh/my-topic --forward unless-quiet
  heartbeat add night --headless --env-file .env
  heartbeat add loop -- ./deliver.sh`,
		Args: cobra.MinimumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) > 1) {
				return fault.Usage("add takes one name, and a command only after --").Try("write `heartbeat add NAME -- COMMAND`")
			}
			add.Name, add.Command, add.Every = args[0], args[1:], every.String()
			add.Changes = changes(cmd, "cron", "hours", "notify", "forward", "report", "revive", "shared", "headless", "args", "mode", "env-file", "turn-limit", "daily-tokens")
			return manage.Add(cmd.Context(), registry, add, cmd.OutOrStdout())
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&add.Harness, "harness", "", "the `name` of the program that hosts the agent (default: the one in use)")
	flags.StringVar(&add.Dir, "dir", "", "the agent's working `folder` (default: this one)")
	flags.Var(&every, "every", "the cadence (default 30m)")
	flags.StringArray("cron", nil, "beat at the times of this cron `expression`, in place of --every; may be repeated")
	flags.String("hours", "", "beat only within these `windows`, such as 08:00-23:00")
	flags.StringArray("notify", nil, "send alerts and replies to this `URL`, or to \"desktop\"; may be repeated")
	flags.String("forward", "", "`which` replies reach you: never, unless-quiet or always (default never)")
	flags.String("report", "", "send you a report each day at this `time`, such as 07:00")
	flags.Bool("revive", false, "resume the agent after a crash")
	flags.Bool("shared", false, "give it one owner among the machines of the cluster that have it")
	flags.BoolVar(&add.Headless, "headless", false, "start the conversation, and run each of its turns with no terminal")
	flags.StringArray("args", nil, "one further `argument` for a headless agent's program; may be repeated")
	flags.String("mode", "", "the permission `mode` of a headless agent's turns")
	flags.String("env-file", "", "a private `file` of variables for headless turns and revives, such as the API key")
	flags.String("turn-limit", "", "the longest `time` for a turn; a headless one is then stopped")
	flags.String("daily-tokens", "", "the `number` of tokens that it may use in a day")
	flags.StringVar(&add.Prompt, "prompt", "", "the `file` with the text of a beat, from the agent's folder (default: built in)")
	flags.StringVar(&add.Timer, "timer", "", "`who` sends the beats: scheduler or agent (default scheduler)")
	claimFlags(cmd, &add.Claim, "to adopt")
	return cmd
}

func claimFlags(cmd *cobra.Command, claim *manage.Claim, purpose string) {
	cmd.Flags().StringVar(&claim.Session, "session", "", "the `id` of the conversation "+purpose)
	cmd.Flags().IntVar(&claim.PID, "pid", 0, "its process `id`, so that its end is seen at once")
}

func removeCommand(app *cli.App) *cobra.Command {
	var purge bool
	cmd := &cobra.Command{
		Use:     "remove [NAME]",
		Short:   "Take an agent's heartbeat away",
		Long:    "Delete the agent's file, and unwire exactly what add wired.\nIts prompts and history are kept unless you pass --purge.",
		Example: "  heartbeat remove brian",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			name, err := registry.Home.Pick(cli.First(args))
			if err != nil {
				return err
			}
			before, _ := tick.Store{Dir: registry.Home.State(name)}.Load() // without one, nothing waits
			a, openErr := registry.Open(name)
			if err := manage.Remove(cmd.Context(), registry, name, purge); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", name)
			if openErr == nil && a.Settings.Shared {
				fmt.Fprintln(cmd.OutOrStdout(), "It was shared, so it goes on wherever else it has been added.")
			}
			if n := len(before.Inbox.Runs); n > 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "Cancelled what was in its inbox: %d.\n", n)
			}
			if !purge {
				fmt.Fprintf(cmd.OutOrStdout(), "Its prompts and history are kept in %s.\n", registry.Home.State(name))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&purge, "purge", false, "delete its prompts and history too")
	return cmd
}
