package tick

import (
	"cmp"
	"fmt"
	"time"
)

// Turns is what is known of the model's work on our messages.
type Turns struct {
	Watch Watch `json:"watch,omitzero"`
	// Missed is the run of beats that arrived and did not reach the model.
	Missed Streak `json:"missed,omitzero"`
	// Runaway is the run of turns that looped, overran or stalled.
	Runaway Streak `json:"runaway,omitzero"`
	// Empty counts the beats in a row whose reply had no text.
	Empty int `json:"empty,omitempty"`
	// Failed is when a beat last went without an answer, and Lifts the end of the
	// limit behind that, if it named one.
	Failed Instant   `json:"failed,omitzero"`
	Lifts  time.Time `json:"lifts,omitzero"`
	// Cut is the time of the last tick whose turn went with its process, before any reply.
	Cut time.Time `json:"cut,omitzero"`
	// Remark is the last thing about a turn that the human should hear, short of its failure.
	Remark Remark `json:"remark,omitzero"`
	// Revived is when the conversation was last started again after a crash.
	Revived Instant `json:"revived,omitzero"`
	// Tested is what became of the last test. Its problem is empty if the model answered.
	Tested TestResult `json:"tested,omitzero"`
}

// A Streak is a run of turns that went wrong, with the latest cause.
type Streak struct {
	Problem
	Since Instant `json:"since"`
	Count int     `json:"count"`
}

// A TestResult says whether a test got through to the model.
type TestResult struct {
	N uint64 `json:"n"`
	Problem
}

// An Ending is how a turn ended. The zero value is a reply.
type Ending struct {
	Error *TurnError
	// Interrupted is set if the human cut the turn short, which proves nothing.
	Interrupted bool
	// Empty is set if the reply had no text.
	Empty bool
	// Reply is the model's final text, if it is to be kept; see [State.OwnsReply].
	Reply string
	// Cost is that of the whole turn. It is nil if the harness does not say.
	Cost *Tokens
}

const (
	// One swallowed beat may be chance, such as a hook that was being updated.
	missesToFail  = 2
	emptiesToWarn = 3
)

// LongestLimit is longer than any plan's limit. A reset further off was misread, and is ignored.
const LongestLimit = 35 * 24 * time.Hour

// EndTurn records how a turn in the owner ended, and reports whether it was a beat's.
func (s *State) EndTurn(end Ending, p Policy, now Instant) (beat bool) {
	beat = !s.Ledger.Turn.At.IsZero()
	switch {
	case s.Watching():
		s.endWatch(end, beat, p, now)
	case beat && (end.Cost != nil || !end.Interrupted):
		s.spend(end.Cost, p, now)
	}
	if end.Error == nil && !end.Interrupted {
		s.Inbox.Limit = Backoff{}
	}
	switch {
	case end.Interrupted:
		s.Ledger.Turn = Turn{}
	case !beat:
		if end.Error == nil && s.unanswered() {
			s.Request(CauseRetry, "", now)
		}
	case end.Error == nil:
		s.answer(end.Empty, p, now)
	default:
		s.fail(*end.Error, now)
	}
	return beat
}

func (s *State) endWatch(end Ending, beat bool, p Policy, now Instant) {
	w := &s.Turns.Watch
	if end.Cost != nil {
		s.charge(*end.Cost, p, now)
	} else if !w.Ended && w.Charged == (Tokens{}) {
		s.spend(nil, p, now)
	}
	if !w.Ended {
		s.settleWatched(end, beat, p, now)
	}
	w.Ended, w.Prolonged, w.Interim, w.Active = true, false, "", now
	switch {
	case end.Error != nil:
		s.settleTest(end.Error.Problem)
	case end.Interrupted:
		s.settleTest(Problem{Unanswered, "its turn was interrupted"})
	default:
		s.settleTest(Problem{})
	}
}

func (s *State) settleTest(result Problem) {
	if w := &s.Turns.Watch; w.Test != 0 {
		s.Turns.Tested, w.Test = TestResult{w.Test, result}, 0
	}
}

