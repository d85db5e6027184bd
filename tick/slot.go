package tick

import "time"

// slot returns when the next beat on the schedule is due.
func (s *State) slot(p Policy, now Moment) time.Time {
	last := s.Ledger.Slot
	if last.IsZero() {
		return now.Wall
	}
	due := p.Due(last, now.Instant)
	// The deadline counts from a beat out of turn, which after a change of zone may be the sooner way.
	if extra := now.latest(s.Tick.At, s.Ledger.Excused); now.Follows(extra, last) {
		due = earlier(due, p.Due(extra, now.Instant))
	}
	return due
}

func (s *State) slotIsDue(p Policy, now Moment) bool { return !s.slot(p, now).After(now.Wall) }

// nextDue returns when a beat is next due and may leave. It is now at the earliest.
func (s *State) nextDue(p Policy, now Moment) time.Time {
	sendable, due := p.Sendable(now), s.slot(p, now)
	if retry := s.retry(p, now.Instant); !retry.IsZero() {
		due = earlier(due, p.Schedule.Opens(retry))
	}
	if !s.wantsBeat() && due.After(sendable) {
		return due
	}
	return sendable
}

// Did records a plan that is being carried out. It returns how many slots had
// gone by unserved, and whether a beat was skipped. Beats never pile up: however
// many are skipped, at most one is owed.
func (s *State) Did(plan Plan, p Policy, f Facts) (missed int, skipped bool) {
	now := f.Now
	if plan.Action == SendProbe || plan.Action == SpareBeat {
		s.Ledger.Real = s.modelUnprovenSince() // so that no later restart moves it
	}
	switch plan.Action {
	case Wait, RunGate, RunJobGate, SendRun, ClaimRun:
		return 0, false
	case SendBeat, SendProbe:
		return s.advance(p, now), false
	case SpareBeat, HoldBeat, SkipBeat:
	}
	if skipped = s.slotIsDue(p, now); skipped {
		missed = s.advance(p, now)
	}
	if plan.Action == SpareBeat {
		skipped = true // also one that was asked for, or a retry
		s.clearRequests()
		s.Ledger.Excused, s.Deliveries.Gates = now.Instant, 0
	}
	if plan.Action == HoldBeat && !s.wantsBeat() {
		s.Request(CauseOwed, string(plan.Reason), now.Instant)
	}
	if plan.Action == HoldBeat && f.Presence.Occupied() {
		s.Ledger.Held(p, now.Instant)
	}
	return missed, skipped
}

// DidUnplanned records a beat that is being sent by hand. It leaves the phase
// as it is, unless the scheduler was about to start a new one.
func (s *State) DidUnplanned(now Instant) {
	if s.wantsBeat() || s.Ledger.Slot.IsZero() {
		s.Ledger.Slot = now
	}
}

// advance moves the phase on to the beat that is being served now, and returns
// how many were passed over. A beat that is clearly late starts a new phase,
// so that the next does not follow on its heels.
func (s *State) advance(p Policy, now Moment) (missed int) {
	const countUpTo = 100_000
	slot := s.slot(p, now)
	if late := now.Wall.Sub(slot); late >= 0 && late < p.Settle()/2 {
		s.Ledger.Slot = now.Add(-late)
		return 0
	}
	for slot = p.Schedule.Next(slot); !slot.After(now.Wall) && missed < countUpTo; missed++ {
		slot = p.Schedule.Next(slot)
	}
	s.Ledger.Slot = now.Instant
	return missed
}
