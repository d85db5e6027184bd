package tick

import "slices"

// A Former is a past owner.
type Former struct {
	Owner
	// Lender is set if it lost the lease to a copy, and may get it back. Only
	// a lender keeps its address.
	Lender bool `json:"lender,omitempty"`
}

// An Origin says how a session came to start.
type Origin int

// The origins of a session.
const (
	Running Origin = iota // it did not just start
	Fresh                 // a new conversation
	Resumed               // an existing conversation, under its own id
	Cleared               // a new id in place of the process's last one, with an empty context
	Forked                // a new id with another conversation's history
)

// Kinship is how a session is related to the owner, going by their logs.
type Kinship int

// The kinds of kinship.
const (
	Unrelated    Kinship = iota
	Copy                 // it holds the owner's history, and the owner went its own way
	Continuation         // the owner handed the conversation to it
)

// A Meeting is a sign of life from a session, which may not be the owner.
type Meeting struct {
	From    Owner
	Origin  Origin
	Kinship Kinship
	// OwnerEnded is set if the owner's process is known to have ended.
	OwnerEnded bool
	// OwnerRests is set if its harness ended that process as a matter of routine, and
	// starts another when there is a message.
	OwnerRests bool
	// HumanSpoke is set if a human began the turn that has just ended there.
	HumanSpoke bool
	// Multiplexed is set if one process hosts many conversations at a time.
	Multiplexed bool
	// Stay keeps the lease from following the human into a copy.
	Stay bool
}

// A Change is what happened to the ownership of a lease.
type Change int

// The changes of ownership. Those between two branches raise the generation.
const (
	Unchanged  Change = iota
	Adopted           // the lease got its first owner
	Moved             // the same conversation goes on elsewhere
	HandedOver        // a copy, or the next conversation, took the lease
	Returned          // the copy ended, and its lender has the lease back
	Left              // the human left the conversation on purpose
	Refused           // a copy was noted, and the owner keeps the lease
)

// Meet applies the rules for following a conversation.
func (s *State) Meet(m Meeting, now Instant) Change {
	lease, from := &s.Lease, m.From
	switch {
	case !lease.Owned():
		return Unchanged

	case lease.Owner.Is(from.Session):
		// A sign of life that names no process cannot be from the one that has ended.
		if lease.Quit && m.Origin != Running || m.OwnerEnded && from.PID == 0 {
			return s.move(from, now)
		}
		lease.Owner.learn(from)
		return Unchanged

	case m.OwnerRests && from.ID == lease.Owner.ID && !lease.Quit && !lease.wasOwner(from.Session):
		// The count goes on: were it restarted, a conversation that rests between beats
		// would never reach its deadline.
		lease.Owner = from
		s.forgetCopy(m)
		return Moved

	case m.Kinship == Continuation,
		from.ID == lease.Owner.ID && (m.OwnerEnded || lease.Quit) && !lease.wasOwner(from.Session):
		return s.move(from, now)

	case lease.Owner.SharesProcess(from.Session) && !lease.Quit && !m.Multiplexed:
		switch m.Origin {
		case Running:
			return Unchanged
		case Cleared, Forked:
			return s.move(from, now)
		default: // the process was switched to another conversation
			return s.Leave()
		}

	case lease.wasOwner(from.Session), m.Kinship != Copy && from.ID != lease.Owner.ID:
		s.forgetCopy(m)
		return Unchanged

	case m.Stay:
		if s.noteCopy(m) {
			return Refused
		}

	case m.HumanSpoke:
		old, lends := lease.Owner, !m.OwnerEnded && !lease.Quit
		if s.Transfer(from, now); lends {
			lease.Former[len(lease.Former)-1] = Former{Owner: old, Lender: true}
		}
		return HandedOver

	default:
		s.noteCopy(m)
	}
	return Unchanged
}

// Adopt gives a lease that has no owner its first.
func (s *State) Adopt(owner Owner, now Instant) Change {
	if s.Lease.Owned() {
		return Unchanged
	}
	s.Lease.Owner = owner
	s.Restart(now)
	return Adopted
}

// Succeed gives the lease of an owner that has ended to the next conversation, under
// a new generation. A session that is no longer the owner changes nothing.
func (s *State) Succeed(ended Session, next Owner, now Instant) Change {
	if !s.Lease.Owned() || s.Lease.Owner.Session != ended || ended.Is(next.Session) {
		return Unchanged
	}
	s.Transfer(next, now)
	return HandedOver
}

// Transfer gives the lease to another branch, under a new generation.
func (s *State) Transfer(to Owner, now Instant) { s.ArmFor(to, s.Lease.Prompt, now) }

// ArmFor is [State.Transfer] with the named prompt.
func (s *State) ArmFor(to Owner, prompt string, now Instant) {
	s.liftQuit(now)
	s.replaceOwner(to)
	s.Arm(prompt, now)
	s.Request(CauseArmed, "", now)
	s.Ledger.Turn = Turn{}
}

// Return gives the lease back after its owner has ended, to the last lender
// that still lives. A session that is no longer the owner changes nothing.
func (s *State) Return(ended Session, lives func(Owner) bool, now Instant) Change {
	if !s.Lease.Owner.Is(ended) {
		return Unchanged
	}
	for _, f := range slices.Backward(s.Lease.Former) {
		if f.Lender && lives(f.Owner) {
			s.Transfer(f.Owner, now)
			return Returned
		}
	}
	return Unchanged
}

// move follows the conversation. The generation stays, so that a timer which
// moved too stays good.
func (s *State) move(to Owner, now Instant) Change {
	if !s.Lease.Owner.SharesProcess(to.Session) {
		s.Restart(now)
		s.Ledger.Turn = Turn{}
	}
	s.liftQuit(now)
	s.replaceOwner(to)
	return Moved
}

func (s *State) replaceOwner(to Owner) {
	lease := &s.Lease
	old := lease.Owner
	if old.SharesProcess(to.Session) {
		to.Address = old.Address.With(to.Address)
	}
	if lease.Owned() && !old.Is(to.Session) {
		lease.Former = append(lease.Former, Former{Owner: Owner{Session: old.Session}})
		s.dropWatch()
	}
	lease.Former = keepLast(slices.DeleteFunc(lease.Former, func(f Former) bool { return f.Is(to.Session) }), maxFormer)
	lease.Owner = to
	s.Ledger.Copies = slices.DeleteFunc(s.Ledger.Copies, to.Is)
}

// wasOwner reports whether a session is a branch that the lease has left. It
// stays one when resumed in another process, unless it shares the owner's id.
func (l Lease) wasOwner(s Session) bool {
	return slices.ContainsFunc(l.Former, func(f Former) bool {
		return f.Is(s) || f.ID == s.ID && s.ID != l.Owner.ID
	})
}
