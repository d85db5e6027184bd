package tick

import (
	"cmp"
	"fmt"
	"time"
)

// lacksRetry reports whether a failed beat is worth another try, and no timer
// is left to make one. Only a wake can bring the timer back.
func (a assessment) lacksRetry() bool {
	return a.policy.OwnTimer && a.wantsBeat() && a.Ledger.Timer.lost(a.now.Instant)
}

// retryLost returns when a beat that was sent after the failed one, and has not
// arrived, shows that the route is the trouble now. It is zero if there is none.
func (a assessment) retryLost() time.Time {
	switch sent := a.Ledger.Sent; {
	case sent.N <= a.Tick.N:
		return time.Time{}
	case sent.N == a.Tick.N+1:
		return later(a.deadline, a.now.Wall.Add(a.policy.Settle()-a.now.Since(sent.At)))
	}
	return a.deadline
}

// stillFails reports whether the last that is known of the agent is a failed turn.
func (a assessment) stillFails() bool {
	lost := a.retryLost()
	return a.Ledger.Failure.Count > 0 && !a.working() && !a.lacksRetry() && (lost.IsZero() || !a.past(lost))
}

func (a assessment) failing() Judgement {
	f := a.Ledger.Failure
	j := Judgement{Verdict: Failing, Problem: f.Problem, Line: a.failureDeadline()}
	switch lifts := a.RetryAt(); {
	case f.Reason == Unanswered:
		j.Detail = fmt.Sprintf("beats arrive, and none has reached the model for %s: %s", a.ago(cmp.Or(a.Turns.Missed.Since, f.Since)), f.Detail)
	case lifts.After(a.now.Wall):
		j.Detail = fmt.Sprintf("beats have failed for %s (%s); the next waits for the limit to lift, at %s",
			a.ago(f.Since), f.Detail, a.policy.clock(lifts))
	default:
		j.Detail = fmt.Sprintf("beats have failed for %s (%s); they are retried", a.ago(f.Since), f.Detail)
	}
	if j.Urgent, j.Review = a.past(j.Line), a.retryLost(); !j.Urgent {
		j.Review = j.Line
	}
	return j
}

// failureDeadline returns when failing beats become the human's business.
func (a assessment) failureDeadline() time.Time {
	f, p := a.Ledger.Failure, a.policy
	switch {
	case a.now.Follows(a.Lease.Restarted, f.Last) && !a.RetryAt().After(a.now.Wall):
		return p.Deadline(a.Lease.Restarted, a.now) // no beat has failed since the fresh start
	case f.Reason == Unanswered:
		return a.now.Place(f.Last) // it has happened twice, and waiting does not mend a hook
	}
	// Failed beats tick too, so the grace runs from the first of them, or from a boot since.
	return a.after(f.Since, p.Grace)
}
