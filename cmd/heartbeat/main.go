// Heartbeat keeps a long-running AI agent's conversation awake, with beats that
// count only when they arrive.
package main

import (
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/scheduler"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
)

func main() {
	args := os.Args[1:]
	if status, ok := runAsHook(args); ok {
		os.Exit(status)
	}
	os.Exit(newApp().Main(args))
}

func newApp() *cli.App {
	app := cli.New(&cobra.Command{
		Use:   "heartbeat",
		Short: "Keep a long-running AI agent's conversation awake",
		Long: `Keep a long-running AI agent's conversation awake.

heartbeat sends beats into the conversation, and records the ones that really
arrive. Its partner, watchdog, checks that they do, and acts when they do not.`,
		Example: `  heartbeat add brian       # in the agent's folder
  watchdog install          # run both daemons as services
  watchdog test-wake brian`,
	})
	run := app.Daemon(&cobra.Command{
		Use:     "run",
		Short:   "Run the scheduler in the foreground",
		Long:    "Run the scheduler, which sends the beats. One runs for each home folder.\nIt follows the agents' files as they are added, edited and removed.",
		Example: "  heartbeat run",
	}, scheduler.Run)
	app.Group("Start here", addCommand(app), statusCommand(app), sendCommand(app), pauseCommand(app), resumeCommand(app))
	app.Group("Jobs and notes", jobCommand(app), inboxCommand(app), cancelCommand(app), roomCommand(app))
	app.Group("Manage an agent",
		nowCommand(app), promptCommand(app), armCommand(app), attachCommand(app), interruptCommand(app), removeCommand(app))
	app.Group("For agents and their programs", tellCommand(app), tickCommand(app), mcpCommand(app), hookCommand(), doorbellCommand())
	app.Group("This program", run, turnCommand(app))
	return app
}

// statusCommand hands --all over to the other program, because linking etcd's client here would slow every hook.
func statusCommand(app *cli.App) *cobra.Command {
	cmd := app.Status(nil)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if all, _ := cmd.Flags().GetBool("all"); all {
			return manage.Become(exec.Command(installed.Path(unit.Watchdog), os.Args[1:]...))
		}
		return nil
	}
	return cmd
}
