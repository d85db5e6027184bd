package doctor

import (
	"context"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/command"
	"github.com/heartbeat/heartbeat/internal/config"
	"github.com/heartbeat/heartbeat/internal/fault"
	"github.com/heartbeat/heartbeat/internal/ping"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/tick"
)

func (e *exam) agent(ctx context.Context, report status.Agent) {
	fmt.Fprintln(e.out)
	e.heading(report.Name)
	a, err := e.roster.Open(report.Name)
	if err != nil {
		e.fail("settings", "%s", fault.Sentence(err))
		return
	}
	e.check("settings", a.Fault, "%s in %s, %s", a.Settings.Harness, a.Settings.Dir, a.Settings.Schedule)

	// What the links below say for themselves is not said again as a warning.
	said := map[tick.Reason]bool{tick.BadSettings: true, status.NoChannel: true}
	if host, ok := a.Host(); ok {
		problems := host.Check(a.Site())
		for _, p := range problems {
			said[p.Reason] = true
			e.fail("hooks", "%s", p.Detail)
		}
		if len(problems) == 0 {
			e.ok("hooks", "wired, and their program is there")
		}
	}
	v := a.Observe(ctx)
	e.check("state", v.Err, "generation %d, prompt %s", report.Generation, report.Prompt)
	if v.Err == nil {
		e.reach(ctx, a, v)
		if v.Activity != tick.Absent { // preparing a real revive may clear the way for it
			e.revive(a, v.State.Lease)
		}
		if v.Activity != tick.Unseen { // or the verdict only repeats the route's fault
			e.beats(report)
		}
	}
	e.alerts(a)
	e.room(ctx, a)
	for _, w := range report.Warnings {
		if !said[w.Reason] {
			e.warn("warning", "%s", w.Detail)
		}
	}
}

// reach checks the owner and the route to it.
func (e *exam) reach(ctx context.Context, a *agent.Agent, v agent.View) {
	lease := v.State.Lease
	switch {
	case lease.Quit:
		e.warn("owner", "%s", v.Judgement.Detail)
		return
	case v.Activity == tick.Absent, v.Reason == tick.NoOwner:
		e.fail("owner", "%s", v.Detail)
		return
	case lease.Owned():
		e.ok("owner", "session %s", lease.Owner.Session)
	default:
		e.ok("owner", "none is named")
	}

	err := a.Reachable(v)
	if v.Reason == tick.Dialog || v.Reason == tick.Draft {
		e.warn("route", "%s", v.Detail) // the human is at work, and this passes
		return
	}
	name := ""
	if err == nil {
		route, routeErr := a.Harness.Route(ctx, a.Site(), lease.Owner)
		if err = routeErr; err == nil {
			name = route.Name()
		}
	}
	e.check("route", err, "%s", name)
}

func (e *exam) revive(a *agent.Agent, lease tick.Lease) {
	if !a.Settings.Revive.On || !lease.Owned() && a.Settings.Revive.Command == nil {
		return
	}
	cmd, err := watchdog.ReviveCommand(a, lease)
	if err != nil {
		e.fail("revive", "%s", fault.Sentence(err))
		return
	}
	e.check("revive", command.Command{Argv: []string{cmd.Path}, Dir: cmd.Dir}.Find(), "with %s", cmd.Path)
}

func (e *exam) beats(report status.Agent) {
	switch {
	case !report.Attention:
		e.ok("beats", "%s: %s", report.Verdict, report.Detail)
	case report.Verdict == tick.Alive && len(report.Strays) > 0:
		s := report.Strays[len(report.Strays)-1]
		e.fail("beats", "session %s gets beats that do not count (%s); close it, or have it delete its timer", s.Session, s.Reason)
	case report.Verdict != tick.Alive && report.Verdict != tick.Gone: // those two are named above
		e.fail("beats", "%s: %s", report.Verdict, report.Detail)
	}
}

func (e *exam) alerts(a *agent.Agent) {
	results := watchdog.Channels(a, e.machine).Check()
	chosen := a.Settings.Notify != nil || e.machine.Notify != nil
	working := 0
	for _, r := range results {
		switch {
		case r.Err == nil:
			working++
			e.ok("alerts", "%s", r.Channel)
		case r.Channel == config.Desktop && !chosen: // only the default
			e.warn("alerts", "%s: %s", r.Channel, fault.Sentence(r.Err))
		default:
			e.fail("alerts", "%s: %s", r.Channel, fault.Sentence(r.Err))
		}
	}
	if a.Settings.Ping != "" {
		e.check("ping", ping.Check(a.Settings.Ping), "the agent has a dead-man's switch")
	} else if working == 0 {
		e.warn("alerts", "an alert would reach nobody; set notify in %s", a.Home.ConfigFile())
	}
}
