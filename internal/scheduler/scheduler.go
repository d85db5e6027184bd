// Package scheduler sends the beats. It never writes a tick: a beat that was
// sent is not a beat that arrived.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Step does what is due for an agent, and returns when to call again. The zero
// time means that only an event can bring work.
func Step(ctx context.Context, a *agent.Agent, v agent.View) (time.Time, error) {
	if v.Err != nil || v.Judgement.Verdict == tick.Paused {
		return v.Judgement.Review, nil
	}
	if a.OwnTimer() {
		return time.Time{}, nil
	}
	p := newPlan(a, &v.State, v.Now)
	if next := p.next(); next.After(v.Now.Wall) {
		return next, nil
	}
	poll := v.Now.Wall.Add(p.policy.Poll())

	if until, why := p.backoff(mayQueue(a, v)); v.Now.Wall.Before(until) {
		slot, err := skip(ctx, a, why, func(*agent.Txn) {})
		return either(err, slot, poll)
	}
	if why, held := obstacle(a, v); held {
		slot, err := skip(ctx, a, why, func(t *agent.Txn) {
			t.Ledger.Wanted = true
			if v.Occupied() {
				t.Ledger.Held(p.policy, t.Now)
			}
		})
		if v.Occupied() || v.Activity == tick.Unseen {
			slot = poll // no event tells us when it is free
		}
		return either(err, slot, poll)
	}

	return serve(ctx, a, v)
}

// serve sends the beat that is due, unless its cost can be spared.
func serve(ctx context.Context, a *agent.Agent, v agent.View) (time.Time, error) {
	w := weigh(ctx, a, v)
	if a.Settings.Gate != nil {
		v = a.Observe(ctx) // the gate may have taken a while
	}
	poll := v.Now.Wall.Add(a.Policy().Poll())
	if _, held := obstacle(a, v); held || v.Err != nil {
		return poll, nil
	}
	spare := w.spare.Reason != ""
	probe := spare && canProbe(ctx, a, v)
	if spare && !probe && !needsProof(a, v) {
		slot, err := skip(ctx, a, w.spare, func(t *agent.Txn) {
			t.Ledger.Excused, t.Ledger.Wanted, t.Ledger.GateError = t.Now, false, ""
		})
		return either(err, slot, poll)
	}

	next := poll
	stamp, err := a.SendBeat(ctx, v, func(t *agent.Txn) agent.Beat {
		if t.Ledger.GateError = w.gateError; w.gateError != "" {
			t.Note(journal.Entry{Event: journal.Warning, Reason: agent.GateFailed, Detail: w.gateError})
		}
		p := newPlan(a, t.State, a.Now())
		missed := p.advance()
		noteMissed(t, missed)
		next = p.slot()
		return agent.Beat{Probe: probe, Missed: missed, News: w.news}
	})
	switch {
	case agent.IsBlocked(err):
		return poll, nil
	case stamp.N == 0:
		return poll, err
	}
	// A failed delivery is in the journal and in status.
	if now := a.Now(); now.Wall.After(next) && now.Slept(v.Now.Instant) == 0 {
		return next, noteOverrun(ctx, a)
	}
	return next, nil
}

// noteOverrun passes over the beats that fell due during a delivery, but for the last.
func noteOverrun(ctx context.Context, a *agent.Agent) error {
	_, err := a.Update(ctx, func(t *agent.Txn) error {
		if missed := newPlan(a, t.State, a.Now()).catchUp(); missed > 0 {
			t.Note(journal.Entry{Event: journal.Skip, Reason: "slow-delivery", Detail: fmt.Sprintf("%d due while the last was being delivered", missed)})
		}
		return nil
	})
	return err
}

// Now sends one beat at once, whatever the gate and the cap say, and leaves the
// phase as it is.
func Now(ctx context.Context, a *agent.Agent, v agent.View) (tick.Stamp, error) {
	if v.Judgement.Reason == tick.ByUser {
		return tick.Stamp{}, fault.New("%s is paused", a.Name).Try("`heartbeat resume %s` sends a beat and carries on", a.Name)
	}
	return a.SendBeat(ctx, v, func(t *agent.Txn) agent.Beat {
		if t.Ledger.Wanted || t.Ledger.Slot.IsZero() {
			t.Ledger.Slot = t.Now
		}
		return agent.Beat{}
	})
}

// obstacle returns what keeps a due beat from being sent.
func obstacle(a *agent.Agent, v agent.View) (tick.Problem, bool) {
	if blocked, ok := errors.AsType[*wake.BlockedError](a.Reachable(v)); ok {
		return tick.Problem{Reason: blocked.Reason, Detail: blocked.Detail}, true
	}
	return tick.Problem{Reason: tick.OpenTurn, Detail: "the beat waits for the open turn to end"}, v.Activity == tick.Working
}

// skip passes over the slot, if one is due, and returns the next. Beats never
// pile up: however many slots are skipped, at most one beat is owed.
func skip(ctx context.Context, a *agent.Agent, why tick.Problem, also func(*agent.Txn)) (next time.Time, err error) {
	_, err = a.Update(ctx, func(t *agent.Txn) error {
		p := newPlan(a, t.State, a.Now())
		due, owed := !p.slot().After(p.now.Wall), t.Ledger.Wanted
		if due {
			noteMissed(t, p.advance())
		}
		also(t)
		if dropped := owed && !t.Ledger.Wanted; due || dropped {
			t.Note(journal.Entry{Event: journal.Skip, Reason: why.Reason, Detail: why.Detail})
		}
		next = p.slot()
		return nil
	})
	return next, err
}

func noteMissed(t *agent.Txn, missed int) {
	if missed == 0 {
		return
	}
	note := journal.Entry{Event: journal.Skip, Reason: "missed", Detail: fmt.Sprintf("%d due while the scheduler was not running", missed)}
	if slept := t.Now.Slept(t.Ledger.Sent.At); slept > 0 {
		note.Event, note.Reason = journal.Sleep, "asleep"
		note.Detail = fmt.Sprintf("%d due while the machine slept for %s", missed, tick.Span(slept))
	}
	t.Note(note)
}

func either(err error, next, retry time.Time) (time.Time, error) {
	if err != nil {
		return retry, err
	}
	return next, nil
}
