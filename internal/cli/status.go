package cli

import (
	"context"
	"encoding/json"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A Survey adds the machines of a home folder's cluster to a report.
type Survey func(context.Context, home.Dir, *status.Report)

// Status returns the status command, which both programs have. The one with no survey
// must hand --all over to the other.
func (app *App) Status(survey Survey) *cobra.Command {
	var asJSON, watch, all bool
	program := "  " + app.Root.Name()
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Say whether each agent is alive, and if not, why",
		Long: `Say whether each agent is alive, and if not, why and since when. With a name, add
the owner, the strays, the open incident and the next step.

It works with both daemons dead, and exits 1 if anything needs attention.`,
		Example: program + " status\n" + program + " status --watch\n" + program + " status brian --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: app.WithRegistry(func(cmd *cobra.Command, registry *agent.Registry, args []string) error {
			debug.SetGCPercent(400) // reading many agents makes much garbage and keeps little
			q := statusQuery{registry: registry, name: First(args), asJSON: asJSON, screen: newScreen(cmd.OutOrStdout())}
			if all && q.name != "" {
				return fault.Usage("--all shows every agent of every machine").Try("leave out the name, or --all")
			} else if all {
				q.survey = survey
			}
			if watch {
				return Interruptible(q.watch)(cmd, args)
			}
			text, healthy, err := q.render(cmd.Context())
			if err != nil {
				return err
			}
			if _, err = io.WriteString(q.screen, text); err == nil && !healthy {
				return ErrAttention
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&all, "all", false, "add the other machines of the cluster")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "update in place until interrupted")
	return cmd
}

type statusQuery struct {
	registry *agent.Registry
	name     string // "" for all agents
	asJSON   bool
	survey   Survey // nil for this machine alone
	screen   screen
}

func (q statusQuery) render(ctx context.Context) (text string, healthy bool, err error) {
	report, err := status.Collect(ctx, q.registry, q.name)
	if err == nil && q.survey != nil {
		q.survey(ctx, q.registry.Home, &report)
	}
	switch {
	case err != nil:
	case q.asJSON:
		var data []byte
		data, err = json.Marshal(report)
		text = escapeControls(string(data)) + "\n"
	case q.name != "":
		text = report.Detail(q.screen.style())
	default:
		text = report.Table(q.screen.style())
	}
	return text, report.Healthy(), err
}

// watchInterval is the wait between two reports.
const watchInterval = time.Second

// watch redraws a terminal in place. Anything else gets one report after another.
func (q statusQuery) watch(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	inPlace := q.screen.terminal != nil && !q.asJSON
	if inPlace {
		defer q.screen.useAlternate()()
	}
	for {
		text, _, err := q.render(ctx)
		switch {
		case ctx.Err() != nil: // a report that was interrupted may be wrong
			return nil
		case err != nil:
			return err
		case inPlace:
			text = q.screen.frame(text)
		case !q.asJSON:
			text += "\n"
		}
		if _, err := io.WriteString(q.screen, text); err != nil {
			return err
		}
		if !clock.Sleep(ctx, watchInterval) {
			return nil
		}
	}
}
