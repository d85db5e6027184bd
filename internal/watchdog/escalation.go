package watchdog

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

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
	started tick.Instant // the watchdog
	unsaved bool
	err     error // the last thing that could not be saved
}

func (e *escalation) reviving() bool { return e.Revived.PID != 0 && !e.agent.Ended(e.Revived) }

func (e *escalation) situation() wake.Situation {
	v, s := e.view, &e.view.State
	// One incident can hold several kinds of trouble, one after another.
	if trouble := wake.TroubleOf(v.Judgement.Verdict, v.Judgement.Reason); trouble != e.trouble {
		if trouble.Verdict != e.trouble.Verdict {
			e.verdictSince = v.Now.Instant
		}
		e.trouble, e.troubleSince = trouble, v.Now.Instant
	}
	renewed := s.Lease.Restarted
	if owner := s.Lease.Owner.Session; v.Err == nil && e.Owner != (tick.Session{}) && owner != e.Owner {
		renewed = v.Now.Instant
	}
	return wake.Situation{
		Now: v.Now, Judgement: v.Judgement, Ticked: s.Proven(), Woken: s.Ledger.Woken.At,
		Blind: e.verdictSince, Changed: e.troubleSince, Renewed: renewed, Started: e.started, Sent: s.Ledger.Sent.At,
		Occupied: v.Occupied() || e.routeIsSlow(), Reviving: e.reviving(),
	}
}

func (e *escalation) routeIsSlow() bool {
	_, slow := e.view.State.SlowDelivery(e.agent.Policy(), e.view.Now.Instant)
	return slow
}

// nextRead returns when to read the log of a turn that is being watched. No event
// tells of its growth, or of a message that no turn follows.
func (e *escalation) nextRead() time.Time {
	if !e.view.State.Watching() {
		return time.Time{}
	}
	return e.view.Now.Wall.Add(e.agent.Policy().Poll())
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

// take does any other action. Each is saved before it is done, so that a crash
// cannot repeat it.
func (e *escalation) take(ctx context.Context, action wake.Action) {
	before, j := e.Record.Record, e.view.Judgement
	e.Did(action, j, e.view.Now.Instant)
	switch action {
	case wake.Open:
		e.note(journal.Incident, j.Reason, string(j.Verdict)+": "+j.Detail)
	case wake.Alert:
		e.reportTrouble(before, "")
	case wake.GiveUp:
		more := ". Reviving has stopped, after too many tries within an hour"
		if e.reviveError != nil {
			more += "; the last failed: " + e.reviveError.Error()
		}
		e.reportTrouble(before, more)
	case wake.Close:
		e.Revived = tick.Session{}
		e.reportRecovery(before)
	case wake.Lapse:
		e.Revived = tick.Session{}
		e.note(journal.Lapsed, before.Incident.Reason, "the agent was resumed, or has a new owner; further trouble is a new incident")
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
	if !e.agent.Holds() { // the look may be old
		return
	}
	e.Revived, e.reviveError = e.Revive(e.agent, e.view.State.Lease)
	if e.reviveError != nil {
		e.note(journal.Failed, "revive-failed", e.reviveError.Error())
		return
	}
	e.save()
	e.note(journal.Revive, e.view.Judgement.Reason, fmt.Sprintf("started process %d; its output is in %s", e.Revived.PID, e.agent.File(reviveLog)))
	if _, err := e.agent.Update(ctx, func(t *agent.Txn) error { t.Revive(t.Now); return nil }); err != nil {
		e.err = err
	}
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

	if d := v.State.Deliveries; v.Judgement.Verdict == tick.Stale && e.routeIsSlow() && d.Current.Kind == tick.Beat && !d.Contended {
		e.err = delivery.Contend(ctx, a) // so that a wake gets its turn between beats that hang
	}
	e.finishTakeover(ctx)
	e.reportCap()
	e.reportBranches()
	e.reportRunaway()
	for e.unsaved {
		e.save()
	}
}

func (e *escalation) note(event journal.Event, reason tick.Reason, detail string) {
	lease := e.view.State.Lease
	e.agent.Log(journal.Entry{Event: event, Generation: lease.Generation, Prompt: lease.Prompt, Reason: reason, Detail: detail})
}

// save stores the record, and only then queues the alerts that it holds.
func (e *escalation) save() {
	e.unsaved = false
	if err := incident.Save(e.agent.Folder, e.Record); err != nil {
		e.err = fmt.Errorf("the incident would not survive a restart: %w", err)
	}
	for _, raised := range e.Unqueued {
		var a alert.Alert
		if json.Unmarshal(raised.Alert, &a) == nil {
			e.Alert(raised.ID, a)
		}
		e.Unqueued, e.unsaved = nil, true
	}
}
