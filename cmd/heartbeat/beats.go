package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/scheduler"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

func nowCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "now [NAME]",
		Short:   "Send one beat at once",
		Long:    "Send one beat at once. It needs no daemon, and does not wait for the beat to arrive.\nA beat carries no text of yours: for that, use `heartbeat send`.",
		Example: "  heartbeat now brian",
		Args:    cobra.MaximumNArgs(1),
		RunE: cli.Interruptible(app.WithAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			if err := delivery.WarnOfWait(a, cmd.ErrOrStderr()); err != nil {
				return err
			}
			stamp, err := scheduler.Now(cmd.Context(), a)
			if err != nil {
				return fmt.Errorf("the beat was not sent: %w", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Sent beat %d of generation %d to %s.\n", stamp.N, stamp.Generation, a.Name)
			if isPiped() {
				fmt.Fprintln(cmd.ErrOrStderr(), installed.Spell("A beat does not carry standard input. To send a text, pipe it to `heartbeat send "+a.Name+" -`."))
			}
			return nil
		})),
	}
}

func pauseCommand(app *cli.App) *cobra.Command {
	var span cli.Duration
	cmd := &cobra.Command{
		Use:     "pause [NAME]",
		Short:   "Stop beats, jobs, wakes and alerts for an agent",
		Long:    "Stop beats, jobs, wakes and alerts for an agent. It takes effect at once, lasts\nacross restarts, and needs no daemon.",
		Example: "  heartbeat pause brian\n  heartbeat pause brian --for 2h",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			if err := manage.Pause(cmd.Context(), a, span.Duration); err != nil {
				return err
			}
			until := "until you resume it"
			if span.Duration > 0 {
				until = "for " + tick.Span(span.Duration)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Paused %s %s.\n", a.Name, until)
			warnOfPause(cmd, a)
			return nil
		}),
	}
	cmd.Flags().Var(&span, "for", "resume by itself after this long")
	return cmd
}

func warnOfPause(cmd *cobra.Command, a *agent.Agent) {
	if caveat := manage.PauseCaveat(cmd.Context(), a); caveat != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", plain.Line(caveat))
	}
}

func resumeCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "resume [NAME]",
		Short:   "End a pause",
		Long:    "End a pause. The count towards the deadline starts afresh, and a beat follows.",
		Example: "  heartbeat resume brian",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			switch state, paused, err := manage.Resume(cmd.Context(), a); {
			case err != nil:
				return err
			case state.Lease.Quit:
				fmt.Fprintf(cmd.OutOrStdout(), "%s stays paused until its conversation, which was quit, is resumed.\n", a.Name)
			case paused:
				fmt.Fprintf(cmd.OutOrStdout(), "Resumed %s.\n", a.Name)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "%s was not paused.\n", a.Name)
			}
			warnOfPause(cmd, a)
			return nil
		}),
	}
}

func armCommand(app *cli.App) *cobra.Command {
	var (
		claim       manage.Claim
		renew, here bool
	)
	cmd := &cobra.Command{
		Use:   "arm [NAME]",
		Short: "Start a new generation",
		Long: `Start a new generation. Beats of older ones stop counting. It also repairs a
damaged state, and never reuses a number.

Only --session changes the owner. Without it, a call from inside another
conversation is refused. With timer = "agent", standard output is the text for
the agent's timer.`,
		Example: "  heartbeat arm brian\n  heartbeat arm brian --session de5b56e9",
		Args:    cobra.MaximumNArgs(1),
		RunE: cli.Interruptible(app.WithAgent(func(cmd *cobra.Command, a *agent.Agent) (err error) {
			var state tick.State
			switch {
			case renew:
				state, err = manage.Renew(cmd.Context(), a)
			case here:
				state, err = manage.MoveHere(cmd.Context(), a, claim, cmd.ErrOrStderr())
			default:
				state, err = manage.Arm(cmd.Context(), a, claim)
			}
			if err != nil {
				return err
			}
			if j, _ := state.Unheld(a.Now().Instant); j.Verdict == tick.Standby {
				defer fmt.Fprintf(cmd.ErrOrStderr(), "This machine is a standby: %s.\n", plain.Line(installed.Spell(j.Detail)))
			}
			lease := state.Lease
			summary := fmt.Sprintf("Armed %s: generation %d, prompt %s", a.Name, lease.Generation, lease.Prompt)
			if lease.Owned() {
				summary += ", session " + plain.Line(lease.Owner.String())
			}
			if !a.OwnTimer() {
				fmt.Fprintf(cmd.OutOrStdout(), "%s.\n", summary)
				return nil
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s.\n%s\n\n", summary, a.TimerHow())
			fmt.Fprintln(cmd.OutOrStdout(), a.TimerText(&state))
			return nil
		})),
	}
	claimFlags(cmd, &claim, "that is to own the heartbeat")
	cmd.Flags().BoolVar(&renew, "new", false, "have a headless agent's next turn start a new conversation")
	cmd.Flags().BoolVar(&here, "here", false, "move a shared agent to this machine, and wait until it has come")
	cmd.MarkFlagsMutuallyExclusive("new", "session")
	cmd.MarkFlagsMutuallyExclusive("new", "here")
	return cmd
}
