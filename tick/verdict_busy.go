package tick

import (
	"cmp"
	"fmt"
	"time"
)

func (a assessment) held() bool { return a.Ledger.Hold.lasts(a.policy, a.now.Instant) }

func (a assessment) beatWaits() bool {
	return a.past(a.due) || a.held() || a.wantsBeat() && !a.policy.OwnTimer
}

// turnHoldsBeat reports whether the open turn explains a missing beat. One that
// began after the beat had its chance does not, or chat would hide an outage.
func (a assessment) turnHoldsBeat() bool {
	chance := a.due.Add(a.policy.jitter() + a.policy.Settle())
	return a.beatWaits() && (a.held() || a.Ledger.Turn.Unproven != "" || !a.seen.Since.After(chance))
}

// inOurTurn reports whether the open turn is one that a message of ours began.
func (a assessment) inOurTurn() bool { return a.Turns.Watch.goesOn() && a.seen.inTurn() }

// working reports whether the model is answering a beat now.
func (a assessment) working() bool {
	return a.inOurTurn() && !a.Turns.Watch.Ended && a.Turns.Watch.Progress.Replies > 0
}

// blocked is urgent at the deadline, or once the obstacle has lasted a whole grace,
// which comes first if it stops our own turn long before the next beat.
func (a assessment) blocked() Judgement {
	urgent := a.past(a.deadline)
	if grace := max(a.policy.Grace, a.policy.Settle()); a.held() && a.now.Since(a.Ledger.Hold.Began) >= grace {
		urgent = urgent || a.inOurTurn() || a.past(a.policy.Schedule.Opens(a.now.Place(a.Ledger.Hold.Began)).Add(grace))
	}
	return a.polled(Blocked, a.seen.Problem(), urgent)
}

// runaway reports whether a turn of ours is open, and loops or has lasted too long.
func (a assessment) runaway() (Problem, bool) {
	const advice = "; look at the conversation, and interrupt it if need be"
	if why, ok := a.Turns.Watch.runaway(a.policy, a.now.Instant); ok && a.inOurTurn() {
		return Problem{why.Reason, "the turn that the heartbeat began " + why.Detail + advice}, true
	}
	if d, ok := a.limitedDelivery(); ok && a.now.Since(d.Started) >= a.policy.TurnLimit {
		return Problem{Overrun, fmt.Sprintf("%s has been under way for %s, and turn_limit is %s; it is stopped at its timeout of %s",
			d, Span(a.now.Since(d.Started)), Span(a.policy.TurnLimit), Span(d.Timeout))}, true
	}
	return Problem{}, false
}

// limitedDelivery returns a delivery that may be running the whole turn, if turns
// have a limit. After a beat that was lost, it is the route that hangs.
func (a assessment) limitedDelivery() (Delivery, bool) {
	d, underWay := a.Delivering(a.now.Instant)
	routeWorks := a.firstTry() || a.Lost() == 0 && a.Ledger.Sent.Error == ""
	return d, underWay && d.Kind != "" && routeWorks && a.policy.TurnLimit > 0
}

// stalls returns when the open turn will have shown no work for too long.
func (a assessment) stalls() time.Time {
	since := a.from
	if a.inOurTurn() {
		since = a.Turns.Watch.Began
	}
	return cmp.Or(a.seen.lastSign(), a.due).Add(a.policy.stall() + a.now.Slept(since))
}

// busy judges a turn or a delivery that explains why nothing newer is known.
func (a assessment) busy() (Judgement, bool) {
	switch working := a.seen.Activity == Working; {
	case working && a.past(a.stalls()):
		return a.polled(Busy, Problem{Stuck, fmt.Sprintf(
			"the open turn has shown no sign of work for %s; look at the conversation", Span(a.policy.stall()+a.now.Wall.Sub(a.stalls())))}, true), true
	case working && a.awaitsModel() && a.now.Since(a.Turns.Watch.Began) >= a.policy.Settle():
		return a.polled(Busy, Problem{OpenTurn, "the model has not answered for " + a.ago(a.Turns.Watch.Began)}, false), true
	case working && a.turnHoldsBeat():
		return a.polled(Busy, Problem{OpenTurn, "a beat waits for the open turn to end"}, false), true
	case a.deliveryHoldsBeat():
		return a.polled(Busy, a.Deliveries.Current.problem(a.now.Instant), false), true
	}
	return Judgement{}, false
}

// nextLimit returns when a turn that holds no beat back will have gone on for too long.
func (a assessment) nextLimit() (time.Time, bool) {
	if d, ok := a.limitedDelivery(); ok {
		return a.after(d.Started, a.policy.TurnLimit), true
	}
	return a.stalls(), a.seen.Activity == Working
}
