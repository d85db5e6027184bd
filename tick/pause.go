package tick

import (
	"fmt"
	"time"
)

// A Pause stops beats and wakes.
type Pause struct {
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"` // zero: until resumed
}

// Holds reports whether the pause is in force at t.
func (p Pause) Holds(t time.Time) bool {
	return !p.At.IsZero() && (p.Until.IsZero() || t.Before(p.Until))
}

// RanOut reports whether a timed pause has ended, and waits for [State.Resume].
func (p Pause) RanOut(t time.Time) bool { return !p.At.IsZero() && !p.Holds(t) }

// Paused says whether the agent is to get no beats and no wakes, and why.
func (l Lease) Paused(now time.Time) (Problem, bool) {
	switch {
	case l.Pause.Holds(now) && l.Pause.Until.IsZero():
		return Problem{ByUser, fmt.Sprintf("paused; `heartbeat resume %s` carries on", l.Agent)}, true
	case l.Pause.Holds(now):
		return Problem{ByUser, "paused for another " + Span(l.Pause.Until.Sub(now))}, true
	case l.Quit:
		return Problem{Quit, "the conversation was quit; resume it to carry on"}, true
	}
	return Problem{}, false
}

// paused is [Lease.Paused] as a judgement. It also knows of a quit that has been
// seen, and not yet recorded.
func (s *State) paused(seen Presence, now time.Time) (Judgement, bool) {
	why, paused := s.Lease.Paused(now)
	if !paused && seen.Quit() {
		why, paused = seen.Problem(), true
	}
	j := Judgement{Verdict: Paused, Problem: why}
	if why.Reason == ByUser {
		j.Review = s.Lease.Pause.Until
	}
	return j, paused
}

// Pause stops beats and wakes for d, or until [State.Resume] if d is 0.
func (s *State) Pause(d time.Duration, now Instant) {
	s.Lease.Pause = Pause{At: now.Wall}
	if d > 0 {
		s.Lease.Pause.Until = now.Wall.Add(d)
	}
}

// Resume lifts a pause, restarts the count and asks for a beat at once.
func (s *State) Resume(now Instant) {
	s.Lease.Pause = Pause{}
	s.skipPause(now)
	s.Restart(now)
}

// Leave records that the human has ended the owner's conversation on purpose.
func (s *State) Leave() Change {
	if s.Lease.Quit {
		return Unchanged
	}
	s.Lease.Quit = true
	return Left
}

func (s *State) liftQuit(now Instant) {
	if s.Lease.Quit {
		s.Lease.Quit = false
		s.skipPause(now)
		s.Restart(now)
	}
}

// skipPause records that no beat and no job was due before now.
func (s *State) skipPause(now Instant) {
	if s.Ledger.Slot = (Instant{}); len(s.Inbox.Jobs) > 0 {
		s.Inbox.Resumed = now
	}
}
