package tick

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// This file takes a run from leaving to the end of its turn.

// A delivery that times out may have been running the turn, and each try then does a part of the work again.
const timeoutsToTrouble, timeoutsToFail = 2, 4

// A Backoff is a run of failures, and the wait after the last.
type Backoff struct {
	Problem
	Count int           `json:"count"`
	Since Instant       `json:"since"` // the first failure
	At    Instant       `json:"at"`    // the last
	Wait  time.Duration `json:"wait_ns"`
	// Lifts takes the place of Wait, for a limit that names its end.
	Lifts time.Time `json:"lifts,omitzero"`
	// Ticked is set if beats have got through between the failures, so that
	// the next tick shows no repair.
	Ticked bool `json:"ticked,omitempty"`
}

const (
	// A failed delivery is tried again after firstResend. The gap doubles up to
	// longestResend, but holds other runs back for longestHold at most.
	firstResend, longestResend, longestHold = 2 * time.Second, 15 * time.Minute, time.Minute
	maxDoublings                            = 16
	maxDetail                               = 300
)

func (s *State) backOff(b Backoff, why Problem, wait time.Duration, now Instant) Backoff {
	why.Detail = fmt.Sprintf("%.*s", maxDetail, why.Detail)
	since := cmp.Or(b.Since, now)
	return Backoff{Problem: why, Count: b.Count + 1, Since: since, At: now, Wait: wait, Ticked: b.Count > 0 && now.Follows(s.Tick.At, since)}
}

func (b Backoff) doubled(first, longest time.Duration) time.Duration {
	return min(first<<min(b.Count, maxDoublings), longest)
}

// end returns when the wait is over.
func (b Backoff) end(now Instant) time.Time {
	if b.At.IsZero() || !b.Lifts.IsZero() {
		return b.Lifts
	}
	return now.Wall.Add(b.Wait - now.Since(b.At))
}

// routeEnd is end for a wait that a tick or a fresh start cuts short.
func (s *State) routeEnd(b Backoff, now Instant) time.Time {
	if now.Follows(s.Lease.Restarted, b.At) || !b.Ticked && now.Follows(s.Tick.At, b.At) {
		return time.Time{}
	}
	return b.end(now)
}

// IssueRun signs a run's stamp. Save the state before the run leaves.
func (s *State) IssueRun(r Run, j JobPolicy, now Instant) Stamp {
	r.Phase, r.Sent, r.Seen, r.Beats = RunSending, now, Instant{}, s.lastBeat()
	r.Forward, r.TurnLimit = j.Forward, j.TurnLimit
	s.Inbox.put(r)
	if s.Inbox.Sent = now; r.Trigger == ByFiles {
		s.Inbox.Echo.begin(r.Depth, now.Wall)
	}
	return s.Secret.Sign(Stamp{Kind: Job, Agent: s.Lease.Agent, Prompt: r.Job, Generation: s.Lease.Generation, N: r.N})
}

// Unsendable records that a run's text could not be put together.
func (s *State) Unsendable(r Run, why Problem, now Instant) {
	r.Backoff = s.backOff(r.Backoff, why, r.Backoff.doubled(firstResend, longestHold), now)
	s.Inbox.put(r)
}

// Withheld records that a run's route saw a draft, a dialog or a turn, and kept it back.
// That is no failure, and nothing of it has reached the model.
func (s *State) Withheld(stamp Stamp, why Problem, p Policy, now Instant) {
	in := &s.Inbox
	if r, ok := in.stamped(stamp); ok && r.Phase == RunSending {
		r.Phase = RunWaiting
		in.put(r)
		in.Route = Backoff{Problem: why, Count: in.Route.Count, At: now, Wait: min(p.Poll(), firstResend)}
	}
}

// endRunDelivery records the route's result.
func (s *State) endRunDelivery(stamp Stamp, result error, now Instant) {
	in := &s.Inbox
	if in.Echo.covers(in.Sent.Wall) { // a command may go on writing after it has reported
		in.Echo.To = later(in.Echo.To, now.Wall)
	}
	switch r, _ := in.stamped(stamp); {
	case r.Phase != RunSending:
	case result == nil:
		r.Phase, r.Seen = RunSent, now
		in.put(r)
	default:
		why, wait := Problem{SendFailed, result.Error()}, r.Backoff.doubled(firstResend, longestResend)
		if errors.Is(result, context.DeadlineExceeded) {
			if r.Timeouts++; r.Timeouts >= timeoutsToTrouble {
				wait = longestResend
			}
		}
		s.resend(r, why, wait, in.Route.doubled(firstResend, longestHold), now)
	}
}

