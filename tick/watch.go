package tick

import (
	"cmp"
	"fmt"
	"time"
)

// A Watch follows the turn that a message of ours began. Hooks cannot do that
// alone: another tool's hook may stop the message after ours has seen it, end the
// turn with no word, or prolong it past its end. So the harness's log is read too.
type Watch struct {
	// ID is the harness's name for the turn, if it has one.
	ID    string  `json:"id,omitempty"`
	Began Instant `json:"began"`
	// Active is the last sign that the turn was open.
	Active   Instant  `json:"active"`
	Progress Progress `json:"progress"`
	// Charged is what has been added to the day's spending for this turn.
	Charged Tokens `json:"charged,omitzero"`
	// Kind is that of the last message that the turn is to answer, or [FollowUp].
	Kind Kind `json:"kind,omitempty"`
	// Run is the number of the run that the turn is to answer, or 0.
	Run uint64 `json:"run,omitempty"`
	// Job, Forward and TurnLimit are that run's, or those of the task that the turn follows.
	Job       string        `json:"job,omitempty"`
	Forward   string        `json:"forward,omitempty"`
	TurnLimit time.Duration `json:"turn_limit_ns,omitempty"`
	// Test is the number of the last test that the turn is to answer, or 0.
	Test uint64 `json:"test,omitempty"`
	// Interim is what the model said before it waited for its subagents. It is the turn's reply if no other comes.
	Interim string `json:"interim,omitempty"`
	// RanAway is set once the turn has looped, overrun or stalled.
	RanAway bool `json:"ran_away,omitempty"`
	// Ended is set once the turn's outcome is on record. It may still cost more.
	Ended bool `json:"ended,omitempty"`
	// Prolonged is set if the model has gone on working since then.
	Prolonged bool `json:"prolonged,omitempty"`
}

// Watching reports whether a turn of ours may be open, so that its log must be read.
func (s *State) Watching() bool { return !s.Turns.Watch.Began.IsZero() }

// awaitsModel reports whether a message of ours has arrived, and nothing shows
// yet that the model has it.
func (s *State) awaitsModel() bool {
	w := s.Turns.Watch
	return s.Watching() && w.Kind != FollowUp && !w.Ended && w.Progress.Replies == 0 && !w.Progress.Blind
}

// WatchTurn begins to follow the turn of a message that has just been accepted.
// Call [State.YieldTurn] before accepting it.
func (s *State) WatchTurn(stamp Stamp, id, cursor string, now Instant) {
	w := &s.Turns.Watch
	if !w.is(id) {
		*w = Watch{ID: id, Began: now, Progress: Progress{Cursor: cursor}, Test: w.Test, Run: w.Run}
	}
	if w.Active, w.Ended, w.Kind = now, false, stamp.Kind; stamp.Kind == Test {
		w.Test = stamp.N
	}
	if r, open := s.Inbox.stamped(stamp); open && stamp.Kind == Job {
		w.Run, w.Job, w.Forward, w.TurnLimit = r.N, r.Job, r.Forward, r.TurnLimit
	}
}

// Same reports whether nobody has changed the watch since it was read as old.
func (w Watch) Same(old Watch) bool {
	return w.Began.Awake == old.Began.Awake && w.Active.Awake == old.Active.Awake && w.Progress.Cursor == old.Progress.Cursor
}

// goesOn reports whether a turn that is open now must be this one.
func (w Watch) goesOn() bool { return !w.Began.IsZero() && (!w.Ended || w.Prolonged) }

func (w Watch) is(id string) bool { return id != "" && id == w.ID }

// FollowTurn takes in what the log and a look show of the watched turn. If that
// ends a beat's turn which no hook has ended, it returns how.
func (s *State) FollowTurn(progress Progress, seen Presence, p Policy, now Instant) (beat *Ending) {
	if !s.Watching() {
		return nil
	}
	w := &s.Turns.Watch
	open := seen.inTurn() && !progress.Over && progress.Refusal == ""
	if open || progress.Replies > w.Progress.Replies {
		w.Active = now
	}
	s.takeProgress(progress, open, p, now)
	if sign := seen.lastSign(); open && w.goesOn() && seen.Activity == Working && !sign.IsZero() {
		if quiet := now.Wall.Sub(sign) - now.Slept(w.Began); quiet >= p.stall() {
			s.ranAway(Problem{Stuck, "has shown no sign of work for " + Span(quiet)})
		}
	}

	// The hook that ends a turn may run after the harness has turned idle.
	patience := p.Settle()
	if w.Ended {
		patience = p.Poll() / 2
	}
	switch {
	case seen.Activity == Absent:
		s.dropWatch()
	case progress.Over, progress.Refusal != "", !open && seen.Activity != Unseen && now.Since(w.Active) >= patience:
		return s.closeWatch(p, now)
	}
	return nil
}

