package watchdog

import (
	"context"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A climb is one step's way up the ladder.
type climb struct {
	Outside
	*memory
	agent   *agent.Agent
	view    agent.View
	unsaved bool
	err     error // the last thing that could not be saved
}

func (c *climb) reviving() bool { return c.Revived.PID != 0 && !c.agent.Ended(c.Revived) }

// noteSight times a spell in which we cannot check. One incident can hold several.
func (c *climb) noteSight() {
	if c.view.Judgement.Verdict != tick.Unknown {
		c.blind = tick.Instant{}
	} else if c.blind.IsZero() {
		c.blind = c.view.Now.Instant
	}
}

func (c *climb) situation() wake.Situation {
	v := c.view
	return wake.Situation{
		Now: v.Now, Judgement: v.Judgement, Ticked: v.State.GoodTick(), Woken: v.State.Ledger.Woken.At,
		Occupied: v.Occupied(), Reviving: c.reviving(), Blind: c.blind,
	}
}

// take does one action. A wake or a revive is saved before it is done, so that
// a crash cannot repeat it. An alert is queued before it is saved, so that a
// crash cannot lose it; its id keeps it from being sent twice.
func (c *climb) take(ctx context.Context, action wake.Action) {
	before, j := c.Incident, c.view.Judgement
	c.Did(action, j, c.view.Now.Instant)
	switch action {
	case wake.Open:
		c.note(journal.Incident, j.Reason, string(j.Verdict)+": "+j.Detail)
	case wake.Alert:
		c.trouble("trouble", j.Detail)
	case wake.GiveUp:
		detail := j.Detail + ". Reviving has stopped, after too many tries within an hour"
		if c.reviveError != nil {
			detail += "; the last failed: " + c.reviveError.Error()
		}
		c.trouble("gave-up", detail)
	case wake.Close:
		c.recovered(before)
	case wake.Wake, wake.Revive, wake.Rest:
	}
	if c.unsaved = true; action == wake.Open {
		return // the next rung saves it, and a wake is not kept waiting for the disk twice
	}
	c.save()

	switch action {
	case wake.Wake:
		// A wake that fails counts as a try, and once it has a number the journal has its cause.
		if stamp, err := c.agent.SendWake(ctx, c.view); stamp.N == 0 {
			c.note(journal.Failed, tick.SendFailed, "the wake was not sent: "+err.Error())
		}
	case wake.Revive:
		c.revive(ctx)
	default:
		return
	}
	c.view = c.agent.Observe(ctx)
}

func (c *climb) revive(ctx context.Context) {
	c.Revived, c.reviveError = c.Revive(c.agent, c.view.State.Lease)
	if c.reviveError != nil {
		c.note(journal.Failed, "revive-failed", c.reviveError.Error())
		return
	}
	c.save()
	c.note(journal.Revive, c.view.Judgement.Reason, fmt.Sprintf("started process %d; its output is in %s", c.Revived.PID, c.agent.File(reviveLog)))
	c.update(ctx, func(t *agent.Txn) { t.Restart(t.Now) })
}

func (c *climb) trouble(kind, detail string) {
	j := c.view.Judgement
	c.alert(incidentID(c.Incident, kind), alert.Alert{Kind: alert.Trouble, Verdict: string(j.Verdict), Reason: j.Reason, Detail: detail})
	c.Ping(c.agent.Settings.Ping, false, fmt.Sprintf("%s (%s): %s", j.Verdict, j.Reason, detail))
}

func (c *climb) recovered(i wake.Incident) {
	c.Revived = tick.Session{}
	detail := fmt.Sprintf("a beat has arrived, %s after it became %s", tick.Span(c.view.Now.Age(i.Opened)), i.Verdict)
	c.note(journal.Recovered, i.Reason, detail)
	if !i.Alerted.IsZero() {
		c.alert(incidentID(i, "all-clear"), alert.Alert{Kind: alert.AllClear, Verdict: string(c.view.Judgement.Verdict), Detail: detail})
	}
}

func incidentID(i wake.Incident, kind string) string {
	return fmt.Sprintf("%d-%s", i.Opened.Wall.UnixMilli(), kind)
}

// rest does what needs no rung of the ladder.
func (c *climb) rest(ctx context.Context) {
	v, a := c.view, c.agent
	if c.unsaved {
		c.save()
	}
	switch {
	case v.Activity != tick.Absent && v.Reason != harness.Transient:
		c.Await(a.Name, v.State.Lease.Owner.Session)
	case c.reviving():
		c.Await(a.Name, c.Revived)
	}

	if ticked := v.State.GoodTick(); v.Now.Follows(ticked, c.pinged) && !c.Incident.IsOpen() {
		c.pinged = ticked
		c.Ping(a.Settings.Ping, true, fmt.Sprintf("generation %d, beat %d", v.State.Tick.Generation, v.State.Tick.N))
	}

	switch hold := v.State.Ledger.Hold; {
	case v.Judgement.Verdict == tick.Busy, v.Judgement.Verdict == tick.Blocked:
		c.update(ctx, func(t *agent.Txn) { t.Ledger.Held(a.Policy(), t.Now) })
	case !hold.Seen.IsZero() && !hold.Over && !v.Occupied():
		c.update(ctx, func(t *agent.Txn) { t.Ledger.Hold.Over = !t.Ledger.Hold.Seen.IsZero() })
	}

	if capped, ok := a.Capped(v); ok && !v.State.Ledger.Spent.Reported {
		c.update(ctx, func(t *agent.Txn) {
			t.Ledger.Spent.Reported = true
			c.alert(t.Ledger.Spent.Day+"-cap", alert.Alert{Kind: alert.Notice, Verdict: string(v.Judgement.Verdict), Reason: capped.Reason, Detail: capped.Detail})
		})
	}
	if slices.ContainsFunc(v.State.Ledger.Strays, tick.Stray.IsNews) {
		c.update(ctx, c.reportStrays)
	}
}

// reportStrays tells the human once of each stale branch.
func (c *climb) reportStrays(t *agent.Txn) {
	for _, s := range t.Ledger.ReportStrays() {
		c.alert(fmt.Sprintf("%d-stray", s.First.Wall.UnixNano()), alert.Alert{
			Kind: alert.Notice, Verdict: string(c.view.Judgement.Verdict), Reason: s.Reason,
			Detail: fmt.Sprintf("a stale branch, session %s, got a beat of generation %d and was told to stop; "+
				"close it if it goes on", s.Session, s.Generation),
		})
	}
}

func (c *climb) alert(id string, a alert.Alert) {
	a.Agent, a.Time = c.agent.Name, c.view.Now.Wall
	c.Alert(id, a)
	c.note(journal.Alert, a.Reason, string(a.Kind)+": "+a.Detail)
}

func (c *climb) note(event journal.Event, reason tick.Reason, detail string) {
	lease := c.view.State.Lease
	c.agent.Log(journal.Entry{Event: event, Generation: lease.Generation, Prompt: lease.Prompt, Reason: reason, Detail: detail})
}

func (c *climb) save() {
	c.unsaved = false
	if err := c.agent.SaveWatch(c.Watch); err != nil {
		c.err = fmt.Errorf("the incident would not survive a restart: %w", err)
	}
}

func (c *climb) update(ctx context.Context, change func(*agent.Txn)) {
	if _, err := c.agent.Update(ctx, func(t *agent.Txn) error { change(t); return nil }); err != nil {
		c.err = err
	}
}
