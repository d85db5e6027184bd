package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/hook"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

func tickCommand(app *cli.App) *cobra.Command {
	var (
		claim  manage.Claim
		failed string
	)
	cmd := &cobra.Command{
		Use:   "tick [NAME]",
		Short: "Report a message from inside a program of your own",
		Long: `Report a message, on standard input, once your model has answered it or failed.

It exits 0 if the message was recorded as a tick, or as the receipt of a wake or
a test. Otherwise it exits 1 and says why. Standard output is text for the agent.`,
		Example: `  heartbeat tick loop --pid $$ < message.txt
  heartbeat tick loop --failed rate-limit < message.txt`,
		Args: cobra.MaximumNArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) (err error) {
			report := hook.Report{Failed: failed}
			claim.Session = cmp.Or(claim.Session, manage.InheritedSession(a))
			if report.From, err = claim.Identify(); err != nil {
				return err
			}
			if report.Message, err = readMessage(cmd.InOrStdin()); err != nil {
				return err
			}
			say, err := hook.Accept(cmd.Context(), a, report)
			if say != "" {
				fmt.Fprintln(cmd.OutOrStdout(), say)
			}
			return err
		}),
	}
	claimFlags(cmd, &claim, "that got the message (default $HEARTBEAT_SESSION)")
	cmd.Flags().StringVar(&failed, "failed", "", "the turn failed, for this `reason`, such as rate-limit or auth")
	return cmd
}

// readMessage keeps the start of a message, which holds the stamp. It reads on
// for a while, so that the writer of a long one does not see a broken pipe.
func readMessage(in io.Reader) (string, error) {
	const head, most = 64 << 10, 64 << 20
	text, err := io.ReadAll(io.LimitReader(in, head))
	if err == nil && len(text) == head {
		_, err = io.Copy(io.Discard, io.LimitReader(in, most))
	}
	return textfile.Decode(text), err
}
