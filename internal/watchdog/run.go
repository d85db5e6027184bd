package watchdog

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/ping"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/latch"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A Page serves the status over HTTP, for as long as the settings ask for it.
type Page interface {
	Configure(config.Machine)
	Run(context.Context)
}

// A Cluster is this machine's part among others, for as long as the settings ask for one.
type Cluster interface {
	Configure(config.Machine)
	// Note is shown each look at an agent, and whether the human has been told of a trouble
	// with it. It returns when it needs the next look, or zero.
	Note(a *agent.Agent, v agent.View, troubled bool) time.Time
	// Lost is told of an agent that cannot be opened.
	Lost(name string, err error)
	Run(context.Context, *alert.Outbox)
}

// A Digest writes the report on what an agent has done since a time.
type Digest func(a *agent.Agent, v agent.View, since time.Time) string

// Run is the watchdog daemon. It returns when ctx ends.
func Run(ctx context.Context, registry *agent.Registry, log zerolog.Logger, page Page, cluster Cluster, digest Digest) error {
	m := newMachine(registry, log)
	m.exits, m.digest = proc.NewExits(), digest
	defer m.exits.Close()
	m.pinger = ping.New(func(err error) { log.Warn().Err(notify.ExplainUnreachable(runtime.GOOS, err)).Msg("a ping failed") })
	defer m.pinger.Close()
	m.loadOutbox()

	var (
		w        = New(m)
		unusable = unusable{effects: m, since: map[string]time.Time{}}
		changed  = latch.New()
		reloaded = latch.New() // as changed, for a second reader
		doubted  = latch.New() // some settings may have gone bad, or be back
		tasks    sync.WaitGroup
	)
	defer tasks.Wait()
	replying := make(chan struct{})
	m.startReplies = sync.OnceFunc(func() {
		_ = m.replies.Load() // status names a file that cannot be used
		close(replying)
	})
	err := daemon.Run(ctx, daemon.Config{
		Role: unit.Watchdog, Registry: registry, Log: log,
		Pokes: m.exits.C(), Unhurried: true,
		Serve: daemon.ServeFolders(registry, m.serveTest),
		Step: func(ctx context.Context, a *agent.Agent, v agent.View) (daemon.Outcome, error) {
			unusable.clear(a.Name)
			if _, open := m.outbox.Open(a.Name, spool.AgentFile); open {
				doubted.Set()
			}
			outcome, err := w.Step(ctx, a, v)
			outcome.Next = clock.Soonest(outcome.Next, cluster.Note(a, v, len(m.Troubles(a.Name)) > 0))
			return outcome, err
		},
		Lost: func(name string, err error) {
			w.Forget(name)
			cluster.Lost(name, err)
			doubted.Set()
			unusable.note(name, registry.Home.AgentFile(name), err)
		},
		Peer: daemon.Kickstarting(unit.Heartbeat, registry.Home, log, func(_ context.Context, state daemon.State) time.Duration {
			return until(m.reportPeer(unit.Heartbeat, state))
		}),
		Reload: func() {
			m.reload()
			page.Configure(*m.settings.Load())
			cluster.Configure(*m.settings.Load())
			changed.Set()
			reloaded.Set()
		},
		Listed: func(error) { doubted.Set() }, // it follows each Reload
		Start: func(ctx context.Context) {
			tasks.Go(func() { m.outbox.Run(ctx, m.channels, m.delivered) })
			tasks.Go(func() {
				select {
				case <-replying:
					m.replies.Run(ctx, m.replyChannels, m.delivered)
				case <-ctx.Done():
				}
			})
			tasks.Go(func() { m.pingForMachine(ctx, changed) })
			tasks.Go(func() { m.auditSettings(ctx, doubted) })
			tasks.Go(func() { m.keepAwake(ctx, reloaded) })
			tasks.Go(func() { page.Run(ctx) })
			tasks.Go(func() { cluster.Run(ctx, m.outbox) })
		},
	})
	if errors.Is(err, daemon.ErrHomeGone) {
		m.farewell(ctx, w, err)
	}
	return err
}

// pingForMachine pings the machine's URL every minute, for as long as the
// daemons that are needed vouch for themselves. With no URL it sleeps.
func (m *machine) pingForMachine(ctx context.Context, changed <-chan struct{}) {
	var missed time.Time // since when the scheduler has been needed and away
	for ctx.Err() == nil {
		var again <-chan time.Time
		if url := m.settings.Load().Ping; url != "" {
			again = time.After(time.Minute)
			scheduler := daemon.Ask(ctx, m.registry.Home, unit.Heartbeat)
			ok := scheduler == daemon.Running || len(daemon.Dependants(unit.Heartbeat, m.registry)) == 0
			if ok {
				missed = time.Time{}
			} else if missed.IsZero() {
				missed = time.Now()
			}
			if !ok && time.Since(missed) < daemon.PeerGrace {
				again = time.After(time.Second) // it may be starting, as we are
			} else if daemon.Ask(ctx, m.registry.Home, unit.Watchdog) == daemon.Running {
				m.Ping(url, ok, "the watchdog is running, and the scheduler is "+string(scheduler))
			}
		}
		select {
		case <-again:
		case <-changed:
		case <-ctx.Done():
		}
	}
}
