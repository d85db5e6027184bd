package scheduler

import (
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// maxBackoff is the most cadences between two beats to a failing agent.
const maxBackoff = 8

// A plan says when an agent's beats go out. It is pure.
type plan struct {
	state  *tick.State
	policy tick.Policy
	now    tick.Moment
}

func newPlan(a *agent.Agent, s *tick.State, now tick.Moment) plan {
	return plan{state: s, policy: a.Policy(), now: now}
}

// NextBeat returns when the scheduler will next send a beat, or the zero time
// if it has none to send.
func NextBeat(a *agent.Agent, v agent.View) time.Time {
	if v.Err != nil || a.OwnTimer() || v.Judgement.Verdict == tick.Paused {
		return time.Time{}
	}
	p := newPlan(a, &v.State, v.Now)
	next := p.next()
	for until, _ := p.backoff(mayQueue(a, v)); next.Before(until); {
		next = p.policy.Schedule.Next(next)
	}
	return next
}

// slot returns when the next beat on the schedule is due.
func (p plan) slot() time.Time {
	if last := p.state.Ledger.Slot; !last.IsZero() {
		return p.policy.Due(last, p.now.Instant)
	}
	return p.now.Wall
}

// next returns when a beat is next due and may leave. It is now at the earliest.
func (p plan) next() time.Time {
	sendable := p.policy.Sendable(p.now)
	if slot := p.slot(); !p.state.Ledger.Wanted && slot.After(sendable) {
		return slot
	}
	return sendable
}

// mayQueue reports whether a beat that has not arrived may still be waiting. A
// deliver command that outlives its owner has put the beat somewhere.
func mayQueue(a *agent.Agent, v agent.View) bool {
	return a.Harness.Traits().Queues || v.Activity == tick.Absent
}

// backoff returns the time before which beats are skipped, and why.
func (p plan) backoff(queues bool) (time.Time, tick.Problem) {
	ledger, cadence := p.state.Ledger, p.policy.Schedule.Cadence()
	var (
		gap time.Duration
		why tick.Problem
	)
	switch lost := p.state.Lost(); {
	case ledger.Wanted:
		return time.Time{}, why
	case queues && lost > 0:
		gap = wake.Ladder{Policy: p.policy}.Gap(lost)
		why = tick.Problem{Reason: "outstanding", Detail: fmt.Sprintf("beat %d may still be waiting in the harness", ledger.Sent.N)}
	case ledger.Failure.Count > 0:
		gap = cadence * time.Duration(min(1<<min(ledger.Failure.Count-1, maxBackoff), maxBackoff))
		why = tick.Problem{Reason: "backing-off", Detail: "the last beat failed: " + string(ledger.Failure.Reason)}
	default:
		return time.Time{}, why
	}
	// Less half a cadence, so that the slot at the end of the gap is not missed by a hair.
	return p.now.Place(ledger.Sent.At).Add(gap - cadence/2), why
}

// catchUp moves the phase on to the last beat that is due, which stays due, and
// returns how many were passed over.
func (p plan) catchUp() (missed int) {
	for slot := p.slot(); !p.policy.Schedule.Next(slot).After(p.now.Wall); slot = p.policy.Schedule.Next(slot) {
		p.state.Ledger.Slot = p.now.Add(slot.Sub(p.now.Wall))
		missed++
	}
	return missed
}

// advance moves the phase on to the beat that is being served now, and returns
// how many were passed over. A beat that is clearly late starts a new phase,
// so that the next does not follow on its heels.
func (p plan) advance() (missed int) {
	const countUpTo = 100_000
	slot, now := p.slot(), p.now
	if late := now.Wall.Sub(slot); late >= 0 && late < p.policy.Settle()/2 {
		p.state.Ledger.Slot = now.Add(-late)
		return 0
	}
	for slot = p.policy.Schedule.Next(slot); !slot.After(now.Wall) && missed < countUpTo; missed++ {
		slot = p.policy.Schedule.Next(slot)
	}
	p.state.Ledger.Slot = now.Instant
	return missed
}
