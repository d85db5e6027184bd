package tick

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A RunOutcome is how a run ended.
type RunOutcome string

// Each run ends as one of these.
const (
	RunAnswered  RunOutcome = "answered"
	RunFailed    RunOutcome = "failed"    // it arrived, and its turn came to no answer
	RunMissed    RunOutcome = "missed"    // it expired first
	RunCancelled RunOutcome = "cancelled" // by the user, its gate or a pause
)

// A Result is the end of a run, the reply to any other message of ours, or a [FollowUp].
type Result struct {
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	N    uint64    `json:"n,omitempty"`

	// These are a run's own. A follow-up of one has its Job.
	Job      string    `json:"job,omitempty"`
	Trigger  Trigger   `json:"trigger,omitempty"`
	Due      time.Time `json:"due,omitzero"`
	Reminder bool      `json:"reminder,omitempty"`
	Merged   int       `json:"merged,omitempty"`
	Key      string    `json:"key,omitempty"`

	Outcome RunOutcome `json:"outcome"`
	Reason  Reason     `json:"reason,omitempty"`
	Detail  string     `json:"detail,omitempty"`
	Tokens  *Tokens    `json:"tokens,omitempty"` // nil if the harness does not say
	Reply   string     `json:"reply,omitempty"`
	// Forward is the job's setting, or "" for the agent's.
	Forward string `json:"-"`
}

// Name is that of [Run.Name].
func (r Result) Name() string { return runName(r.Job, r.Trigger) }

// Sentence says how a run ended, and why.
func (r Result) Sentence(p Policy) string {
	outcome := "was " + string(r.Outcome)
	if r.Outcome == RunFailed {
		outcome = string(r.Outcome)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, due %s, %s: %s", r.Name(), p.clock(r.Due), outcome, r.Detail), ": ")
}

// IsSetback reports whether a run came to nothing, and nobody meant it to.
func (r Result) IsSetback() bool { return r.Outcome == RunFailed || r.Outcome == RunMissed }

// Filed holds positions in the caller's log of results. Each only rises.
type Filed struct {
	// Last is the last result that this state reflects.
	Last int64 `json:"last,omitempty"`
	// Reply is the last to forward, and Setback the last for which [Result.IsSetback].
	Reply   int64 `json:"reply,omitempty"`
	Setback int64 `json:"setback,omitempty"`
}

// TakeResults returns the results of the changes so far. A [Store] does not save
// them: write them to a log before the state is saved, and after a crash between the
// two, [State.Replay] them.
func (s *State) TakeResults() (results []Result) {
	if s.results != nil {
		results, s.results = *s.results, nil
	}
	return results
}

// File records how far the log of results has come.
func (s *State) File(f Filed) {
	old := s.Inbox.Filed
	s.Inbox.Filed = Filed{max(old.Last, f.Last), max(old.Reply, f.Reply), max(old.Setback, f.Setback)}
}

// Replay ends the run that a result is of, unless that has been done.
func (s *State) Replay(result Result, p Policy) {
	in := &s.Inbox
	r, open := in.stamped(Stamp{Prompt: result.Job, N: result.N})
	if !open {
		return
	}
	in.Runs = slices.DeleteFunc(slices.Clone(in.Runs), func(other Run) bool { return other.N == r.N })
	if w := &s.Turns.Watch; w.Run == r.N {
		w.Run = 0
	}
	if r.Trigger == ByFiles && r.Phase != RunWaiting {
		in.Echo.To = later(in.Echo.To, result.Time)
	}
	if result.Reason == CutShort {
		in.Unfinished = keepLast(append(slices.Clip(in.Unfinished), r.Name()), maxUnfinished)
	}
	if r.Trigger.IsMessage() {
		in.Messages.take(result, p)
	} else if record, kept := in.Jobs[r.Job]; kept {
		record.take(result, p)
		in.putJob(r.Job, record)
	}
}

const maxUnfinished = 8

// TakeUnfinished returns the names of the runs that were cut short, which the agent
// is about to be told.
func (s *State) TakeUnfinished() (names []string) {
	names, s.Inbox.Unfinished = s.Inbox.Unfinished, nil
	return names
}

func (s *State) endRun(r Run, outcome RunOutcome, why Problem, end Ending, p Policy, now Instant) {
	result := Result{
		Time: now.Wall, Kind: Job, N: r.N, Job: r.Job, Trigger: r.Trigger, Due: r.Due, Reminder: r.Reminder, Merged: r.Merged, Key: r.Key,
		Outcome: outcome, Reason: why.Reason, Detail: why.Detail, Reply: end.Reply, Forward: r.Forward,
	}
	if end.Cost != nil || r.Cost != (Tokens{}) {
		result.Tokens = new(r.Cost.Plus(*cmp.Or(end.Cost, &Tokens{})))
	}
	s.Replay(result, p)
	s.emit(result)
}

// keepReply makes a result of the reply to a beat, a wake or a test.
func (s *State) keepReply(kind Kind, end Ending, now Instant) {
	if end.Reply != "" && end.Error == nil {
		s.emit(Result{Time: now.Wall, Kind: kind, N: s.counted(kind), Outcome: RunAnswered, Tokens: end.Cost, Reply: end.Reply})
	}
}

func (s *State) emit(r Result) { s.results = new(append(slices.Clip(s.TakeResults()), r)) }
