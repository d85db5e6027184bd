package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/tick"
)

func (e *exam) agent(ctx context.Context, report status.Agent) {
	fmt.Fprintln(e.out)
	e.heading(report.Name)
	a, err := e.registry.Open(report.Name)
	if err != nil {
		e.fail("settings", "%s", fault.Sentence(err))
		return
	}
	e.check("settings", a.Fault, "%s in %s, %s", a.Settings.Harness, a.Settings.Dir, a.Settings.Schedule)

	// What the links below say for themselves is not said again as a warning.
	said := []tick.Reason{tick.BadSettings, status.NoChannel}
	if host, ok := a.Host(); ok {
		problems := host.Check(a.Site())
		for _, p := range problems {
			said = append(said, p.Reason)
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
		e.strays(report, v.Now.Wall)
	}
	if gate := (command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir}); gate.Argv != nil {
		if err := gate.Find(); err != nil { // running it may change something
			said = append(said, agent.GateFailed)
			e.warn("gate", "%s", fault.Sentence(err))
		}
	}
	e.alerts(a)
	e.room(ctx, a)
	e.warnings(report.Warnings, said...)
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
	case report.Verdict == tick.Gone: // named with the owner
	case report.Down() || report.Alerted():
		e.fail("beats", "%s: %s", report.Verdict, report.Detail)
	default:
		e.ok("beats", "%s: %s", report.Verdict, report.Detail)
	}
}

func (e *exam) strays(report status.Agent, now time.Time) {
	for _, s := range report.Strays {
		if s.Recent {
			e.fail("strays", "%s (%s); if they go on, stop the timer there", s.Sentence(now), s.Reason)
		}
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
		e.ok("ping", "the agent has a dead-man's switch")
	} else if working == 0 {
		e.warn("alerts", "an alert would reach nobody; set notify in %s", a.NotifyFile())
	}
}
