package scheduler

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
)

// Run is the scheduler daemon. It returns when ctx ends.
func Run(ctx context.Context, registry *agent.Registry, log zerolog.Logger) error {
	return daemon.Run(ctx, daemon.Config{
		Role: unit.Heartbeat, Registry: registry, Log: log, Step: new(Scheduler).Step,
		Peer: func(ctx context.Context, state daemon.State) bool {
			log.Warn().Msgf("the watchdog is %s", state)
			if len(daemon.Dependants(unit.Watchdog, registry)) == 0 {
				return state == daemon.Running
			}
			ctx, cancel := context.WithTimeout(ctx, reportLimit)
			defer cancel()
			// What a report fails to send stays in the outbox, so it is not made twice.
			report := command.Command{Argv: []string{installed.Path(unit.Watchdog), "report", string(state), "--home", string(registry.Home)}}
			if err := report.Run(ctx); err != nil {
				log.Error().Err(err).Msg("the human may not have heard")
			}
			return true
		},
	})
}

// reportLimit is long enough for a channel or two to time out.
const reportLimit = 2 * time.Minute
