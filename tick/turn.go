package tick

// EndTurn records how a turn in the owner ended, and reports whether it was a
// beat's. Failure is nil for a reply, and cost is nil if the harness does not say.
func (s *State) EndTurn(failure *Problem, cost *Tokens, p Policy, now Instant) bool {
	switch {
	case s.Ledger.Turn.At.IsZero():
		if failure == nil && s.Ledger.Failure.Count > 0 {
			s.Request(CauseRetry, "", now)
		}
		return false
	case failure == nil:
		s.Ledger.Answer(now)
	default:
		s.Ledger.Fail(*failure)
	}
	s.spend(cost, p, now)
	return true
}

// InterruptTurn records that the human cut a turn short, which proves nothing.
func (s *State) InterruptTurn(cost *Tokens, p Policy, now Instant) {
	if cost != nil {
		s.spend(cost, p, now)
	}
	s.Ledger.Turn = Turn{}
}

// AwaitProof opens the turn of a timer's beat that does not count yet. A timer's
// text never changes, so a human could have pasted it, and only at the end of the
// turn does the log say who spoke. A session that this beat has just made the
// owner is taken to have the timer.
func (s *State) AwaitProof(stamp Stamp, adoption Change, now Instant) {
	if adoption == Adopted {
		s.Ledger.Timer.Lost = false
	}
	s.Ledger.Turn = Turn{At: now, Unproven: stamp.String()}
}

// TakeUnproven ends the wait of [State.AwaitProof]. It returns the beat and when
// it arrived, for the caller to admit if a timer sent it.
func (s *State) TakeUnproven() (stamp Stamp, at Instant, ok bool) {
	turn := s.Ledger.Turn
	if turn.Unproven == "" {
		return Stamp{}, Instant{}, false
	}
	s.Ledger.Turn = Turn{}
	stamp, ok = FindStamp(turn.Unproven)
	return stamp, turn.At, ok
}

// TrackHold keeps [Ledger.Hold] in step with a verdict, so that a beat which a
// turn or a dialog kept waiting gets its time to arrive afterwards.
func (s *State) TrackHold(v Verdict, seen Presence, p Policy, now Instant) {
	switch {
	case !seen.Occupied():
		s.Ledger.Hold.end()
	case v == Busy, v == Blocked:
		s.Ledger.Held(p, now)
	}
}
