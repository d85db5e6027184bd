package doctor

import (
	"context"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/sys/files"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/tick"
)

func (c *checker) agent(ctx context.Context, report status.Agent) {
	fmt.Fprintln(c.out)
	c.heading(report.Name)
	a, err := c.registry.Open(report.Name)
	if err != nil {
		c.fail("settings", "%s", fault.Sentence(err))
		return
	}
	c.check("settings", a.Fault, "%s in %s, %s", a.Settings.Kind(), a.Settings.Dir, a.Settings.Schedule)
	c.failOn("folder", report.Warnings, status.NoFolder)

	// What the links below say for themselves is not said again as a warning.
	said := []tick.Reason{tick.BadSettings, status.NoFolder, notify.NoChannel, headless.BadEnv}
	c.failOn("env_file", report.Warnings, headless.BadEnv)
	c.keychain(a)
	if wirer, ok := a.Harness.(harness.Wirer); ok && files.Exists(a.Settings.Dir) {
		problems := wirer.Check(a.Site())
		for _, p := range problems {
			said = append(said, p.Reason)
			c.fail("hooks", "%s", p.Detail)
		}
		if len(problems) == 0 {
			c.ok("hooks", "wired, and their program is there")
		}
	}
	v := a.Observe(ctx)
	c.check("state", v.Err, "generation %d, prompt %s", report.Generation, report.Prompt)
	if j, unheld := v.State.Unheld(v.Now.Instant); unheld {
		c.standby(a, j, v.State.Sharing.Grant.Holder)
	} else if v.Err == nil {
		c.reach(ctx, a, v)
		if v.Activity != tick.Absent { // preparing a real revive may clear the way for it
			c.revive(a, v.State.Lease)
		}
		if v.Activity != tick.Unseen { // or the verdict only repeats the route's fault
			c.beats(report, v, a.Policy())
		}
		for _, s := range report.RecentStrays() {
			c.fail("strays", "%s (%s); %s", s.Sentence(v.Now.Wall), s.Reason, s.Fix())
		}
	}
	if gate := (command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir}); gate.Argv != nil {
		if err := gate.Find(); err != nil { // running it may change something
			said = append(said, tick.GateFailed)
			c.warn("gate", "%s", fault.Sentence(err))
		}
	}
	said = append(said, c.jobs(a, report)...)
	if c.alerts(a); report.Undelivered() {
		said = append(said, status.AlertStuck)
		c.failOn("alerts", report.Warnings, status.AlertStuck)
	}
	c.room(ctx, a)
	c.warnings(report.Warnings, said...)
}

// reach checks the owner and the route to it.
func (c *checker) reach(ctx context.Context, a *agent.Agent, v agent.View) {
	lease := v.State.Lease
	switch {
	case lease.Quit:
		c.warn("owner", "%s", v.Judgement.Detail)
		return
	case v.Activity == tick.Absent, v.Reason == tick.NoOwner:
		c.fail("owner", "%s", v.Detail)
		return
	case lease.Owned():
		c.ok("owner", "session %s", lease.Owner.Session)
	default:
		c.ok("owner", "none is named")
	}

	switch why, blocked := a.Facts(v).Obstacle(); {
	case why.Reason == tick.Dialog, why.Reason == tick.Draft, why.Reason == headless.Attached:
		c.warn("route", "%s", why.Detail) // the human is at work, and this passes
	case blocked:
		c.fail("route", "%s", why.Detail)
	default:
		if route, err := a.Harness.Route(ctx, a.Site(), lease.Owner); err != nil {
			c.fail("route", "%s", fault.Sentence(err))
		} else {
			c.ok("route", "%s", route.Name())
		}
	}
}

func (c *checker) revive(a *agent.Agent, lease tick.Lease) {
	if !a.Settings.Revive.On || a.Headless() || !lease.Owned() && a.Settings.Revive.Command == nil {
		return
	}
	cmd, err := watchdog.ReviveCommand(a, lease)
	if err != nil {
		c.fail("revive", "%s", fault.Sentence(err))
		return
	}
	c.check("revive", command.Command{Argv: []string{cmd.Path}, Dir: cmd.Dir}.Find(), "with %s", cmd.Path)
}

func (c *checker) beats(report status.Agent, v agent.View, policy tick.Policy) {
	sent := v.State.Ledger.Sent
	lost := sent.N > v.State.Tick.N && !sent.At.IsZero() && v.Now.Since(sent.At) >= policy.Settle()
	switch {
	case report.Verdict == tick.Gone: // named with the owner
	case report.Down(), report.Alerted(), report.Reason == tick.Unanswered:
		c.fail("beats", "%s: %s", report.Verdict, report.Detail)
	case sent.N > v.State.Tick.N && sent.Error != "" && report.Verdict != tick.Paused:
		c.fail("beats", "the last could not be sent: %s", sent.Error)
	case report.Verdict == tick.Late, report.Verdict == tick.Blocked:
		c.warn("beats", "%s: %s", report.Verdict, report.Detail)
	case report.Verdict == tick.Starting && lost:
		c.warn("beats", "one was sent %s ago and did not arrive; if the conversation is older than its hooks, resume it", tick.Span(v.Now.Age(sent.At)))
	default:
		c.ok("beats", "%s: %s", report.Verdict, report.Detail)
	}
}

func (c *checker) alerts(a *agent.Agent) {
	destinations := notify.For(a, c.machine, desktop.Available)
	for _, r := range watchdog.Channels(a, c.machine).Check() {
		switch {
		case r.Err == nil:
			c.ok("alerts", "%s", r.Channel)
		case r.Channel == config.Desktop && destinations.Default:
			c.warn("alerts", "%s: %s", r.Channel, fault.Sentence(r.Err))
		default:
			c.fail("alerts", "%s: %s", r.Channel, fault.Sentence(r.Err))
		}
	}
	if a.Settings.Ping != "" {
		c.ok("ping", "the agent has a dead-man's switch")
	}
	if warning, unreachable := destinations.Warning(); unreachable {
		c.warn("alerts", "%s", warning.Detail)
		c.unheard = true
	} else if err := destinations.Unproven(c.system); err != nil {
		c.warn("alerts", "%s", fault.Sentence(err))
		c.unheard = true
	}
}

// jobs returns the reasons of the warnings that it has dealt with.
func (c *checker) jobs(a *agent.Agent, report status.Agent) (said []tick.Reason) {
	for _, j := range report.Jobs {
		settings, _ := a.Job(j.Name) // if it has just been removed, it has no gate
		if gate := (command.Command{Argv: settings.Gate, Dir: a.Settings.Dir}); gate.Argv != nil {
			if err := gate.Find(); err != nil {
				c.warn("gate", "the job %s: %s", j.Name, fault.Sentence(err))
			}
		}
		if j.Trouble == "" {
			c.ok("job", "%s: %s", j.Name, j.Sentence(a.Now().Wall))
		}
	}
	if report.Verdict == tick.Paused {
		return nil
	}
	for _, reason := range status.WorkTroubles() {
		c.failOn("job", report.Warnings, reason)
	}
	return status.WorkTroubles()
}
