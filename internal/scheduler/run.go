package scheduler

import (
	"context"
	"strings"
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
	d := deputy{registry: registry, log: log, state: daemon.Running}
	return daemon.Run(ctx, daemon.Config{
		Role: unit.Heartbeat, Registry: registry, Log: log,
		Step:  new(Scheduler).Step,
		Peer:  daemon.Kickstarting(unit.Watchdog, registry.Home, log, d.observe),
		Serve: daemon.ServeFolders(registry, nil),
	})
}

const (
	// reportLimit is long enough for a channel or two to time out.
	reportLimit = 2 * time.Minute
	// reportRetry is the pace for a report that could not be run.
	reportRetry = 30 * time.Second
)

// A deputy looks after the alerts while the watchdog is away. The scheduler links
// no notification code, so it runs `watchdog peer` whenever something is due.
type deputy struct {
	registry *agent.Registry
	log      zerolog.Logger

	state   daemon.State
	needed  bool      // some agent has depended on the watchdog since it went away
	due     time.Time // of the next report, or zero
	failure string    // the last that was logged
}

func (d *deputy) observe(ctx context.Context, state daemon.State) (again time.Duration) {
	if state != d.state {
		d.log.Warn().Msgf("the watchdog is %s", strings.ReplaceAll(string(state), "-", " "))
		d.state, d.needed, d.due = state, false, time.Now()
	}
	if state != daemon.Running && !d.needed && len(daemon.Dependants(unit.Watchdog, d.registry)) > 0 {
		d.needed, d.due = true, time.Now()
	}
	if !d.due.IsZero() && time.Until(d.due) <= 0 {
		d.report(ctx)
	}
	if d.due.IsZero() {
		return 0
	}
	return max(time.Until(d.due), time.Millisecond)
}

func (d *deputy) report(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, reportLimit)
	defer cancel()
	argv := []string{installed.Path(unit.Watchdog), "peer", string(d.state), "--home", string(d.registry.Home)}
	out, err := command.Command{Argv: argv}.Output(ctx)
	if err != nil {
		if d.due = time.Now().Add(reportRetry); err.Error() != d.failure {
			d.failure = err.Error()
			d.log.Error().Err(err).Msg("the human may not have heard; it will be tried again")
		}
		return
	}
	d.failure, d.due = "", time.Time{}
	if wait, err := time.ParseDuration(strings.TrimSpace(out)); err == nil && d.state != daemon.Running {
		d.due = time.Now().Add(wait)
	}
}
