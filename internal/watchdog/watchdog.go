// Package watchdog climbs the wake ladder for each agent, and tells the human
// what it cannot fix.
package watchdog

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Effects is how the watchdog reaches beyond an agent's own files and harness.
// No method waits for the outside to answer.
type Effects interface {
	// Alert tells the human, once for each id.
	Alert(id string, a alert.Alert)
	// Report is Alert for a trouble that is news, or the all-clear of one that was told.
	Report(a alert.Alert)
	// Troubles returns the alerts about an agent that no all-clear has followed.
	Troubles(agent string) []alert.Alert
	// Replies returns the outbox for replies. It is not called before there is one.
	Replies() *alert.Outbox
	// Digest returns the report on what an agent has done since a time.
	Digest(a *agent.Agent, v agent.View, since time.Time) string
	// Ping reports to a dead-man's switch, if url is set.
	Ping(url string, ok bool, body string)
	// Await has the agent stepped when a process ends.
	Await(agent string, process tick.Session)
	// Revive starts the agent again, and returns the process that it started.
	Revive(a *agent.Agent, lease tick.Lease) (tick.Session, error)
}

// A Watchdog remembers each agent between steps.
type Watchdog struct {
	effects Effects

	mu      sync.Mutex
	agents  map[string]*memory
	started tick.Instant // the first step
}

// memory is the truth about an incident while we run, so that the ladder
// climbs on even when the disk is full.
type memory struct {
	incident.Record
	pings pings
	// channels are the agent's own, for when its files can no longer be read.
	channels alert.Channels
	// The trouble at the last step, since when it has lasted, and since when its verdict has.
	trouble                    wake.Trouble
	troubleSince, verdictSince tick.Instant
	reviveError                error
	work                       workMemory
}

// New returns a watchdog that has seen no agent yet.
func New(effects Effects) *Watchdog {
	return &Watchdog{effects: effects, agents: map[string]*memory{}}
}

// Forget drops an agent that was removed.
func (w *Watchdog) Forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.agents, name)
	w.effects.Await(name, tick.Session{})
}

func (w *Watchdog) recall(a *agent.Agent, v agent.View) *memory {
	w.mu.Lock()
	m := w.agents[a.Name]
	w.started = cmp.Or(w.started, v.Now.Instant)
	w.mu.Unlock()
	if m != nil {
		return m
	}
	// If the record is lost, the worst that follows is one more alert.
	saved, _ := incident.Load(a.Folder)
	m = &memory{Record: saved}
	for _, last := range w.effects.Troubles(a.Name) {
		if last.Subject == spool.Health && saved.LastTold().At.IsZero() && len(saved.Unqueued) == 0 {
			// The record is an older copy, or was deleted. The all-clear is owed all the same.
			at := v.Now.Add(min(last.Time.Sub(v.Now.Wall), 0))
			m.Told = wake.Told{Trouble: wake.TroubleOf(tick.Verdict(last.Verdict), last.Reason), At: at, Changes: 1}
		}
	}
	if !saved.Incident.IsOpen() {
		m.pings = pings{proof: v.State.Tick.At, at: v.State.Tick.At}
	} else {
		m.pings.proof = saved.Incident.Opened
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.agents[a.Name] = m
	return m
}

// hostStartUp is what an agent program may need to start, however short the cadence.
const hostStartUp = 15 * time.Second

// Step does what is due for an agent.
func (w *Watchdog) Step(ctx context.Context, a *agent.Agent, v agent.View) (daemon.Outcome, error) {
	e := escalation{Effects: w.effects, agent: a, view: v, memory: w.recall(a, v)}
	e.started, e.unsaved = w.started, len(e.Unqueued) > 0 // recall has set the first for good
	e.channels = alert.Channels{Notify: a.Settings.Notify, OnAlert: a.Settings.OnAlert, Dir: a.Settings.Dir, Timeout: a.Settings.Timeout}
	ladder := wake.Ladder{Policy: a.Policy(), MayRevive: a.Revives() && v.State.Sharing.Holds(v.Now.Instant)}
	if a.Hosted() {
		ladder.StartUp = hostStartUp
	}
	for ctx.Err() == nil {
		switch step := ladder.Next(e.Record.Record, e.situation()); step.Action {
		case wake.Rest:
			e.rest(ctx)
			next := clock.Soonest(step.Until, e.ping(), e.nextRead(), e.reportWork(ctx))
			return daemon.Outcome{Next: next}, e.err
		case wake.Wake:
			return e.wake(ctx), e.err
		default:
			e.take(ctx, step.Action)
		}
	}
	return daemon.Outcome{}, nil
}
