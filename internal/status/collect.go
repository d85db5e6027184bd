package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/alert/desktop"
	"github.com/heartbeat/heartbeat/internal/alert/spool"
	"github.com/heartbeat/heartbeat/internal/config"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/fault"
	"github.com/heartbeat/heartbeat/internal/home"
	"github.com/heartbeat/heartbeat/internal/installed"
	"github.com/heartbeat/heartbeat/internal/prompt"
	"github.com/heartbeat/heartbeat/internal/scheduler"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings that only status gives.
const (
	NoChannel     tick.Reason = "no-alert-channel"
	AlertStuck    tick.Reason = "alert-stuck"
	PromptProblem tick.Reason = "prompt-unreadable"
	NoPage        tick.Reason = "cannot-listen"
)

// readers bounds how many agents are looked at together.
const readers = 16

// Collect reports on the named agent, or on all of them if name is "".
func Collect(ctx context.Context, roster *agent.Roster, name string) (Report, error) {
	names, err := pick(roster, name)
	if err != nil {
		return Report{}, err
	}
	r := Report{Format: Format, Agents: make([]Agent, len(names)), Warnings: []tick.Problem{}}
	c := collector{roster: roster, desktop: sync.OnceValue(desktop.Available)}
	if c.machine, err = roster.Home.Machine(); err != nil {
		r.Warnings = append(r.Warnings, tick.Problem{Reason: tick.BadSettings, Detail: fault.Sentence(err)})
	}
	if err := spool.Stuck(roster.Home.Alerts(), "", roster.Now().Wall); err != nil {
		r.Warnings = append(r.Warnings, tick.Problem{Reason: AlertStuck, Detail: fault.Sentence(err)})
	}
	r.Warnings = append(r.Warnings, brokenServices(roster.Home)...)

	var wg sync.WaitGroup
	wg.Go(func() { r.Daemons.Heartbeat.State = daemon.Ask(ctx, roster.Home, daemon.Heartbeat) })
	wg.Go(func() { r.Daemons.Watchdog.State = daemon.Ask(ctx, roster.Home, daemon.Watchdog) })
	next := make(chan int)
	for range min(readers, len(names)) {
		wg.Go(func() {
			for i := range next {
				r.Agents[i] = c.agent(ctx, names[i])
			}
		})
	}
	for i := range names {
		next <- i
	}
	close(next)
	wg.Wait()

	r.Daemons.Heartbeat.Needed = slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.needsHeartbeat })
	r.Daemons.Watchdog.Needed = slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.needsWatchdog })
	if r.Daemons.Watchdog.State == daemon.Running {
		r.addPage(roster.Home)
	}
	r.Time = Time{roster.Now().Wall}
	r.spell()
	return r, nil
}

// spell gives the commands in the report their installed names.
func (r *Report) spell() {
	spell := func(problems []tick.Problem) {
		for i := range problems {
			problems[i].Detail = installed.Spell(problems[i].Detail)
		}
	}
	spell(r.Warnings)
	for i := range r.Agents {
		a := &r.Agents[i]
		a.Detail = installed.Spell(a.Detail)
		spell(a.Warnings)
	}
}

