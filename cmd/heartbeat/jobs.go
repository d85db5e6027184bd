package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/cli/messages"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

func jobCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "Give the agent prompts with triggers of their own",
		Long: `A job is a named prompt that goes into the agent's one conversation, on a
schedule or when files change. Jobs stand in the agent's file, which these
commands edit in place.`,
		Example: "  heartbeat job add brian triage --cron \"0 6 * * *\" --prompt TRIAGE.md\n  heartbeat job list brian",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(addJobCommand(app), runJobCommand(app), &cobra.Command{
		Use:     "list [NAME]",
		Short:   "List the jobs, with their last and next runs",
		Example: "  heartbeat job list brian",
		Args:    cobra.MaximumNArgs(1),
		RunE:    app.WithAgents(listJobs),
	}, &cobra.Command{
		Use:     "remove [NAME] JOB",
		Short:   "Remove a job, and cancel its run that waits",
		Example: "  heartbeat job remove brian triage",
		Args:    cobra.RangeArgs(1, 2),
		RunE: withOperand(app, func(cmd *cobra.Command, a *agent.Agent, name string) error {
			err := manage.RemoveJob(cmd.Context(), a, name)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Removed the job %s from %s.\n", plain.Line(name), a.Name)
			}
			return err
		}),
	})
	return cmd
}

func addJobCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [NAME] JOB [-- GATE...]",
		Short: "Add a job, or change one",
		Long: `Add a job. It needs one of --cron, --every and --watch, and one of --prompt and
--text. Paths are from the agent's folder. A GATE is a command that is run first:
if it exits 1, the run is dropped.

Run again, it changes only the settings that you name. "" removes one.`,
		Example: `  heartbeat job add brian triage --cron "0 6 * * *" --prompt TRIAGE.md
  heartbeat job add brian mail --watch inbox/ --text "File the new mail"
  heartbeat job add brian ci --every 10m --text "Fix the build" -- ./is-red.sh`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		edits := changes(cmd, "cron", "every", "watch", "prompt", "text", "hours", "expires", "forward", "turn-limit", "daily-tokens", "fresh", "model")
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
			args, edits = args[:dash], append(edits, config.Change{Key: "gate", Value: args[dash:]})
		}
		if len(args) < 1 || len(args) > 2 {
			return fault.Usage("job add takes an agent and a job, and a gate only after --").Try("put a schedule or a text in quotes")
		}
		return withOperand(app, func(cmd *cobra.Command, a *agent.Agent, name string) error { return addJob(cmd, a, name, edits) })(cmd, args)
	}
	flags := cmd.Flags()
	flags.StringArray("cron", nil, "run at the times of this cron `expression`; may be repeated")
	flags.String("every", "", "run once in this much `time`")
	flags.StringArray("watch", nil, "run when this `path`, or anything below it, changes; may be repeated")
	flags.String("prompt", "", "the `file` that says what to do")
	flags.String("text", "", "`what` to do, in place of a file")
	flags.String("hours", "", "run only within these `windows`, such as 08:00-18:00")
	flags.String("expires", "", "count a run as missed after this much `time` (default: at the next run)")
	flags.String("forward", "", "`which` replies reach you: never, unless-quiet or always (default: the agent's)")
	flags.String("turn-limit", "", "the longest `time` for a run; a headless one is then stopped")
	flags.String("daily-tokens", "", "hold runs back once they have used this `number` of tokens in a day")
	flags.Bool("fresh", false, "for a headless agent: give each run a new conversation, which is thrown away")
	flags.String("model", "", "the `name` of the model for those conversations")
	return cmd
}

