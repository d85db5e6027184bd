package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/status"
)

// Status returns the status command, which both programs have.
func (app *App) Status() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Say whether each agent is alive, and if not, why",
		Long: `Say whether each agent is alive, and if not, why and since when.
It works with both daemons dead, and exits 1 if anything needs attention.`,
		Example: "  " + app.Root.Name() + " status\n  " + app.Root.Name() + " status brian --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRoster(func(cmd *cobra.Command, roster *agent.Roster, args []string) error {
			report, err := status.Collect(cmd.Context(), roster, First(args))
			if err != nil {
				return err
			}
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			} else {
				report.WriteText(cmd.OutOrStdout())
			}
			if err == nil && !report.Healthy() {
				return ErrAttention
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
