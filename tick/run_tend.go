package tick

import (
	"cmp"
	"time"
)

// TendInbox makes the changes that time, the settings and a look call for: it ends
// the runs that have expired or were cut short, finds those that were lost on the way,
// and queues the jobs that are due. It reports whether there were any.
//
// A run is not ended by the call that queued it, so each result is of a saved run.
func (s *State) TendInbox(p Policy, f Facts) (changed bool) {
	changed = s.trackJobs(f)
	if p.awake(f.Now).After(f.Now.Wall) { // the machine may go back to sleep
		return changed
	}
	_, paused := s.paused(f.Presence, f.Now.Wall)
	for _, r := range s.Inbox.Runs {
		changed = s.tendRun(r, paused, p, f) || changed
	}
	for _, j := range f.Jobs {
		changed = !paused && j.scheduled() && s.Sharing.Holds(f.Now.Instant) && s.queueDue(j, f.Now.Instant) || changed
	}
	return changed
}

// InboxReview returns when the clock alone next gives [State.TendInbox] work, or zero.
func InboxReview(s State, p Policy, f Facts) (next time.Time) {
	for _, j := range f.Jobs {
		next = soonest(next, NextDue(s, j, f))
	}
	for _, r := range s.Inbox.Runs {
		switch _, delivering := s.Delivering(f.Now.Instant); {
		case s.inSuspense(r, f.Now.Instant):
		case r.Phase == RunWaiting:
			next = soonest(next, r.Expires)
		case r.Phase == RunSending && delivering, !f.Detached:
			next = soonest(next, f.Now.Wall.Add(p.Poll()))
		case r.isOut():
			next = soonest(next, r.givenUp(p, f.Now.Instant))
		}
	}
	if next.IsZero() {
		return next
	}
	if next = later(next, p.awake(f.Now)); !next.After(f.Now.Wall) { // the change could not be saved
		return f.Now.Wall.Add(p.Poll())
	}
	return next
}

// givenUp returns when a run that has left is no longer waited for. A program that
// reports only at the end of a turn may be working on it for hours.
func (r Run) givenUp(p Policy, now Instant) time.Time {
	return later(r.Expires, now.Wall.Add(p.stall()-now.Since(r.Sent)))
}

func (s *State) tendRun(r Run, paused bool, p Policy, f Facts) (changed bool) {
	now := f.Now.Instant
	d, delivering := s.Delivering(now)
	_, wanted := f.job(r.Job)
	switch {
	case s.Turns.Watch.Run == r.N, delivering && d.Kind == Job && d.N == r.N:
		return false
	case r.Phase == RunArrived:
		s.endRun(r, RunFailed, Problem{CutShort, "the conversation ended or moved before its turn was over, so it may be half done"}, Ending{}, p, now)
	case r.isOut():
		return s.tendOut(r, p, f)
	case s.inSuspense(r, now):
		if s.Sharing.Grant.Tenure != 0 {
			return false
		}
		s.Cancel(r, movedAway, p, now)
	case !wanted && !r.Trigger.IsMessage():
		s.Cancel(r, Problem{ByUser, "the job was removed"}, p, now)
	case f.Detached && r.Timeouts >= timeoutsToFail:
		s.endRun(r, RunFailed, r.Backoff.Problem, Ending{}, p, now)
	case now.Wall.Before(r.Expires):
		return false
	case r.Trigger == BySchedule && (paused || !r.Expires.After(now.Place(s.Inbox.Resumed))):
		s.Cancel(r, Problem{ByUser, "the agent was paused"}, p, now)
	default:
		s.endRun(r, RunMissed, s.whyMissed(r, p, f), Ending{}, p, now)
	}
	return true
}

// inSuspense reports whether a job's run waits on a machine that does not hold the agent.
// It does not expire there, since another machine may have served it.
func (s *State) inSuspense(r Run, now Instant) bool {
	return r.Phase == RunWaiting && !r.Trigger.IsMessage() && !s.Sharing.Holds(now)
}

// tendOut looks after a run that has left, and has not arrived.
func (s *State) tendOut(r Run, p Policy, f Facts) (changed bool) {
	now := f.Now.Instant
	switch seen, waited := f.Presence, now.Since(cmp.Or(r.Seen, r.Sent)); {
	case f.Detached && r.Phase == RunSending:
		s.resend(r, Problem{SendFailed, "its delivery was cut short"}, 0, 0, now)
	case !now.Wall.Before(r.givenUp(p, now)):
		s.endRun(r, RunMissed, Problem{NotArrived, "it was handed over, and never reported"}, Ending{}, p, now)
	// A program works through its own queue in order, so a later beat shows that the run is not in it.
	case f.Detached && s.Tick.N > r.Beats, !f.Detached && (seen.Activity == Absent || seen.Activity == Idle && waited >= p.Settle()):
		gap := min(p.RetryGap(r.Backoff.Count), longestRetry) // slow, since each try may yet arrive
		s.resend(r, Problem{NotArrived, "it was handed over, and did not arrive"}, gap, gap, now)
	case !f.Detached && seen.Occupied() && waited >= p.Settle()/2:
		r.Seen = now
		s.Inbox.put(r)
	default:
		return false
	}
	return true
}

func (s *State) whyMissed(r Run, p Policy, f Facts) Problem {
	why, _ := WhyWaits(*s, p, f, r)
	switch {
	case f.Now.Wall.Sub(r.Expires) > p.Settle() && r.Backoff.Count == 0: // nobody was there when it expired
	case why.Reason != "":
		return why
	case r.Backoff.Count > 0:
		return r.Backoff.Problem
	case f.Now.Follows(s.Inbox.Sent, f.Now.Add(r.Due.Sub(f.Now.Wall))):
		return Problem{Outstanding, "other runs took all the time"}
	}
	return Problem{NotSent, "the machine was off or asleep, or the scheduler was not running"}
}

// soonest is [earlier], with the zero time for never.
func soonest(a, b time.Time) time.Time { return earlier(cmp.Or(a, b), cmp.Or(b, a)) }
