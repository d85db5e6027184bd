package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Reachable reports why no message may be sent now, or nil.
func (a *Agent) Reachable(v View) error {
	_, hosted := a.Host()
	switch {
	case v.Err != nil:
		return v.Err
	case v.State.Lease.Quit:
		return &wake.BlockedError{Reason: tick.Quit, Detail: "the conversation was quit; resume it first"}
	// A deliver command does not depend on the owner's process, and only a beat
	// lets the process that replaces it make itself known.
	case v.Activity == tick.Absent && !hosted:
		return nil
	case v.Activity == tick.Absent, v.Activity == tick.Unseen, v.Activity == tick.Obstructed, v.Reason == tick.NoOwner:
		return &wake.BlockedError{Reason: v.Reason, Detail: v.Detail}
	}
	return nil
}

// SendBeat sends the next beat. Before it leaves, prepare runs under the lock.
func (a *Agent) SendBeat(ctx context.Context, v View, prepare func(*Txn) Beat) (tick.Stamp, error) {
	stamp, err := a.send(ctx, v, tick.Beat, func(t *Txn) (m wake.Message, err error) {
		m.Stamp, m.Text, err = t.writeBeat(prepare(t))
		return m, err
	})
	if stamp.N == 0 || err == nil && v.State.Ledger.Sent.Error == "" {
		return stamp, err
	}
	// If this is lost, the verdict stands and only its reason is out of date.
	_, _ = a.Update(context.WithoutCancel(ctx), func(t *Txn) error {
		if err == nil {
			t.Delivered(stamp.N)
			return nil
		}
		t.Undelivered(stamp.N, err)
		t.Ledger.Wanted = t.Ledger.Wanted || IsBlocked(err)
		return nil
	})
	return stamp, err
}

// SendWake sends a wake that gives the cause of the verdict in v.
func (a *Agent) SendWake(ctx context.Context, v View) (tick.Stamp, error) {
	return a.send(ctx, v, tick.Wake, func(t *Txn) (wake.Message, error) {
		steps := ""
		if a.OwnTimer() {
			steps = a.TimerSteps(t.State)
		}
		stamp := t.Issue(tick.Wake, t.Now)
		return wake.Message{Stamp: stamp, Text: a.Writer().Wake(stamp, t.Now.Wall, t.Now.Place(t.Tick.At), v.Judgement.Reason, steps)}, nil
	})
}

// SendTest sends a test.
func (a *Agent) SendTest(ctx context.Context, v View) (tick.Stamp, error) {
	return a.send(ctx, v, tick.Test, func(t *Txn) (wake.Message, error) {
		stamp := t.Issue(tick.Test, t.Now)
		return wake.Message{Stamp: stamp, Text: a.Writer().Test(stamp, t.Now.Wall)}, nil
	})
}

// IsBlocked reports whether err says that a message was held back on purpose.
func IsBlocked(err error) bool { return errors.As(err, new(*wake.BlockedError)) }

// send saves a message's number, and then hands the message over. The stamp is
// zero if it did not get that far.
func (a *Agent) send(ctx context.Context, v View, kind tick.Kind, write func(*Txn) (wake.Message, error)) (tick.Stamp, error) {
	if err := a.Reachable(v); err != nil {
		return tick.Stamp{}, err
	}
	var m wake.Message
	owner := v.State.Lease.Owner
	_, err := a.Update(ctx, func(t *Txn) (err error) {
		if t.Lease.Owner.ID != owner.ID {
			return &wake.BlockedError{Reason: tick.WrongOwner, Detail: "the conversation has just moved; try again"}
		}
		if kind != tick.Test && t.Lease.Pause.Holds(t.Now.Wall) {
			return &wake.BlockedError{Reason: tick.ByUser, Detail: "the agent is paused"}
		}
		m, err = write(t)
		note := journal.Entry{Event: journal.Event(kind), N: m.Stamp.N, Session: owner.ID}
		if form := t.Ledger.Sent.Form; kind == tick.Beat && form != tick.Full {
			note.Reason = tick.Reason(form)
		}
		t.Note(note)
		return err
	})
	if err != nil {
		return tick.Stamp{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
	defer cancel()
	route, err := a.Harness.Route(ctx, a.Site(), owner)
	if err == nil {
		err = route.Send(ctx, m)
	}
	if err != nil {
		err = a.routeFailed(m.Stamp, err)
	}
	return m.Stamp, err
}

// routeFailed logs a route's error, and returns it unless the message got through
// all the same, as it does when a deliver command ticks and then fails.
func (a *Agent) routeFailed(stamp tick.Stamp, err error) error {
	note := journal.Entry{Event: journal.Failed, Generation: stamp.Generation, Prompt: stamp.Prompt, N: stamp.N, Reason: tick.SendFailed}
	if blocked, ok := errors.AsType[*wake.BlockedError](err); ok {
		note.Reason = blocked.Reason
	}
	outcome, cause := "was not delivered", fault.Sentence(err)
	if s, unread := a.Store.Load(); unread == nil && s.Arrived(stamp) {
		note.Event, outcome, err = journal.Warning, "arrived, and then its route failed", nil
	}
	note.Detail = fmt.Sprintf("the %s %s: %s", stamp.Kind, outcome, cause)
	a.Log(note)
	return err
}
