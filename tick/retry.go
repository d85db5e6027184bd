package tick

import (
	"fmt"
	"time"
)

// A beat that got no answer is tried again after firstRetry or a cadence, whichever
// is less. The gap doubles, up to maxBackoff cadences or longestRetry.
const (
	firstRetry, longestRetry = 5 * time.Minute, time.Hour
	maxBackoff               = 8
)

// RetryAt returns when the limit that beats are failing on lifts, or the zero
// time if it has named none.
func (s *State) RetryAt() time.Time {
	if s.Ledger.Failure.Count == 0 {
		return time.Time{}
	}
	return s.Turns.Lifts
}

// retry returns when a beat that got no answer is due again, whatever the schedule
// says. It is zero if there is none, or if the next try has been made.
func (s *State) retry(p Policy, now Instant) time.Time {
	failed := now.latest(s.Turns.Failed, s.Ledger.Failure.Last)
	if !s.unanswered() || now.Follows(now.latest(s.Ledger.Sent.At, s.Ledger.Excused), failed) {
		return time.Time{}
	}
	if lifts := s.RetryAt(); !lifts.IsZero() {
		return lifts.Add(p.Settle() / 4) // our clock may be ahead of the provider's
	}
	cadence := p.Schedule.Cadence()
	doublings := min(max(s.Ledger.Failure.Count-1, 0), maxBackoff)
	return now.Place(failed).Add(min(min(cadence, firstRetry)<<doublings, maxBackoff*cadence, longestRetry))
}

// backoff returns the time before which beats are skipped, and why.
func (s *State) backoff(p Policy, f Facts) (until time.Time, why Problem) {
	failure, retry := s.Ledger.Failure, s.retry(p, f.Now.Instant)
	failing := Problem{BackingOff, "the last beat failed: " + string(failure.Reason)}
	switch {
	case !s.RetryAt().IsZero() && !retry.IsZero() && !s.requested(CauseRetry):
		return retry, failing
	case s.wantsBeat(CauseOwed):
		return until, why
	// A detached route that outlives the owner has put the beat somewhere.
	case s.Lost() > 0 && (f.Queues || f.Presence.Activity == Absent):
		// Less half a cadence, so that the slot at the end of the gap is not missed by a hair.
		return f.Now.Place(s.Ledger.Sent.At).Add(p.RetryGap(s.Lost()) - p.Schedule.Cadence()/2),
			Problem{Outstanding, fmt.Sprintf("beat %d may still be waiting in the harness", s.Ledger.Sent.N)}
	case failure.Count > 0:
		return retry, failing
	}
	return until, why
}
