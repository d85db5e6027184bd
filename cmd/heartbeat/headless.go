package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/hook/runner"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func attachCommand(app *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach [NAME] [-- COMMAND...]",
		Short: "Open the agent's conversation in this terminal",
		Long: `Open a headless agent's conversation in its own terminal program, or in a COMMAND
of yours, which gets its id in $HEARTBEAT_SESSION. Turns wait until you close it.

For any other agent, show the conversation if it runs in tmux or in the
background, as a revived one does.`,
		Example: "  heartbeat attach brian",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var argv []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, argv = args[:dash], args[dash:]
		}
		if len(args) > 1 {
			return fault.Usage("attach takes one name, and a command only after --")
		}
		return app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			return manage.Attach(cmd.Context(), a, argv, cmd.ErrOrStderr())
		})(cmd, args)
	}
	return cmd
}

func interruptCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "interrupt [NAME]",
		Short:   "Stop a headless agent's open turn",
		Long:    "Stop a headless agent's open turn, with all its processes. The conversation keeps what it has.",
		Example: "  heartbeat interrupt brian",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			switch stopped, err := manage.Interrupt(cmd.Context(), a.Folder); {
			case err != nil:
				return err
			case stopped:
				fmt.Fprintf(cmd.OutOrStdout(), "Stopped the turn of %s.\n", a.Name)
			case !a.Headless():
				return fault.Usage("%s is not headless, and only you interrupt its conversation", a.Name).Try("%s", a.HowToStop())
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "%s has no open turn.\n", a.Name)
			}
			return nil
		}),
	}
}

func turnCommand(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:    "turn NAME",
		Short:  "Run one turn of a headless agent",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) error {
			// Caught, not ignored, which the program would inherit: the sender may have gone.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := context.WithCancelCause(cmd.Context())
			defer stop(nil)
			signals := make(chan os.Signal, 1)
			signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			go func() {
				if <-signals == os.Interrupt {
					stop(runner.ErrInterrupted)
				}
				stop(nil)
			}()
			return runner.Run(ctx, a, cmd.InOrStdin(), cmd.OutOrStdout())
		}),
	}
}
