package tick

import (
	"time"
)

// A Remark is something that befell a turn, such as a refused permission.
type Remark struct {
	Problem
	At Instant `json:"at"`
}

// remarkLife lets a remark on the night's work last until the morning.
const remarkLife = 24 * time.Hour

// Remark records one, in place of the last.
func (s *State) Remark(what Problem, now Instant) { s.Turns.Remark = Remark{what, now} }

// RecentRemark returns the last remark, if it is from the last day.
func (s *State) RecentRemark(now Instant) (Remark, bool) {
	r := s.Turns.Remark
	return r, !r.At.IsZero() && now.Age(r.At) < remarkLife
}

// Revive is [State.Restart] for a conversation that has been started again after a crash.
func (s *State) Revive(now Instant) {
	s.Turns.Revived = now
	s.Restart(now)
}

// Crashed reports whether the conversation was revived, and has answered no beat since.
func (s *State) Crashed(now Instant) bool { return now.Follows(s.Turns.Revived, s.Ledger.Answered) }