// resend has a run wait for another try, and all the others for hold.
func (s *State) resend(r Run, why Problem, wait, hold time.Duration, now Instant) {
	r.Phase, r.Doubt, r.Backoff = RunWaiting, true, s.backOff(r.Backoff, why, wait, now)
	s.Inbox.put(r)
	s.Inbox.Route = s.backOff(s.Inbox.Route, why, hold, now)
}

// awaits reports whether a stamp is that of a run which has yet to arrive.
func (s *State) awaits(stamp Stamp) bool {
	r, open := s.Inbox.stamped(stamp)
	return open && r.Phase != RunArrived
}

func (s *State) receiveRun(stamp Stamp) {
	r, _ := s.Inbox.stamped(stamp)
	r.Phase, r.Backoff = RunArrived, Backoff{}
	s.Inbox.put(r)
	s.Inbox.Route = Backoff{}
}

// settleRun ends a run with its turn, unless a limit or a login refused it.
func (s *State) settleRun(r Run, end Ending, p Policy, now Instant) {
	switch cause := end.Error; {
	case end.Interrupted:
		s.endRun(r, RunCancelled, Problem{Interrupted, "its turn was interrupted in the conversation"}, end, p, now)
	case cause == nil:
		s.endRun(r, RunAnswered, Problem{}, end, p, now)
	case cause.Reason == RateLimit, cause.Reason == Auth:
		in := &s.Inbox
		r.Phase, r.Doubt, r.Cost = RunWaiting, true, r.Cost.Plus(*cmp.Or(end.Cost, &Tokens{}))
		in.put(r)
		in.Limit = s.backOff(in.Limit, cause.Problem, in.Limit.doubled(min(p.Schedule.Cadence(), firstRetry), longestRetry), now)
		if wait := cause.RetryAt.Sub(now.Wall); wait > 0 && wait <= LongestLimit {
			in.Limit.Lifts = cause.RetryAt.Add(p.Settle() / 4) // our clock may be ahead of the provider's
		}
	default:
		s.endRun(r, RunFailed, cause.Problem, end, p, now)
	}
}

// EndReported is [State.EndTurn] for a program with no hooks, which reports a message
// that has just been accepted together with the end of its turn.
func (s *State) EndReported(stamp Stamp, end Ending, p Policy, now Instant) (beat bool) {
	if r, open := s.Inbox.stamped(stamp); stamp.Kind != Job {
		s.keepReply(stamp.Kind, end, now)
	} else if open {
		s.settleRun(r, end, p, now)
	}
	if stamp.Kind == Test && end.Error != nil {
		s.Turns.Tested = TestResult{stamp.N, end.Error.Problem}
	}
	return s.EndTurn(end, p, now)
}

// settleWatched passes the end of the watched turn on to the message that began it.
func (s *State) settleWatched(end Ending, beat bool, p Policy, now Instant) {
	w := &s.Turns.Watch
	if end.Cost != nil || w.Charged != (Tokens{}) {
		end.Cost = new(w.Charged)
	}
	switch r, open := s.Inbox.Run(w.Run); {
	case open:
		w.Run = 0
		s.settleRun(r, end, p, now)
	case beat:
		s.keepReply(Beat, end, now)
	case w.Kind == Wake, w.Kind == Test:
		s.keepReply(w.Kind, end, now)
	case w.Kind == FollowUp:
		s.keepFollowUp(end, now)
	}
}

// OwnsReply reports whether the turn with this id, which is ending, is known to be
// the watched one. No other turn's reply may be kept, since it may be the human's.
func (s *State) OwnsReply(id string) bool {
	w := s.Turns.Watch
	if w.Kind == FollowUp && w.Progress.Replies == 0 { // only the log says who began it
		return false
	}
	return s.Watching() && !w.Ended && (w.is(id) || !w.Progress.Blind)
}
