package tick

// An Outcome is what became of a stamped message.
type Outcome int

// The outcomes of [State.Admit].
const (
	// Ticked: a beat counted.
	Ticked Outcome = iota + 1
	// Received: a wake, a test or a run earned its receipt.
	Received
	// Overtaken: it reached the owner, but something newer got there first.
	Overtaken
	// Outdated: an older timer has survived in the owner.
	Outdated
	// Rejected: a stray in the owner, which is never called a stale branch.
	Rejected
	// StaleBranch: a stray in another session.
	StaleBranch
)

// A Ruling is an outcome and, for a message that did not count, its cause.
type Ruling struct {
	Outcome Outcome
	Reason  Reason
}

// RuleAt says what [State.Admit] would decide, and changes nothing. It is [State.Rule],
// and for a shared agent the grant too. A run needs none: the cluster has recorded that
// it left, so no other machine does it.
func (s *State) RuleAt(stamp Stamp, from Session, now Instant) Ruling {
	r := s.Rule(stamp, from)
	switch role := s.Sharing.Role(now); {
	case role == Owning, stamp.Kind == Job, r.Outcome == StaleBranch, r.Outcome == Rejected:
		return r
	case role == StandingBy && stamp.N == 0: // a timer that the agent has left behind
		return Ruling{StaleBranch, NoLease}
	}
	return Ruling{Overtaken, NoLease}
}

// Rule judges a stamp and its session by the lease. A leftover
// branch carries the right generation until someone re-arms, so the owner is
// checked as well as the number.
func (s *State) Rule(stamp Stamp, from Session) Ruling {
	lease := s.Lease
	inOwner := !lease.Owned() || lease.Owner.Is(from)
	// A run is the owner's whatever its generation. Refusing one would have it done twice.
	current := stamp.Generation == lease.Generation && stamp.Prompt == lease.Prompt || stamp.Kind == Job

	var flaw Reason
	switch {
	case stamp.Agent != lease.Agent || !s.Secret.Signed(stamp):
		flaw = BadKey
	case !current:
		flaw = OldGeneration
	case !inOwner:
		flaw = WrongOwner
	case stamp.Kind == Job && s.awaits(stamp):
		return Ruling{Outcome: Received}
	case stamp.Kind == Job, stamp.N != 0 && stamp.N <= s.counted(stamp.Kind):
		flaw = Replay
	case stamp.Kind == Beat:
		return Ruling{Outcome: Ticked}
	default:
		return Ruling{Outcome: Received}
	}

	switch {
	case !inOwner:
		return Ruling{StaleBranch, flaw}
	case flaw == BadKey:
		return Ruling{Rejected, flaw}
	case stamp.N == 0:
		return Ruling{Outdated, flaw}
	case stamp.Kind != Beat || s.Ledger.inFlight(stamp.N):
		return Ruling{Overtaken, flaw}
	default:
		return Ruling{Rejected, flaw}
	}
}

// Admit records a message that arrived in a session. It is the only way to a
// tick. With no owner yet, the first session to bring a current beat becomes it.
func (s *State) Admit(stamp Stamp, from Owner, now Instant) Ruling {
	s.yieldTo(stamp, from, now)
	r := s.RuleAt(stamp, from.Session, now)
	switch r.Outcome {
	case Ticked:
		s.count(stamp, from, now)
	case Received:
		s.receive(stamp, now)
	case Overtaken:
		if stamp.Kind == Beat {
			s.Ledger.dropFromFlight(stamp.N)
		}
	case Outdated, Rejected, StaleBranch:
		if r.Outcome == Outdated {
			s.Ledger.Timer.renew(now) // the hook now tells the agent to set a new one
		}
		s.Ledger.addStray(Stray{
			Session: from.Session, Generation: stamp.Generation,
			Reason: r.Reason, Branch: r.Outcome == StaleBranch,
		}, now)
	}
	return r
}

// counted returns the highest number of a kind that has been accepted.
func (s *State) counted(kind Kind) uint64 {
	switch kind {
	case Wake:
		return s.Ledger.Woken.N
	case Test:
		return s.Ledger.Tested.N
	default:
		return max(s.Tick.N, s.Ledger.Counted)
	}
}

func (s *State) count(stamp Stamp, from Owner, now Instant) {
	s.Lease.Owner.learn(from)
	s.Tick = Tick{
		At: now, Generation: stamp.Generation, Prompt: stamp.Prompt,
		N: max(stamp.N, s.Tick.N), Session: from.Session,
	}
	s.Ledger.Counted = s.Tick.N
	s.Ledger.dropFromFlight(stamp.N)
	s.Ledger.Turn = Turn{At: now}
	if sent := s.Ledger.Sent; sent.N == stamp.N && sent.Form == Full {
		s.Ledger.Turn.Primes = stamp.Generation
	}
	s.Ledger.Strays = s.Ledger.RecentStrays(strayLife, now)
	// A timer's beat counts when its turn ends, and that turn may have held the next back.
	if !now.Follows(s.Ledger.Hold.Seen, now) {
		s.Ledger.Hold = Hold{}
	}
	s.clearRequests()
	if stamp.N == 0 {
		s.Ledger.Timer.fired(now)
	}
}

func (s *State) receive(stamp Stamp, now Instant) {
	switch stamp.Kind {
	case Job:
		s.receiveRun(stamp)
	case Test:
		s.Ledger.Tested = Receipt{N: stamp.N, At: now}
	default:
		s.Ledger.Woken = Receipt{N: stamp.N, At: now}
		s.Request(CauseWoken, "", now)
	}
}
