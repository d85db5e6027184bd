package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/cli/messages"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// withOperand adapts the body of a command that takes "[NAME] OPERAND". The last good
// settings serve, since a typo in them must not cost a message.
func withOperand(app *cli.App, run func(cmd *cobra.Command, a *agent.Agent, operand string) error) cli.Run {
	return app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
		name, operand := cli.First(args[:len(args)-1]), args[len(args)-1]
		if name == "" {
			if names, _ := registry.Home.Names(); slices.Contains(names, operand) { // Calling reports the error
				return fault.Usage("%q is an agent, and something must follow it", operand).Try("write `%s`", cmd.UseLine())
			}
		}
		a, err := manage.Calling(registry, name)
		if errors.Is(err, manage.ErrUnnamed) {
			return fault.Usage("%w", err).Try("name one: `%s`", cmd.UseLine())
		} else if err != nil {
			return err
		}
		return run(cmd, a, operand)
	})
}

// A waiter holds the flags of a command that can wait for a reply.
type waiter struct {
	wait    bool
	timeout cli.Duration
}

func (w *waiter) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.wait, "wait", false, "print the reply, and exit 0 only if the model answered")
	cmd.Flags().Var(&w.timeout, "timeout", "with --wait: stop waiting after this long (default: when it expires)")
}

// check comes before anything is saved.
func (w *waiter) check(cmd *cobra.Command, a *agent.Agent) error {
	switch {
	case w.timeout.Duration > 0 && !w.wait:
		return fault.Usage("--timeout is how long to wait for the reply").Try("add --wait")
	case w.wait && manage.InOwnTurn(cmd.Context(), a):
		return fault.Usage("--wait would never end, because %s takes nothing until this turn of its own is over", a.Name).Try("leave out --wait")
	}
	return nil
}

// finish prints the reply if that was asked for, and otherwise the acknowledgement.
func (w *waiter) finish(cmd *cobra.Command, saved messages.Receipt, acknowledgement string) error {
	if !w.wait {
		fmt.Fprintln(cmd.OutOrStdout(), acknowledgement)
		saved.Dispatch(cmd.Context(), cmd.ErrOrStderr())
		return nil
	}
	reply, err := saved.Await(cmd.Context(), w.timeout.Duration, cmd.ErrOrStderr())
	if err != nil || reply == "" {
		return err
	}
	return cli.PrintText(cmd.OutOrStdout(), reply)
}

func sendCommand(app *cli.App) *cobra.Command {
	var (
		w       waiter
		at, key string
	)
	cmd := takesText(&cobra.Command{
		Use:   "send [NAME] TEXT",
		Short: "Send the agent a message, now or at a time",
		Long: `Save a message, and print its ID. It goes in by the beats' route as soon as the
conversation is free, and is on record until it is answered. It needs no daemon
unless it has to wait. With - as TEXT, it reads standard input.`,
		Example: `  heartbeat send brian "CI failed on main"
  heartbeat send brian "Check in for the flight" --at "tomorrow 9:00"
  git log -5 | heartbeat send brian - --wait`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 {
				return fault.New("the text must be one argument, so put it in quotes")
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		RunE: withOperand(app, func(cmd *cobra.Command, a *agent.Agent, text string) (err error) {
			m := inbox.Message{Message: tick.Message{ID: inbox.NewID(), Trigger: tick.BySend, Key: key}}
			if cmd.Flag("at").Changed {
				if m.At, err = messages.ParseAt("--at", at, a.LocalTime()); err != nil {
					return err
				}
			}
			if err := w.check(cmd, a); err != nil {
				return err
			}
			if m.Text, err = argumentText(cmd, []string{text}, inbox.MaxText); err != nil {
				return err
			}
			return cli.Interruptible(func(cmd *cobra.Command, _ []string) error {
				id, err := a.Accept(cmd.Context(), m)
				if err != nil {
					return err
				}
				saved := messages.Receipt{Agent: a, Job: id}
				if id != m.ID {
					fmt.Fprintf(cmd.ErrOrStderr(), "Nothing new is sent: that key stands for %s, which is %s.\n", id, saved.Fate())
				}
				return w.finish(cmd, saved, id)
			})(cmd, nil)
		}),
	})
	cmd.Flags().StringVar(&at, "at", "", "make it a reminder: send it after this long, or at this `time` in the agent's zone")
	cmd.Flags().StringVar(&key, "key", "", "your own `name` for it; one that was seen in the last day makes no second message")
	w.addFlags(cmd)
	return cmd
}

func inboxCommand(app *cli.App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inbox [NAME]",
		Short:   "List the messages and runs that wait, and say why",
		Example: "  heartbeat inbox\n  heartbeat inbox brian --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithAgents(func(cmd *cobra.Command, agents []*agent.Agent) error {
			list, err := messages.Collect(cmd.Context(), agents)
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), list)
			}
			return list.Write(cmd.OutOrStdout(), time.Now())
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func cancelCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel [NAME] ID",
		Short:   "Take back a message, or a job's run, that waits",
		Long:    "Take back a message, or the run of the job of that name, unless it has arrived.\nFor a message that was lost, it ends the warning.",
		Example: "  heartbeat cancel brian m-3fa29c71",
		Args:    cobra.RangeArgs(1, 2),
		RunE: withOperand(app, func(cmd *cobra.Command, a *agent.Agent, id string) error {
			switch r, err := a.Cancel(cmd.Context(), id); {
			case err != nil:
				return err
			case r.N == 0:
				fmt.Fprintf(cmd.OutOrStdout(), "Dismissed the warning about %s.\n", id)
			case r.Doubt:
				fmt.Fprintf(cmd.OutOrStdout(), "Cancelled %s, though an earlier try may have reached the agent.\n", r.Name())
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Cancelled %s.\n", r.Name())
			}
			return nil
		}),
	}
}

func tellCommand(app *cli.App) *cobra.Command {
	var name string
	cmd := takesText(&cobra.Command{
		Use:   "tell TEXT",
		Short: "Say something to the human, as the agent",
		Long: `Send a text to the agent's channels, whatever forward is set to. An agent can tell
20 things an hour. With - as TEXT, it reads standard input.`,
		Example: `  heartbeat tell "Your flight is cancelled"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			if names, _ := registry.Home.Names(); len(args) == 2 && slices.Contains(names, args[0]) { // Calling reports the error
				return fault.Usage("tell takes only a text").Try("name the agent with --agent %s", args[0])
			}
			a, err := manage.Calling(registry, name)
			if err != nil {
				return err
			}
			text, err := argumentText(cmd, args, inbox.MaxText)
			if err == nil {
				err = messages.Tell(cmd.Context(), a, text)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "On its way to the channels of %s.\n", a.Name)
			}
			return err
		}),
	})
	agentFlag(cmd.Flags(), &name)
	return cmd
}