// YieldTurn is [State.FollowTurn] for a hook, which has word of the turn with this
// id: a new message of ours if prompted is set, and else its end. The watch closes
// if that is a later turn.
func (s *State) YieldTurn(progress Progress, id string, prompted bool, p Policy, now Instant) (beat *Ending) {
	if !s.Watching() {
		return nil
	}
	w := s.Turns.Watch
	// A turn that goes on without our message may still bear its id. So does one of the
	// human's in which a task has ended.
	later := progress.Refusal != "" || progress.Over && w.Kind == FollowUp || !w.is(id) && (prompted || progress.Over)
	s.takeProgress(progress, !later, p, now)
	// Two messages that come close together may share one reply.
	shares := prompted && s.awaitsModel() && progress.Refusal == "" && now.Since(w.Began) < p.Settle()/2
	if later && !shares {
		return s.closeWatch(p, now)
	}
	return nil
}

// AwaitSubagents keeps the watched turn open past a reply, and reports true, if its
// subagents will bring another. Call [State.YieldTurn] first.
func (s *State) AwaitSubagents(id, reply string, now Instant) bool {
	w := &s.Turns.Watch
	if !s.OwnsReply(id) || !w.Progress.Pending {
		return false
	}
	w.Interim, w.Active = reply, now
	return true
}

func (s *State) takeProgress(progress Progress, open bool, p Policy, now Instant) {
	s.noteTasks(progress)
	w := &s.Turns.Watch
	w.Progress = progress
	w.Prolonged = w.Prolonged || w.Ended && progress.Tokens.Total() > w.Charged.Total()
	s.charge(progress.Tokens, p, now)
	if progress.Replies > 0 {
		s.settleTest(Problem{})
	}
	if why, ok := w.runaway(p, now); ok && (open && w.goesOn() || why.Reason == Looping) {
		s.ranAway(why)
	}
}

func (s *State) ranAway(why Problem) {
	w, streak := &s.Turns.Watch, &s.Turns.Runaway
	if !w.RanAway {
		streak.Since = cmp.Or(streak.Since, w.Began)
		streak.Count++
	}
	w.RanAway, streak.Problem = true, why
}

// charge raises the turn's cost to total. The hook and the log both report it.
func (s *State) charge(total Tokens, p Policy, now Instant) {
	charged := &s.Turns.Watch.Charged
	if more := total.Beyond(*charged); more != (Tokens{}) {
		*charged = charged.Plus(more)
		s.spend(&more, p, now)
	}
}

// NoTurnFollowed ends the detail of [Unanswered] where the log gives no cause.
const NoTurnFollowed = "no turn followed, so look for another tool's hook that stops prompts"

// closeWatch stops following the turn, and ends it by its log if no hook has.
func (s *State) closeWatch(p Policy, now Instant) (beat *Ending) {
	defer s.dropWatch()
	w := s.Turns.Watch
	if w.Ended {
		return nil
	}
	end := Ending{Cost: &w.Charged, Interrupted: w.Progress.Interrupted, Reply: w.Interim}
	switch {
	case end.Interrupted:
	case w.Progress.Error.Reason != "":
		end.Error = &w.Progress.Error
	case w.Progress.Replies == 0 && w.Progress.Blind:
		s.settleTest(Problem{}) // as with no log at all, the receipt is all that there is
		return nil
	case w.Progress.Replies == 0:
		end.Error = &TurnError{Problem: Problem{Unanswered, cmp.Or(w.Progress.Refusal, NoTurnFollowed)}}
	}
	if s.EndTurn(end, p, now) {
		return &end
	}
	return nil
}

func (s *State) dropWatch() {
	if s.awaitsModel() {
		s.Turns.Cut = s.Tick.At.Wall
	}
	s.Turns.Watch = Watch{}
}

// runaway reports whether the turn has looped, or has lasted too long.
func (w Watch) runaway(p Policy, now Instant) (Problem, bool) {
	run, lasted := w.Progress.Longest, now.Since(w.Began)
	p.TurnLimit = cmp.Or(w.TurnLimit, p.TurnLimit)
	switch {
	case p.LoopLimit > 0 && run.Calls >= p.LoopLimit:
		return Problem{Looping, fmt.Sprintf("has made the same %s call %d times in a row, and has used %d tokens", run.Tool, run.Calls, w.Charged.Total())}, true
	case p.TurnLimit > 0 && lasted >= p.TurnLimit:
		return Problem{Overrun, fmt.Sprintf("has run for %s, and has used %d tokens; turn_limit is %s", Span(lasted), w.Charged.Total(), Span(p.TurnLimit))}, true
	}
	return Problem{}, false
}
