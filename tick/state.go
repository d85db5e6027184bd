package tick

import (
	"slices"
)

// State is all that is on record about one agent's heartbeat.
type State struct {
	Secret Secret
	Lease  Lease
	Tick   Tick
	Ledger Ledger
	// Requests is the saved list of what waits. Read it with [State.Waiting].
	Requests   []Request
	Deliveries Deliveries
	Turns      Turns
	Inbox      Inbox
	Sharing    Sharing
	// RolledBack is the generation of an older copy that was found in the files'
	// place, or 0. The lease here is the newer one, and the next change saves it.
	RolledBack Generation

	results *[]Result // see [State.TakeResults]
}

// A Tick is the last beat that counted.
type Tick struct {
	At         Instant    `json:"at"`
	Generation Generation `json:"generation"`
	Prompt     string     `json:"prompt"`
	// N is the highest number counted so far. Numbers rise across generations.
	N uint64 `json:"n"`
	Session
}

// A Lease says which beats are current, and who may bring them.
type Lease struct {
	Agent      string     `json:"agent"`
	Generation Generation `json:"generation"`
	Prompt     string     `json:"prompt"`
	Owner      Owner      `json:"owner,omitzero"`
	Terms      Terms      `json:"terms,omitzero"`
	// Former lists past owners, oldest first. None wins the lease back by talking.
	Former []Former `json:"former,omitempty"`
	// Restarted is when the count towards the deadline last began afresh.
	Restarted Instant `json:"restarted"`
	Pause     Pause   `json:"pause,omitzero"`
	// Quit is set from the moment the human ends the owner on purpose.
	Quit bool `json:"quit,omitempty"`
	// Notice waits to be shown to the human in the owner's conversation.
	Notice string `json:"notice,omitempty"`
}

// Owned reports whether the lease has an owner.
func (l Lease) Owned() bool { return l.Owner.Session != Session{} }

// PostNotice leaves a sentence for the human in the owner's conversation.
func (l *Lease) PostNotice(text string) { l.Notice = text }

// TakeNotice returns the notice, which is about to be shown, and drops it.
func (l *Lease) TakeNotice() (text string) {
	text, l.Notice = l.Notice, ""
	return text
}

// GoodTick returns when the last beat counted, or never while beats are
// failing. Failed beats tick too, and a verdict such as paused can hide that.
func (s *State) GoodTick() Instant {
	if s.Ledger.Failure.Count > 0 {
		return Instant{}
	}
	return s.Tick.At
}

// Arm starts a new generation with the named prompt. Only the first arming
// after a tick restarts the count, or an agent that re-arms without ever
// beating could put the deadline off for good.
func (s *State) Arm(prompt string, now Instant) {
	s.Lease.Generation++
	s.Lease.Prompt = prompt
	if s.Lease.Restarted.IsZero() || now.Follows(s.Tick.At, s.Lease.Restarted) {
		s.Lease.Restarted = now
	}
	s.Ledger.Timer = Timer{Lost: s.Ledger.Timer.Lost, Renewed: s.Ledger.Timer.Renewed}
}

// Reset forgets everything but the inbox, and the numbers that must never be used
// again. The state must be armed before it is saved.
func (s *State) Reset() {
	s.Lease = Lease{Agent: s.Lease.Agent, Generation: s.Lease.Generation}
	s.Ledger = Ledger{Sent: Attempt{N: max(s.Ledger.Sent.N, s.Tick.N)}, Signals: s.Ledger.Signals}
	s.Tick, s.Requests, s.Deliveries, s.Turns, s.Sharing.Grant = Tick{}, nil, Deliveries{}, Turns{}, Grant{}
}

// Restart begins the count afresh and asks for a beat at once. What was in
// flight to the conversation as it was is no longer waited for.
func (s *State) Restart(now Instant) {
	s.Lease.Restarted = now
	s.Request(CauseRestarted, "", now)
	s.Ledger.Flying = nil
}

// Issue numbers and signs the next message of a kind. Save the state before
// the message leaves, so that a crash cannot reuse a number.
func (s *State) Issue(kind Kind, now Instant) Stamp {
	l := &s.Ledger
	if kind != Beat {
		l.Signals = s.lastSignal() + 1
		return s.stamp(kind, l.Signals)
	}
	n := s.lastBeat() + 1
	l.Sent = Attempt{N: n, At: now, Error: l.Sent.Error}
	l.Flying = keepLast(append(l.Flying, n), maxFlying)
	l.Hold.end()
	s.clearRequests()
	return s.stamp(Beat, n)
}

// Delivered records that the route took beat n. Until then, the error of the
// try before stands, or a route that hangs would never be seen to fail.
func (s *State) Delivered(n uint64) {
	if s.Ledger.Sent.N == n {
		s.Ledger.Sent.Error = ""
	}
}

// Undelivered records that the route did not take beat n.
func (s *State) Undelivered(n uint64, cause error) {
	s.Ledger.dropFromFlight(n)
	if s.Ledger.Sent.N == n {
		s.Ledger.Sent.Error = cause.Error()
	}
}

// Arrived reports whether a message is the last of its kind to have been accepted,
// or a run that is no longer on its way.
func (s *State) Arrived(stamp Stamp) bool {
	if stamp.Kind == Job {
		r, _ := s.Inbox.stamped(stamp)
		return !r.isOut()
	}
	return s.counted(stamp.Kind) == stamp.N
}

// Lost counts the beats handed over since the last tick.
func (s *State) Lost() int {
	counted, _ := slices.BinarySearch(s.Ledger.Flying, s.Tick.N+1)
	return len(s.Ledger.Flying) - counted
}

// TimerStamp returns the stamp for the agent's own timer to carry.
func (s *State) TimerStamp() Stamp { return s.stamp(Beat, 0) }

func (s *State) stamp(kind Kind, n uint64) Stamp {
	l := s.Lease
	return s.Secret.Sign(Stamp{Kind: kind, Agent: l.Agent, Prompt: l.Prompt, Generation: l.Generation, N: n})
}

func keepLast[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
