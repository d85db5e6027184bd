package tick

import (
	"fmt"
	"time"
)

// A Delivery is a message that a route is being handed, or the run of the gate
// that comes before a beat. For a deliver command that runs the whole turn, it
// lasts as long as the turn.
type Delivery struct {
	Kind    Kind          `json:"kind,omitempty"` // of the message; the gate has none
	N       uint64        `json:"n,omitempty"`
	Sender  Session       `json:"sender"` // the process that waits for it
	Started Instant       `json:"started"`
	Timeout time.Duration `json:"timeout_ns"`
}

func (d Delivery) String() string {
	if d.Kind == "" {
		return "the gate"
	}
	return fmt.Sprintf("%s %d", d.Kind, d.N)
}

// Of reports whether this is the delivery of the stamped message.
func (d Delivery) Of(stamp Stamp) bool { return d.Kind == stamp.Kind && d.N == stamp.N }

// Deliveries is the record that keeps an agent to one delivery at a time.
type Deliveries struct {
	Current Delivery `json:"current,omitzero"`
	// Gates counts the runs of the gate since a message was last sent or spared.
	Gates int `json:"gates,omitempty"`
	// Contended is set if another sender waits for Current to end.
	Contended bool `json:"contended,omitempty"`
	// Yielded is when the last delivery ended, if it was contended.
	Yielded Instant `json:"yielded,omitzero"`
	// Finished is when a delivery that had kept a due beat waiting last succeeded.
	Finished Instant `json:"finished,omitzero"`
}

const (
	// recordTime is what a sender gets, after its timeout, to record the outcome.
	// Past that it is frozen, and no longer keeps others from the route.
	recordTime = 10 * time.Second
	// yieldTime is how long beats leave the route to a sender that was waiting.
	// Beats that follow each other without a gap would otherwise starve it.
	yieldTime = time.Second
)

// Delivering returns the delivery that is under way, if there is one.
func (s *State) Delivering(now Instant) (Delivery, bool) {
	d := s.Deliveries.Current
	return d, !d.Started.IsZero() && d.Started.Boot == now.Boot && now.Since(d.Started) < d.Timeout+recordTime
}

// SlowDelivery is [State.Delivering] for one that has taken too long to be a
// mere hand-over.
func (s *State) SlowDelivery(p Policy, now Instant) (Delivery, bool) {
	d, underWay := s.Delivering(now)
	return d, underWay && now.Since(d.Started) >= p.Settle()
}

// BeginDelivery records that sender is about to hand a message over. The caller
// has seen, under the same lock, that no other delivery is under way.
func (s *State) BeginDelivery(stamp Stamp, sender Session, timeout time.Duration, now Instant) {
	s.Deliveries = Deliveries{Current: Delivery{stamp.Kind, stamp.N, sender, now, timeout}, Finished: s.Deliveries.Finished}
}

// BeginGate is [State.BeginDelivery] for the gate, so that no wake comes between
// it and its beat.
func (s *State) BeginGate(sender Session, timeout time.Duration, now Instant) {
	s.Deliveries = Deliveries{Current: Delivery{"", 0, sender, now, timeout}, Finished: s.Deliveries.Finished, Gates: s.Deliveries.Gates + 1}
}

// EndGate frees the route for the beat that follows the gate.
func (s *State) EndGate(p Policy, now Moment) {
	if d := &s.Deliveries; d.Current.Kind == "" {
		if assess(*s, p, Presence{}, now).deliveryHoldsBeat() {
			d.Finished = now.Instant
		}
		d.Current, d.Contended = Delivery{}, false
	}
}

// Contend asks for a gap after the delivery that is under way.
func (s *State) Contend() { s.Deliveries.Contended = !s.Deliveries.Current.Started.IsZero() }

// EndDelivery records the route's result for a message, and reports whether it
// was delivered. One that has arrived was, even if its route then failed.
func (s *State) EndDelivery(stamp Stamp, result error, p Policy, now Moment) (delivered bool) {
	delivered = result == nil || s.Arrived(stamp)
	if d, slow := s.SlowDelivery(p, now.Instant); d.Of(stamp) {
		if slow && delivered && assess(*s, p, Presence{}, now).deliveryHoldsBeat() {
			s.Deliveries.Finished = now.Instant
			if s.Arrived(stamp) { // so it was a turn, and what follows it is in time
				s.Ledger.Hold = Hold{Began: d.Started, Seen: now.Instant, Over: true}
			}
		}
		s.freeRoute(now.Instant)
	}
	switch {
	case stamp.Kind == Job:
		s.endRunDelivery(stamp, result, now.Instant)
	case stamp.Kind != Beat:
	case delivered:
		s.Delivered(stamp.N)
	default:
		s.Undelivered(stamp.N, result)
	}
	return delivered
}

// AbandonDelivery frees the route after its sender has ended. Nobody knows
// whether the message got through. Cutting a turn short was not the agent's
// fault, so the next beat gets its chance, once for each tick.
func (s *State) AbandonDelivery(p Policy, now Instant) {
	if d, slow := s.SlowDelivery(p, now); slow && s.firstTry() {
		s.Ledger.Hold = Hold{Began: d.Started, Seen: now, Over: true}
	}
	s.freeRoute(now)
}

func (s *State) freeRoute(now Instant) {
	d := &s.Deliveries
	if d.Contended {
		d.Yielded = now
	}
	d.Current, d.Contended = Delivery{}, false
}

// firstTry reports whether the current delivery is a beat, or its gate, with no
// lost or failed one before it.
func (s *State) firstTry() bool {
	clean := s.Ledger.Sent.Error == ""
	switch s.Deliveries.Current.Kind {
	case Beat:
		return clean && s.Lost() <= 1
	case "":
		return clean && s.Lost() == 0 && s.Deliveries.Gates == 1
	default:
		return false
	}
}

// deliveryHoldsBeat reports whether the delivery under way explains a missing
// beat. A turn and a hang look alike until the timeout, so one that began in
// time gets all of it. Later ones do not, or a route that hangs would be busy
// for ever.
func (a assessment) deliveryHoldsBeat() bool {
	d, underWay := a.Delivering(a.now.Instant)
	if !underWay || !a.past(a.due) {
		return false
	}
	deadline := a.heldDeadline()
	_, slow := a.SlowDelivery(a.policy, a.now.Instant)
	// With a grace of whole cadences, a slot falls on the deadline. That beat is not in time.
	inTime := a.firstTry() || deadline.Sub(a.now.Place(d.Started)) > a.policy.Settle()/2
	return inTime && (slow || a.past(deadline))
}

func (d Delivery) problem(now Instant) Problem {
	return Problem{SlowDelivery, fmt.Sprintf("%s has been under way for %s, and may take %s; the next beat waits for it",
		d, Span(now.Since(d.Started)), Span(d.Timeout))}
}
