package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/tick/client"
)

func tickCommand(app *cli.App) *cobra.Command {
	var (
		claim                  manage.Claim
		failed, retryAt, reply string
	)
	cmd := &cobra.Command{
		Use:   "tick [NAME]",
		Short: "Report a message from inside a program of your own",
		Long: `Report a message, on standard input, once your model has answered it or failed.

It exits 0 if the message was recorded as a tick, or as the receipt of a wake, a
test or a job. Otherwise it exits 1 and says why. Standard output is text for the agent.`,
		Example: `  heartbeat tick loop --pid $$ --reply reply.txt < message.txt
  heartbeat tick loop --failed rate-limit --retry-at 2026-12-25T15:45:00Z < message.txt`,
		Args: cobra.MaximumNArgs(1),
		RunE: app.WithAnyAgent(func(cmd *cobra.Command, a *agent.Agent) (err error) {
			outcome := client.Outcome{Failed: failed}
			if outcome.RetryAt, err = parseRetryAt(retryAt, failed); err != nil {
				return err
			}
			c, err := client.Open(string(a.Home), a.Name)
			if err != nil {
				return err
			}
			claim.Session = cmp.Or(claim.Session, manage.InheritedSession(a))
			if c.Session, err = claim.Identify(); err != nil {
				return err
			}
			var m client.Message
			if m.Text, err = readStart(cmd.InOrStdin(), 64<<10); err != nil { // the stamp is in the first line
				return err
			}
			outcome.Reply = readReply(reply, cmd.ErrOrStderr())
			say, err := c.Report(cmd.Context(), m, outcome)
			if say != "" {
				fmt.Fprintln(cmd.OutOrStdout(), say)
			}
			return err
		}),
	}
	claimFlags(cmd, &claim, "that got the message (default $HEARTBEAT_SESSION)")
	cmd.Flags().StringVar(&failed, "failed", "", "the turn failed, for this `reason`, such as rate-limit or auth")
	cmd.Flags().StringVar(&retryAt, "retry-at", "", "with --failed: send nothing before this `time`, in RFC 3339, when the limit lifts")
	cmd.Flags().StringVar(&reply, "reply", "", "the `file` that holds the model's reply")
	return cmd
}

// readReply only warns of a file that cannot be read, so that the message is counted
// all the same, and not sent again. The file may be a pipe.
func readReply(path string, notes io.Writer) string {
	if path == "" {
		return ""
	}
	f, err := os.Open(path)
	var reply string
	if err == nil {
		defer f.Close()
		reply, err = readStart(f, 2*(inbox.MaxText+2))
	}
	if err != nil {
		fmt.Fprintf(notes, "Warning: the reply is not kept: %s.\n", plain.Line(err.Error()))
	}
	return reply
}

func parseRetryAt(text, failed string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if failed == "" {
		return time.Time{}, fault.Usage("--retry-at is for a turn that failed").Try("add --failed rate-limit")
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, fault.Usage("--retry-at %q is not a time in RFC 3339", text).Try("write it with its zone, as in 2026-12-25T15:45:00Z")
	}
	if time.Until(at) > tick.LongestLimit {
		return at, fault.Usage("--retry-at %s is more than %s away", text, tick.Span(tick.LongestLimit)).Try("check the year, or leave it out")
	}
	return at, nil
}

// readStart keeps the first bytes of a text. It reads on for a while, so that the
// writer of a long one does not see a broken pipe.
func readStart(in io.Reader, head int) (string, error) {
	const most = 64 << 20
	text, err := io.ReadAll(io.LimitReader(in, int64(head)))
	if err == nil && len(text) == head {
		_, err = io.Copy(io.Discard, io.LimitReader(in, most))
	}
	return textfile.Decode(text), err
}