func (s *State) answer(empty bool, p Policy, now Instant) {
	t := &s.Turns
	s.Ledger.Answer(now)
	t.Missed, t.Failed, t.Lifts = Streak{}, Instant{}, time.Time{}
	if t.Empty++; !empty {
		t.Empty = 0
	}
	if d, underWay := s.Delivering(now); underWay && !s.Watching() && p.TurnLimit > 0 && now.Since(d.Started) >= p.TurnLimit {
		why := Problem{Overrun, fmt.Sprintf("has run for %s; turn_limit is %s", Span(now.Since(d.Started)), Span(p.TurnLimit))}
		t.Runaway = Streak{why, cmp.Or(t.Runaway.Since, d.Started), t.Runaway.Count + 1}
	} else if !t.Watch.RanAway {
		t.Runaway = Streak{}
	}
}

func (s *State) fail(cause TurnError, now Instant) {
	t := &s.Turns
	t.Failed, t.Lifts = now, time.Time{}
	if wait := cause.RetryAt.Sub(now.Wall); wait > 0 && wait <= LongestLimit {
		t.Lifts = cause.RetryAt
	}
	if cause.Reason != Unanswered {
		t.Missed = Streak{}
	} else if t.Missed = (Streak{cause.Problem, cmp.Or(t.Missed.Since, s.Ledger.Turn.At), t.Missed.Count + 1}); t.Missed.Count < missesToFail {
		s.Ledger.Turn = Turn{}
		return
	}
	s.Ledger.Fail(cause.Problem)
}

// unanswered reports whether the last beat that was meant for the model got no reply.
func (s *State) unanswered() bool { return s.Ledger.Failure.Count > 0 || s.Turns.Missed.Count > 0 }

// Proven is [State.GoodTick] for one who waits for the model too. It is never
// while the last beat lacks an answer, and while turn after turn runs away.
func (s *State) Proven() Instant {
	noReply := !s.Ledger.Turn.At.IsZero() && s.awaitsModel() || s.Turns.Cut.Equal(s.Tick.At.Wall)
	if noReply || s.unanswered() || s.Turns.Runaway.Count > 1 {
		return Instant{}
	}
	return s.Tick.At
}

// LastRunaway describes the last of our turns, if it looped, overran or stalled, and is over.
func (s *State) LastRunaway() (Problem, bool) {
	r, w := s.Turns.Runaway, s.Turns.Watch
	return Problem{r.Reason, "the last turn that the heartbeat began " + r.Detail + "; see what it did in the conversation"},
		r.Count > 0 && !w.RanAway
}

// TurnWarnings returns what is wrong with the model's replies, short of failing.
func (s *State) TurnWarnings() []Problem {
	var found []Problem
	if why, ok := s.LastRunaway(); ok {
		found = append(found, why)
	}
	if n := s.Turns.Empty; n >= emptiesToWarn {
		found = append(found, Problem{EmptyReplies, fmt.Sprintf("the model's last %d replies were empty; look at the conversation", n)})
	}
	return found
}

// AwaitProof opens the turn of a timer's beat that does not count yet. A timer's
// text never changes, so a human could have pasted it, and only at the end of the
// turn does the log say who spoke. A session that this beat has just made the
// owner is taken to have the timer.
func (s *State) AwaitProof(stamp Stamp, adoption Change, now Instant) {
	if adoption == Adopted {
		s.Ledger.Timer.Lost = false
	}
	s.Ledger.Turn = Turn{At: now, Unproven: stamp.String()}
}

// TakeUnproven ends the wait of [State.AwaitProof]. It returns the beat and when
// it arrived, for the caller to admit if a timer sent it.
func (s *State) TakeUnproven() (stamp Stamp, at Instant, ok bool) {
	turn := s.Ledger.Turn
	if turn.Unproven == "" {
		return Stamp{}, Instant{}, false
	}
	s.Ledger.Turn = Turn{}
	stamp, ok = FindStamp(turn.Unproven)
	return stamp, turn.At, ok
}

// TrackHold keeps [Ledger.Hold] in step with a verdict, so that a beat which a
// turn or a dialog kept waiting gets its time to arrive afterwards.
func (s *State) TrackHold(v Verdict, seen Presence, p Policy, now Instant) {
	switch {
	case !seen.Occupied():
		s.Ledger.Hold.end()
	case v == Busy, v == Blocked:
		s.Ledger.Held(p, now)
	}
}
