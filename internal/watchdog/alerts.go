package watchdog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// reportTrouble raises the alert that the ladder has just called for.
func (e *escalation) reportTrouble(before wake.Record, more string) {
	j, told := e.view.Judgement, before.LastTold()
	detail := e.rootCause() + j.Detail + more
	if !before.Incident.Alerted.IsZero() && told.Trouble == e.Told.Trouble && more == "" {
		detail = fmt.Sprintf("still so, after %s: %s", tick.Span(e.view.Now.Age(e.Incident.Opened)), detail)
	}
	e.Owner = e.view.State.Lease.Owner.Session
	if s := &e.view.State; s.Turns.Watch.RanAway || j.Reason == tick.Overrun {
		e.RunawayReported = cmp.Or(s.Turns.Runaway.Since, s.Deliveries.Current.Started)
	}
	e.raise(e.AlertID(), alert.Alert{Kind: alert.Trouble, Reason: j.Reason, Detail: detail})
	e.pingFailure(detail)
}

// rootCause returns what status knows that explains the verdict, as a sentence to
// put before its detail, or "".
func (e *escalation) rootCause() string {
	a, j := e.agent, e.view.Judgement
	if a.Fault != nil && j.Verdict != tick.Busy {
		return fault.Sentence(a.Fault) + ". Meanwhile, "
	}
	if wirer, ok := a.Harness.(harness.Wirer); ok && j.Verdict == tick.Stale && j.Reason != tick.NotSent {
		if broken := wirer.Check(a.Site()); len(broken) > 0 {
			return broken[0].Detail + ". So "
		}
	}
	return ""
}

func (e *escalation) reportRecovery(before wake.Record) {
	i, told := before.Incident, before.LastTold()
	since, verdict := cmp.Or(i.Opened, told.At), cmp.Or(i.Verdict, told.Verdict)
	what := "a beat has arrived"
	if j := e.view.Judgement; j.Verdict == tick.Standby {
		what = cmp.Or(e.view.State.Sharing.Grant.Holder, "no machine") + " has it now"
	} else if !e.view.Now.Follows(e.view.State.Tick.At, since) {
		what = "that is over"
	}
	detail := fmt.Sprintf("%s, %s after it became %s", what, tick.Span(e.view.Now.Age(since)), verdict)
	e.note(journal.Recovered, cmp.Or(i.Reason, told.Reason), detail)
	if !told.At.IsZero() {
		e.raise(fmt.Sprintf("%d-all-clear", since.Wall.UnixMilli()), alert.Alert{Kind: alert.AllClear, Detail: detail})
	}
}

// reportCap tells the human, once a day, that the day's tokens are used up.
func (e *escalation) reportCap() {
	s, policy, now := &e.view.State, e.agent.Policy(), e.view.Now.Instant
	capped, ok := s.Capped(policy, now)
	if spent := s.Ledger.Spent; ok && !spent.Reported && e.CapReported != spent.Day {
		if e.CapReported = spent.Day; s.Watching() && !s.Turns.Watch.Ended && !e.agent.Headless() {
			capped.Detail += ", but the open turn goes on until you interrupt it"
		}
		e.raise(spent.Day+"-cap", alert.Alert{Kind: alert.Notice, Reason: capped.Reason, Detail: capped.Detail})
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
		e.raise(fmt.Sprintf("%d-stray", s.First.Wall.UnixNano()), alert.Alert{
			Kind: alert.Notice, Reason: s.Reason,
			Detail: fmt.Sprintf("a stale branch, session %s, got a beat of generation %d and was told to stop; "+
				"close it if it goes on", s.Session, s.Generation),
		})
	}
	if e.view.Err == nil && !slices.Equal(reported, e.BranchesReported) {
		e.BranchesReported, e.unsaved = reported, true
	}
}

// reportRunaway tells the human of a turn that looped or overran, and was over
// before an alert could go.
func (e *escalation) reportRunaway() {
	s := &e.view.State
	if why, ok := s.LastRunaway(); ok && !s.Turns.Runaway.Since.Wall.Equal(e.RunawayReported.Wall) {
		e.RunawayReported = s.Turns.Runaway.Since
		e.raise(fmt.Sprintf("%d-runaway", e.RunawayReported.Wall.UnixMilli()), alert.Alert{Kind: alert.Notice, Reason: why.Reason, Detail: why.Detail})
	}
}

// raise adds an alert to the record, for [escalation.save] to queue.
func (e *escalation) raise(id string, a alert.Alert) {
	a.Agent, a.Verdict, a.Time = e.agent.Name, string(e.view.Judgement.Verdict), e.view.Now.Wall
	object, _ := json.Marshal(a) // it holds only text and a time
	e.Unqueued, e.unsaved = append(e.Unqueued, incident.Alert{ID: id, Alert: object}), true
	e.note(journal.Alert, a.Reason, string(a.Kind)+": "+a.Detail)
}