func pick(roster *agent.Roster, name string) ([]string, error) {
	if name == "" {
		return roster.Home.Names()
	}
	if err := config.CheckName(name); err != nil {
		return nil, fault.Usage("%w", err)
	}
	if _, err := roster.Open(name); errors.Is(err, agent.ErrNoAgent) {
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
	roster  *agent.Roster
	machine config.Machine
	desktop func() error
}

func (c collector) agent(ctx context.Context, name string) Agent {
	r := Agent{Name: name, Strays: []Stray{}, Warnings: []tick.Problem{}}
	a, err := c.roster.Open(name)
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
	r.Generation, r.Prompt = lease.Generation, lease.Prompt
	r.LastTick, r.LastAnswer = place(v.State.Tick.At), place(ledger.Answered)
	r.NextBeat, r.StaleAt = Time{scheduler.NextBeat(a, v)}, Time{j.Line}
	r.TokensToday = a.TokensToday(v)
	if lease.Owned() {
		r.Owner = &Owner{lease.Owner.ID, lease.Owner.PID}
	}
	recent := ledger.RecentStrays(a.Settings.Schedule.Cadence()+a.Settings.Grace, v.Now.Instant)
	for _, s := range ledger.Strays {
		r.Strays = append(r.Strays, Stray{Owner{s.ID, s.PID}, s.Generation, s.Reason, s.Count, place(s.Last), slices.Contains(recent, s)})
	}
	// A record that cannot be read is the watchdog's to replace.
	if watch, _ := a.LoadWatch(); watch.Incident.IsOpen() && !watch.Incident.EndedBy(v.State.GoodTick(), j, v.Now.Instant) {
		i := watch.Incident
		r.Incident = &Incident{place(i.Opened), i.Verdict, i.Reason, i.Wakes, place(i.Alerted)}
	}
	r.Warnings = append(r.Warnings, c.warnings(a, v)...)

	r.needsHeartbeat, r.needsWatchdog = daemon.Heartbeat.Serves(a, lease), daemon.Watchdog.Serves(a, lease)
	if r.Attention = r.Down(); !r.Attention {
		alerted := r.Incident != nil && !r.Incident.Alerted.IsZero() && j.Verdict != tick.Paused
		r.Attention = alerted || len(recent) > 0 || a.Fault != nil
	}
	r.Strip = r.strip(a.Journal, v.Now.Wall)
	return r
}

func (c collector) warnings(a *agent.Agent, v agent.View) []tick.Problem {
	var found []tick.Problem
	warn := func(reason tick.Reason, format string, args ...any) {
		found = append(found, tick.Problem{Reason: reason, Detail: fmt.Sprintf(format, args...)})
	}
	if a.Fault != nil {
		warn(tick.BadSettings, "%s; the last good settings are in use", fault.Sentence(a.Fault))
	}
	if _, _, err := prompt.Read(a.Settings.Prompt); err != nil {
		warn(PromptProblem, "%s; the last saved prompt is in use", fault.Sentence(err))
	}
	if v.Err == nil && v.Judgement.Reason != tick.CannotWrite {
		if err := a.Writable(); err != nil {
			warn(tick.CannotWrite, "%s", fault.Sentence(err))
		}
	}
	if host, ok := a.Host(); ok {
		found = append(found, host.Check(a.Site())...)
	}
	if a.OwnTimer() {
		found = append(found, v.State.Ledger.Timer.Warnings(a.Policy(), v.Now.Instant)...)
	}
	found = append(found, a.CostWarnings(v)...)
	for _, copied := range v.State.Ledger.Copies {
		if !a.Ended(copied) {
			warn(tick.Copied, "session %s is a copy of the conversation, and gets no beats", copied)
		}
	}
	if err := spool.Stuck(a.Home.Alerts(), a.Name, v.Now.Wall); err != nil {
		warn(AlertStuck, "%s", fault.Sentence(err))
	}
	if problem, ok := Unreachable(a, c.machine, c.desktop); ok {
		found = append(found, problem)
	}
	return found
}

// Unreachable returns a warning if an alert about the agent would reach nobody.
// Desktop says why a desktop notification cannot be shown.
func Unreachable(a *agent.Agent, machine config.Machine, desktop func() error) (tick.Problem, bool) {
	works := func(channel string) bool { return channel != config.Desktop || desktop() == nil }
	if s := a.Settings; s.OnAlert != nil || s.Ping != "" || slices.ContainsFunc(a.Notify(machine), works) {
		return tick.Problem{}, false
	}
	return tick.Problem{Reason: NoChannel, Detail: "an alert would reach nobody; set notify in " + a.Home.ConfigFile()}, true
}