func addJob(cmd *cobra.Command, a *agent.Agent, name string, edits []config.Change) error {
	a, isNew, err := manage.AddJob(cmd.Context(), a, name, edits)
	if err != nil {
		return err
	}
	out, v := cmd.OutOrStdout(), a.Observe(cmd.Context())
	jobs, warnings := status.Jobs(a, v)
	for _, j := range jobs {
		if !strings.EqualFold(j.Name, name) {
			continue
		}
		verb := "Updated"
		if isNew {
			verb = "Added"
		}
		fmt.Fprintf(out, "%s the job %s of %s: %s.\n", verb, j.Name, a.Name, plain.Line(j.Trigger))
		if !j.Next.IsZero() {
			fmt.Fprintf(out, "It runs next %s, on %s.\n", status.Relative(j.Next, v.Now.Wall), j.Next.In(a.LocalTime().Location()).Format("Mon 2 Jan at 15:04 MST"))
		}
	}
	if a.Settings.Shared {
		fmt.Fprintln(out, "The agent is shared, so add the job on its other machines too.")
	}
	job, _ := a.Job(name) // it has just been added
	for _, path := range job.Watch {
		if !files.Exists(path) && !strings.ContainsAny(path, "*?[") {
			fmt.Fprintf(out, "There is no %s yet.\n", plain.Line(path))
		}
	}
	printWarnings(cmd, warnings)
	if state := daemon.AskInbox(cmd.Context(), a.Home, unit.Heartbeat); state != daemon.Running {
		fmt.Fprintln(out, messages.Unserved(state, "jobs run"))
	}
	return nil
}

func printWarnings(cmd *cobra.Command, warnings []tick.Problem) {
	for _, w := range warnings {
		fmt.Fprintf(cmd.OutOrStdout(), "warning (%s): %s\n", w.Reason, plain.Line(installed.Spell(w.Detail)))
	}
}

func listJobs(cmd *cobra.Command, agents []*agent.Agent) error {
	var (
		rows     []string
		warnings []tick.Problem
	)
	for _, a := range agents {
		v := a.Observe(cmd.Context())
		jobs, wrong := status.Jobs(a, v)
		if a.Fault != nil { // what is wrong with its last good jobs may have been mended since
			wrong = []tick.Problem{{Reason: tick.BadSettings, Detail: fault.Sentence(a.Fault) + "; the jobs of the last good settings are in use"}}
		}
		warnings = append(warnings, wrong...)
		for _, j := range jobs {
			last, next := "-", "-"
			if j.Last != nil {
				last = fmt.Sprintf("%s %s", j.Last.Outcome, status.Relative(j.Last.Time, v.Now.Wall))
			}
			if !j.Next.IsZero() {
				next = status.Relative(j.Next, v.Now.Wall)
			}
			rows = append(rows, strings.Join([]string{a.Name, j.Name, cmp.Or(plain.Line(j.Trigger), "-"), last, next}, "\t"))
		}
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	if rows == nil {
		fmt.Fprintln(table, installed.Spell("There are no jobs. `heartbeat job add` adds one."))
	} else {
		fmt.Fprintf(table, "AGENT\tJOB\tTRIGGER\tLAST\tNEXT\n%s\n", strings.Join(rows, "\n"))
	}
	err := table.Flush()
	printWarnings(cmd, warnings)
	return err
}

func runJobCommand(app *cli.App) *cobra.Command {
	var w waiter
	cmd := &cobra.Command{
		Use:     "run [NAME] JOB",
		Short:   "Run a job now",
		Long:    "Run a job now, whatever its hours, its gate and the caps say. Its schedule stays as it is.",
		Example: "  heartbeat job run brian triage --wait",
		Args:    cobra.RangeArgs(1, 2),
		RunE: cli.Interruptible(withOperand(app, func(cmd *cobra.Command, a *agent.Agent, name string) error {
			job, err := a.Job(name)
			if err = cmp.Or(a.Fault, err, w.check(cmd, a)); err != nil {
				return err
			}
			r, err := a.RunJob(cmd.Context(), job)
			if err != nil {
				return err
			}
			return w.finish(cmd, messages.Receipt{Agent: a, Job: r.Job, N: r.N}, fmt.Sprintf("Queued %s for %s, as run %d.", r.Name(), a.Name, r.N))
		})),
	}
	w.addFlags(cmd)
	return cmd
}
