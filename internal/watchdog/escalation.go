package watchdog

import (
	"context"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// An escalation is one step's way up the ladder.
type escalation struct {
	Effects
	*memory
	agent   *agent.Agent
	view    agent.View
	unsaved bool
	err     error // the last thing that could not be saved
}

func (e *escalation) reviving() bool { return e.Revived.PID != 0 && !e.agent.Ended(e.Revived) }

func (e *escalation) situation() wake.Situation {
	v := e.view
	// One incident can hold several periods in which we cannot check.
	if v.Judgement.Verdict != tick.Unknown {
		e.unknown = tick.Instant{}
	} else if e.unknown.IsZero() {
		e.unknown = v.Now.Instant
	}
	return wake.Situation{
		Now: v.Now, Judgement: v.Judgement, Ticked: v.State.GoodTick(), Woken: v.State.Ledger.Woken.At,
		Occupied: v.Occupied() || e.routeIsSlow(), Reviving: e.reviving(), Blind: e.unknown,
	}
}

func (e *escalation) routeIsSlow() bool {
	_, slow := e.view.State.SlowDelivery(e.agent.Policy(), e.view.Now.Instant)
	return slow
}

// wake begins a wake. It is saved before it leaves, so that a crash cannot repeat
// it. One that fails counts as a try; one that must wait for the route does not.
func (e *escalation) wake(ctx context.Context) daemon.Outcome {
	v := e.view
	d, err := delivery.Wake(ctx, e.agent, v)
	if delivery.IsBusy(err) {
		e.err = delivery.Contend(ctx, e.agent)
		e.rest(ctx)
		return daemon.Outcome{Next: v.Now.Wall.Add(e.agent.Policy().Poll())}
	}
	e.Did(wake.Wake, v.Judgement, v.Now.Instant)
	e.save()
	if err != nil {
		e.note(journal.Failed, tick.SendFailed, "the wake was not sent: "+err.Error())
		return daemon.Outcome{Next: v.Now.Wall}
	}
	return daemon.Outcome{Next: v.Now.Wall, Task: d.Task}
}

// take does any other action. A revive is saved before it is done, so that a
// crash cannot repeat it. An alert is queued before it is saved, so that a crash
// cannot lose it; its id keeps it from being sent twice.
func (e *escalation) take(ctx context.Context, action wake.Action) {
	before, j := e.Incident, e.view.Judgement
	e.Did(action, j, e.view.Now.Instant)
	switch action {
	case wake.Open:
		e.note(journal.Incident, j.Reason, string(j.Verdict)+": "+j.Detail)
	case wake.Alert:
		e.trouble("trouble", j.Detail)
	case wake.GiveUp:
		detail := j.Detail + ". Reviving has stopped, after too many tries within an hour"
		if e.reviveError != nil {
			detail += "; the last failed: " + e.reviveError.Error()
		}
		e.trouble("gave-up", detail)
	case wake.Close:
		e.recovered(before)
	case wake.Wake, wake.Revive, wake.Rest:
	}
	if e.unsaved = true; action == wake.Open {
		return // the next rung saves it, and a wake is not kept waiting for the disk twice
	}
	e.save()

	if action == wake.Revive {
		e.revive(ctx)
		e.view = e.agent.Observe(ctx)
	}
}

func (e *escalation) revive(ctx context.Context) {
	e.Revived, e.reviveError = e.Revive(e.agent, e.view.State.Lease)
	if e.reviveError != nil {
		e.note(journal.Failed, "revive-failed", e.reviveError.Error())
		return
	}
	e.save()
	e.note(journal.Revive, e.view.Judgement.Reason, fmt.Sprintf("started process %d; its output is in %s", e.Revived.PID, e.agent.File(reviveLog)))
	if _, err := e.agent.Update(ctx, func(t *agent.Txn) error { t.Restart(t.Now); return nil }); err != nil {
		e.err = err
	}
}

func (e *escalation) trouble(kind, detail string) {
	j := e.view.Judgement
	e.alert(incidentID(e.Incident, kind), alert.Alert{Kind: alert.Trouble, Verdict: string(j.Verdict), Reason: j.Reason, Detail: detail})
	e.Ping(e.agent.Settings.Ping, false, fmt.Sprintf("%s (%s): %s", j.Verdict, j.Reason, detail))
}

func (e *escalation) recovered(i wake.Incident) {
	e.Revived = tick.Session{}
	detail := fmt.Sprintf("a beat has arrived, %s after it became %s", tick.Span(e.view.Now.Age(i.Opened)), i.Verdict)
	e.note(journal.Recovered, i.Reason, detail)
	if !i.Alerted.IsZero() {
		e.alert(incidentID(i, "all-clear"), alert.Alert{Kind: alert.AllClear, Verdict: string(e.view.Judgement.Verdict), Detail: detail})
	}
}

func incidentID(i wake.Incident, kind string) string {
	return fmt.Sprintf("%d-%s", i.Opened.Wall.UnixMilli(), kind)
}

// rest does what needs no rung of the ladder.
func (e *escalation) rest(ctx context.Context) {
	v, a := e.view, e.agent
	switch {
	case v.Activity != tick.Absent && v.Reason != harness.Transient:
		e.Await(a.Name, v.State.Lease.Owner.Session)
	case e.reviving():
		e.Await(a.Name, e.Revived)
	}

	if ticked := v.State.GoodTick(); v.Now.Follows(ticked, e.pinged) && !e.Incident.IsOpen() {
		e.pinged = ticked
		e.Ping(a.Settings.Ping, true, fmt.Sprintf("generation %d, beat %d", v.State.Tick.Generation, v.State.Tick.N))
	}

	if d := v.State.Deliveries; v.Judgement.Verdict == tick.Stale && e.routeIsSlow() && d.Current.Kind == tick.Beat && !d.Contended {
		e.err = delivery.Contend(ctx, a) // so that a wake gets its turn between beats that hang
	}
	e.reportCap()
	e.reportBranches()
	if e.unsaved {
		e.save()
	}
}

// reportCap tells the human, once a day, that the day's tokens are used up.
func (e *escalation) reportCap() {
	s, policy, now := &e.view.State, e.agent.Policy(), e.view.Now.Instant
	capped, ok := s.Capped(policy, now)
	if spent := s.Ledger.Spent; ok && !spent.Reported && e.CapReported != spent.Day {
		e.CapReported, e.unsaved = spent.Day, true
		e.alert(spent.Day+"-cap", alert.Alert{Kind: alert.Notice, Verdict: string(e.view.Judgement.Verdict), Reason: capped.Reason, Detail: capped.Detail})
	}
}

// reportBranches tells the human of each stale branch, once while it is on record.
func (e *escalation) reportBranches() {
	var reported []tick.Session
	for _, s := range e.view.State.Ledger.Strays {
		if !s.Branch || slices.Contains(reported, s.Session) {
			continue
		}
		if reported = append(reported, s.Session); s.Reported || slices.Contains(e.BranchesReported, s.Session) {
			continue
		}
		e.alert(fmt.Sprintf("%d-stray", s.First.Wall.UnixNano()), alert.Alert{
			Kind: alert.Notice, Verdict: string(e.view.Judgement.Verdict), Reason: s.Reason,
			Detail: fmt.Sprintf("a stale branch, session %s, got a beat of generation %d and was told to stop; "+
				"close it if it goes on", s.Session, s.Generation),
		})
	}
	if e.view.Err == nil && !slices.Equal(reported, e.BranchesReported) {
		e.BranchesReported, e.unsaved = reported, true
	}
}

func (e *escalation) alert(id string, a alert.Alert) {
	a.Agent, a.Time = e.agent.Name, e.view.Now.Wall
	e.Alert(id, a)
	e.note(journal.Alert, a.Reason, string(a.Kind)+": "+a.Detail)
}

func (e *escalation) note(event journal.Event, reason tick.Reason, detail string) {
	lease := e.view.State.Lease
	e.agent.Log(journal.Entry{Event: event, Generation: lease.Generation, Prompt: lease.Prompt, Reason: reason, Detail: detail})
}

func (e *escalation) save() {
	e.unsaved = false
	if err := incident.Save(e.agent.Folder, e.Record); err != nil {
		e.err = fmt.Errorf("the incident would not survive a restart: %w", err)
	}
}
