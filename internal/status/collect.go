package status

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/heartbeat/heartbeat/internal/harness/pane"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// readers bounds how many agents are looked at together.
const readers = 16

// Collect reports on the named agent, or on all of them if name is "".
func Collect(ctx context.Context, registry *agent.Registry, name string) (Report, error) {
	r := Report{Format: Format, Warnings: []tick.Problem{}}
	warn := func(reason tick.Reason, errs ...error) {
		for _, err := range errs {
			if err != nil {
				r.Warnings = append(r.Warnings, tick.Problem{Reason: reason, Detail: fault.Sentence(err)})
			}
		}
	}
	names, err := pick(registry, name)
	if err != nil && !errors.Is(err, home.ErrUnlisted) {
		return Report{}, err
	}
	warn(tick.CannotRead, err)
	if name == "" {
		warn(Misnamed, registry.Home.Misnamed()...)
	}
	c := collector{registry: registry, desktop: sync.OnceValue(desktop.Available)}
	c.machine, err = notify.Machine(registry.Home)
	warn(tick.BadSettings, err)
	warn(LegacyText, c.machine.Warning)
	warn(AlertStuck, spool.Stuck(registry.Home.Alerts(), "", registry.Now().Wall))
	r.Warnings = append(r.Warnings, brokenServices(registry.Home)...)

	var wg sync.WaitGroup
	wg.Go(func() { r.Daemons.Heartbeat.State = daemon.Ask(ctx, registry.Home, unit.Heartbeat) })
	wg.Go(func() { r.Daemons.Watchdog.State = daemon.Ask(ctx, registry.Home, unit.Watchdog) })
	r.Agents = inParallel(names, func(name string) Agent { return c.agent(ctx, name) })
	var rivals []Agent
	if name != "" {
		rivals = c.rivals(&r.Agents[0])
	}
	warnOfOverlaps(r.Agents, rivals)
	wg.Wait()

	r.Daemons.Heartbeat.Needed = slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.needsHeartbeat })
	r.Daemons.Watchdog.Needed = slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.needsWatchdog })
	r.addCluster(registry.Home, c.machine.Cluster)
	if r.Daemons.Watchdog.State == daemon.Running {
		r.addPage(registry.Home)
		if cause := registry.Home.Awake().Fault; cause != "" {
			r.Warnings = append(r.Warnings, tick.Problem{Reason: MaySleep, Detail: cause})
		}
	}
	r.Time = Time{registry.Now().Wall}
	for _, p := range r.Problems() {
		p.Detail = installed.Spell(p.Detail)
	}
	return r, nil
}

func inParallel(names []string, read func(name string) Agent) []Agent {
	agents, next := make([]Agent, len(names)), make(chan int)
	var wg sync.WaitGroup
	for range min(readers, len(names)) {
		wg.Go(func() {
			for i := range next {
				agents[i] = read(names[i])
			}
		})
	}
	for i := range names {
		next <- i
	}
	close(next)
	wg.Wait()
	return agents
}

// pick returns the agents to report on, even if their folder cannot be read.
func pick(registry *agent.Registry, name string) ([]string, error) {
	if name == "" {
		return registry.Home.Names()
	}
	if err := config.CheckName(name); err != nil {
		return nil, fault.Usage("%w", err)
	}
	if err := registry.Home.Listable(); err != nil {
		return []string{name}, err
	}
	if _, err := registry.Open(name); errors.Is(err, agent.ErrNoAgent) {
		return nil, err
	}
	return []string{name}, nil
}

// brokenServices names the installed services whose program has been moved.
func brokenServices(h home.Dir) []tick.Problem {
	files, _ := unit.Installed() // doctor names the ones that cannot be read
	var found []tick.Problem
	for _, f := range files {
		if err := f.Check(); err != nil && f.Home == string(h) {
			found = append(found, tick.Problem{Reason: tick.NoProgram, Detail: fault.Sentence(err)})
		}
	}
	return found
}

type collector struct {
	registry *agent.Registry
	machine  config.Machine
	desktop  func() error
}

func (c collector) agent(ctx context.Context, name string) Agent {
	r := Agent{Name: name, Jobs: []Job{}, Strays: []Stray{}, Warnings: []tick.Problem{}}
	a, err := c.registry.Open(name)
	if err != nil {
		r.Verdict, r.Attention = tick.Unknown, true
		r.Problem = tick.Problem{Reason: tick.BadSettings, Detail: fault.Sentence(err)}
		return r
	}

	v := a.Observe(ctx)
	j, lease, ledger := v.Judgement, v.State.Lease, v.State.Ledger
	place := func(then tick.Instant) Time { return Time{v.Now.Place(then)} }

	r.Verdict, r.Problem = j.Verdict, j.Problem
	r.Harness, r.Schedule, r.Zone = a.Settings.Harness, a.Settings.Schedule.String(), a.Settings.Schedule.Location()
	r.Headless, r.Revived, r.place = a.Headless(), place(v.State.Turns.Revived), whereItRuns(a, v)
	r.Generation, r.Prompt, r.Shared = lease.Generation, lease.Prompt, a.Settings.Shared
	if r.Verdict == tick.Standby {
		r.Generation = max(r.Generation, v.State.Sharing.Grant.Record.Generation)
	}
	r.LastTick, r.LastAnswer = place(v.State.Tick.At), place(ledger.Answered)
	if r.StaleAt = (Time{j.Line}); v.Err == nil {
		r.NextBeat = Time{tick.NextBeat(v.State, a.Policy(), a.Facts(v))}
	}
	r.RetryAt = Time{v.State.RetryAt()}
	r.TokensToday, r.revives = tokensToday(a, v), a.Revives()
	if lease.Owned() {
		r.Owner = &Owner{lease.Owner.ID, lease.Owner.PID}
	}
	r.Strays, r.claims = strays(a, v), claims(a, lease)
	addIncident(&r, a, v)
	addWork(&r, a, v)
	r.Warnings = append(r.Warnings, slices.Concat(c.warnings(a, v), standbyWarnings(a, v))...)

	r.needsHeartbeat, r.needsWatchdog = daemon.Serves(unit.Heartbeat, a, lease), daemon.Serves(unit.Watchdog, a, lease)
	r.Attention = r.Down() || r.Alerted() || len(r.RecentStrays()) > 0 || has(r.Warnings, tick.BadSettings, NoFolder) ||
		r.Verdict != tick.Paused && r.Verdict != tick.Standby && has(r.Warnings, WorkTroubles()...)
	r.Strip = r.strip(a.Journal, v.Now.Wall)
	return r
}

// tokensToday returns the day's cost, or nil if it is unknown.
func tokensToday(a *agent.Agent, v agent.View) *tick.Tokens {
	spent := v.State.SpentToday(a.Policy(), v.Now.Instant)
	if !a.Metered() || v.Err != nil || spent.Untold > 0 && spent.Total() == 0 {
		return nil
	}
	return &spent.Tokens
}

// whereItRuns says where a conversation is that the user did not open in a terminal, or "".
func whereItRuns(a *agent.Agent, v agent.View) string {
	owner := v.State.Lease.Owner
	if a.Headless() {
		return "with no terminal, a turn at a time"
	}
	if v.State.Turns.Revived.IsZero() || v.Activity == tick.Absent {
		return ""
	}
	if h, ok := a.Harness.(harness.Backgrounder); ok && h.AttachCommand(owner) != nil {
		return "in the background"
	}
	if pane.Attach(owner.Address) != nil {
		return "in tmux"
	}
	return ""
}
