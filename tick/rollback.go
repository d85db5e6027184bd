package tick

// lastBeat returns the highest number that a beat is known to have had. One that
// has counted may be ahead of the last sent, if older files were put back meanwhile.
func (s *State) lastBeat() uint64 { return max(s.Ledger.Sent.N, s.counted(Beat)) }

// lastSignal is lastBeat for wakes and tests.
func (s *State) lastSignal() uint64 { return max(s.Ledger.Signals, s.counted(Wake), s.counted(Test)) }

// Predates reports whether s is older than a state that was read from the same
// folder before it. Only putting a backup in its place can bring that about.
func (s *State) Predates(seen *State, now Instant) bool {
	switch {
	case s.Secret != seen.Secret:
		return false // the heartbeat was deleted, and this is a new one
	case s.Lease.Generation != seen.Lease.Generation:
		return s.Lease.Generation < seen.Lease.Generation
	case s.lastBeat() != seen.lastBeat():
		return s.lastBeat() < seen.lastBeat()
	}
	// A timer's beats have no numbers. Ticks of earlier boots have no sure order.
	return !s.Tick.At.IsZero() && seen.Tick.At.Boot == now.Boot && now.Follows(seen.Tick.At, s.Tick.At)
}

// CatchUp takes up again a state that s [State.Predates]. A delivery that was
// under way then may have ended since, so it is not waited for.
func (s *State) CatchUp(seen State) {
	if s.Inbox.Numbered > seen.Inbox.Numbered { // a message has been accepted since
		seen.Inbox = s.Inbox
	}
	seen.Sharing = s.Sharing
	*s = seen
	s.RolledBack, s.Deliveries = 0, Deliveries{}
}

// yieldTo gives the lease to a session whose stamp we signed in a generation that
// is not yet on record. That proves the record to be an older copy.
func (s *State) yieldTo(stamp Stamp, from Owner, now Instant) {
	if stamp.Generation > s.Lease.Generation && stamp.Agent == s.Lease.Agent && s.Secret.Signed(stamp) {
		s.Lease.Generation = stamp.Generation - 1
		if stamp.Kind == Job {
			stamp.Prompt = s.Lease.Prompt
		}
		s.ArmFor(from, stamp.Prompt, now)
	}
}
