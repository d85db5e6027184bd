// Package delivery takes one message to an agent, in three parts. [Beat], [Run], [Wake]
// or [Test] records the delivery under the agent's lock, which is what keeps it
// to one at a time. [Delivery.Run] waits for the route, with nothing held.
// [Delivery.Finish] records the outcome.
package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A Delivery is a message whose number is saved, and that has the route to itself.
type Delivery struct {
	wake.Message
	agent  *agent.Agent
	owner  tick.Owner
	result error
}

// A BusyError says that another delivery has the route.
type BusyError struct{ tick.Delivery }

func (e *BusyError) Error() string { return fmt.Sprintf("%s is still under way", e.Delivery) }

// IsBusy reports whether err is a [BusyError].
func IsBusy(err error) bool { return errors.As(err, new(*BusyError)) }

// IsBlocked reports whether err says that a message was held back on purpose.
func IsBlocked(err error) bool { return errors.As(err, new(*wake.BlockedError)) }

// begin has compose issue a message, and records its delivery, unless the
// conversation in v may not be sent one now.
func begin(ctx context.Context, a *agent.Agent, v agent.View, kind tick.Kind, compose func(*agent.Txn) (wake.Message, error)) (*Delivery, error) {
	if v.Err != nil {
		return nil, v.Err
	}
	d := &Delivery{agent: a, owner: v.State.Lease.Owner}
	_, err := a.Update(ctx, func(t *agent.Txn) (err error) {
		if why, refused := refusal(t, v, kind); refused {
			return &wake.BlockedError{Reason: why.Reason, Detail: why.Detail}
		}
		if other, underWay := t.Delivering(t.Now); underWay {
			return &BusyError{other}
		}
		d.Message, err = compose(t)
		if runs := t.Inbox.Unfinished; len(runs) > 0 && a.Detached() && kind != tick.Test { // others are told as it arrives
			d.Text = strings.TrimSpace(d.Text) + "\n\n" + a.Writer().Unfinished(runs)
		}
		t.BeginDelivery(d.Stamp, a.Self(), a.Settings.Timeout, t.Now)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func refusal(t *agent.Txn, v agent.View, kind tick.Kind) (tick.Problem, bool) {
	if j, unheld := t.Unheld(t.Now); unheld {
		return tick.Problem{Reason: cmp.Or(j.Reason, tick.NoLease), Detail: j.Detail}, true
	}
	// The user may test the route of an agent that they have paused.
	if why, paused := t.Lease.Paused(t.Now.Wall); paused && (kind != tick.Test || t.Lease.Quit) {
		return why, true
	}
	if t.Lease.Owner.ID != v.State.Lease.Owner.ID {
		return tick.Problem{Reason: tick.WrongOwner, Detail: "the conversation has just moved"}, true
	}
	return t.Agent.Facts(v).Obstacle()
}

// Run hands the message over, within the agent's timeout. It touches no state.
func (d *Delivery) Run(ctx context.Context) {
	a := d.agent
	ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
	defer cancel()
	route, err := a.Harness.Route(ctx, a.Site(), d.owner)
	if err == nil && !a.Holds() { // finding the route takes time, and a frozen process any amount
		err = &wake.BlockedError{Reason: tick.NoLease, Detail: "this machine has just lost the agent"}
	}
	if err == nil {
		err = d.send(ctx, route)
	}
	if d.result = err; errors.Is(err, context.DeadlineExceeded) && d.Stamp.Kind == tick.Job && a.Settings.Deliver != nil {
		d.result = fmt.Errorf("%w; if deliver runs the turn, raise timeout, which is %s", err, tick.Span(a.Settings.Timeout))
	}
}

var errLostLease = errors.New("deliver was stopped, because this machine no longer holds the agent")

// send kills a shared agent's deliver command when the grant ends. It may be running
// the turn, and another machine is about to start one.
func (d *Delivery) send(ctx context.Context, route wake.Route) error {
	if a := d.agent; a.Settings.Deliver == nil || !a.Settings.Shared {
		return route.Send(ctx, d.Message)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if d.agent.AwaitLoss(ctx) {
			stop(errLostLease)
		}
	}()
	err := route.Send(ctx, d.Message)
	if err != nil && errors.Is(context.Cause(ctx), errLostLease) {
		return errLostLease
	}
	return err
}

// Task is Run, and then Finish for a daemon to call in the agent's next step.
// The route's error is in the journal and in status, so it is not returned.
func (d *Delivery) Task(ctx context.Context) (finish func(context.Context) error) {
	d.Run(ctx)
	return func(ctx context.Context) error {
		_, err := d.Finish(ctx)
		return err
	}
}

// Finish records the outcome of Run and frees the route. It reports whether the
// message was delivered. The error is that of saving the record.
func (d *Delivery) Finish(ctx context.Context) (delivered bool, err error) {
	a, stamp := d.agent, d.Stamp
	delivered = d.result == nil
	_, err = a.Update(context.WithoutCancel(ctx), func(t *agent.Txn) error {
		if lost := errors.Is(d.result, errLostLease); lost || errors.Is(d.result, context.Canceled) {
			switch delivered = t.Arrived(stamp); {
			case !t.Deliveries.Current.Of(stamp):
			case lost:
				t.AbandonFor("the end of this machine's hold on the agent")
			default:
				t.Abandon()
			}
			return nil
		}
		blocked, isBlocked := errors.AsType[*wake.BlockedError](d.result)
		if isBlocked && stamp.Kind == tick.Job {
			t.Withheld(stamp, tick.Problem{Reason: blocked.Reason, Detail: blocked.Detail}, a.Policy(), t.Now)
			d.result = nil
		}
		if delivered = t.EndDelivery(stamp, d.result, a.Policy(), a.Now()); d.result == nil {
			return nil
		}
		note := journal.Entry{Event: journal.Failed, Generation: stamp.Generation, Prompt: stamp.Prompt, N: stamp.N, Reason: tick.SendFailed}
		outcome := "was not delivered"
		switch {
		case delivered:
			note.Event, outcome = journal.Warning, "arrived, and then its route failed"
		case stamp.Kind == tick.Job:
			note.Event, note.Prompt, note.Job = journal.Retry, "", stamp.Prompt
		case isBlocked:
			if note.Reason = blocked.Reason; stamp.Kind == tick.Beat {
				t.Request(tick.CauseRefused, blocked.Detail, t.Now)
			}
		}
		note.Detail = fmt.Sprintf("the %s %s: %s", stamp.Kind, outcome, fault.Sentence(d.result))
		t.Note(note)
		return nil
	})
	return delivered, err
}
