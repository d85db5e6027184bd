package tick

import (
	"fmt"
	"time"
)

// A Verdict is the state of a heartbeat in one word.
type Verdict string

// The verdicts. The first that applies is given.
const (
	Paused   Verdict = "paused"   // by the user, or the user quit the conversation
	Unknown  Verdict = "unknown"  // we cannot check
	Gone     Verdict = "gone"     // the owner ended in any other way
	Blocked  Verdict = "blocked"  // a due beat is kept out
	Failing  Verdict = "failing"  // the last beat arrived and its turn failed
	Busy     Verdict = "busy"     // a due beat waits behind an open turn
	Stale    Verdict = "stale"    // past the line, or the agent's timer is lost
	Starting Verdict = "starting" // no tick yet in this generation, or since a pause
	Late     Verdict = "late"     // a due beat is clearly overdue
	Alive    Verdict = "alive"    // a fresh tick
)

// stuckAfter is how long an open turn may show no sign of work.
const stuckAfter = 3 * time.Hour

// A Judgement is a verdict with its cause and its times.
type Judgement struct {
	Verdict Verdict
	Problem
	// Urgent is set if waiting is no longer enough.
	Urgent bool
	// Line is when the tick turns stale, or did. It is zero where no line applies.
	Line time.Time
	// Review is the first time at which the clock alone can change what must
	// be done. It is zero if only an event can.
	Review time.Time
}

// Judge gives the verdict on a heartbeat.
func Judge(s State, p Policy, seen Presence, now Moment) Judgement {
	if j, paused := s.paused(now.Wall); paused {
		return j
	}
	t := newTrial(s, p, seen, now)
	switch {
	case seen.Activity == Unseen:
		return t.polled(Unknown, seen.Problem(), true)
	case seen.Activity == Absent && seen.Reason == Quit:
		return Judgement{Verdict: Paused, Problem: seen.Problem()}
	case seen.Activity == Absent:
		return Judgement{Verdict: Gone, Problem: seen.Problem(), Urgent: true, Line: t.line}
	case seen.Activity == Obstructed && t.beatWaits():
		return t.polled(Blocked, seen.Problem(), t.past(t.line))
	case t.stillFails():
		return t.failing()
	case seen.Activity == Working && t.turnHoldsBeat():
		return t.busy()
	default:
		return t.byTheClock()
	}
}

func (s *State) paused(now time.Time) (Judgement, bool) {
	j := Judgement{Verdict: Paused}
	switch pause := s.Lease.Pause; {
	case pause.Holds(now) && pause.Until.IsZero():
		j.Problem = Problem{ByUser, fmt.Sprintf("paused; `heartbeat resume %s` carries on", s.Lease.Agent)}
	case pause.Holds(now):
		j.Problem = Problem{ByUser, "paused for another " + Span(pause.Until.Sub(now))}
		j.Review = pause.Until
	case s.Lease.Quit:
		j.Problem = Problem{Quit, "the conversation was quit; resume it to carry on"}
	default:
		return Judgement{}, false
	}
	return j, true
}

// A trial holds the facts of one judgement.
type trial struct {
	State
	policy Policy
	seen   Presence
	now    Moment

	from      Instant // where the count starts
	due, line time.Time
}

func newTrial(s State, p Policy, seen Presence, now Moment) trial {
	from := now.latest(s.Tick.At, s.Ledger.Excused, s.Lease.Restarted, s.Ledger.Timer.Renewed)
	if until := s.Lease.Pause.Until; !until.IsZero() {
		from = now.latest(from, now.Add(until.Sub(now.Wall)))
	}
	return trial{
		State: s, policy: p, seen: seen, now: now,
		from: from, due: p.Due(from, now.Instant), line: p.Line(from, now),
	}
}

func (t trial) past(limit time.Time) bool { return !t.now.Wall.Before(limit) }

func (t trial) ago(then Instant) string { return Span(t.now.Age(then)) }

// polled is a judgement that rests on a look, which no event will tell us has changed.
func (t trial) polled(v Verdict, p Problem, urgent bool) Judgement {
	return Judgement{Verdict: v, Problem: p, Urgent: urgent, Line: t.line, Review: t.now.Wall.Add(t.policy.Poll())}
}

func (t trial) held() bool { return t.Ledger.Hold.lasts(t.policy, t.now.Instant) }

func (t trial) beatWaits() bool {
	return t.past(t.due) || t.held() || t.Ledger.Wanted && !t.policy.OwnTimer
}

// turnHoldsBeat reports whether the open turn explains a missing beat. One that
// began after the beat had its chance does not, or chat would hide an outage.
func (t trial) turnHoldsBeat() bool {
	chance := t.due.Add(t.policy.jitter() + t.policy.Settle())
	return t.beatWaits() && (t.held() || t.Ledger.Turn.Unproven != "" || !t.seen.Since.After(chance))
}

func (t trial) busy() Judgement {
	sign := later(t.seen.Since, t.seen.Progress)
	if sign.IsZero() {
		sign = t.due
	}
	if quiet := t.now.Wall.Sub(sign) - t.now.Slept(t.from); quiet >= stuckAfter {
		return t.polled(Busy, Problem{Stuck, fmt.Sprintf(
			"the open turn has shown no sign of work for %s; look at the conversation", Span(quiet))}, true)
	}
	return t.polled(Busy, Problem{OpenTurn, "a beat waits for the open turn to end"}, false)
}

// lacksRetry reports whether a failed beat is worth another try, and no timer
// is left to make one. Only a wake can bring the timer back.
func (t trial) lacksRetry() bool {
	return t.policy.OwnTimer && t.Ledger.Wanted && t.Ledger.Timer.lost(t.now.Instant)
}

// retryLost returns when a beat that was sent after the failed one, and has not
// arrived, shows that the route is the trouble now. It is zero if there is none.
func (t trial) retryLost() time.Time {
	switch sent := t.Ledger.Sent; {
	case sent.N <= t.Tick.N:
		return time.Time{}
	case sent.N == t.Tick.N+1:
		return later(t.line, t.now.Wall.Add(t.policy.Settle()-t.now.Since(sent.At)))
	}
	return t.line
}

// stillFails reports whether the last that is known of the agent is a failed turn.
func (t trial) stillFails() bool {
	lost := t.retryLost()
	return t.Ledger.Failure.Count > 0 && !t.lacksRetry() && (lost.IsZero() || !t.past(lost))
}

func (t trial) failing() Judgement {
	f := t.Ledger.Failure
	// Failed beats tick too, so the line is that of the beat before the first of them.
	lastGood := t.now.latest(t.Ledger.Answered, f.Since.Add(-t.policy.Schedule.Cadence()))
	if t.now.Follows(t.Lease.Restarted, f.Last) {
		lastGood = t.Lease.Restarted // no beat has failed since the fresh start
	}
	j := Judgement{Verdict: Failing, Problem: f.Problem, Line: t.policy.Line(lastGood, t.now)}
	j.Detail = fmt.Sprintf("beats have failed for %s (%s); they are retried, more slowly", t.ago(f.Since), f.Detail)
	if j.Urgent, j.Review = t.past(j.Line), t.retryLost(); !j.Urgent {
		j.Review = j.Line
	}
	return j
}

// byTheClock judges a conversation that has no excuse.
func (t trial) byTheClock() Judgement {
	line := t.line
	if hold := t.Ledger.Hold; !hold.Seen.IsZero() {
		freed := t.policy.Schedule.Opens(t.now.Place(hold.Seen).Add(t.policy.Poll()))
		line = later(line, freed.Add(t.policy.Settle()))
	}
	j := Judgement{Line: line, Review: line}
	if expires := t.Ledger.Timer.Expires; t.policy.OwnTimer && !expires.IsZero() && expires.Before(line) {
		j.Review = expires
	}

	switch {
	case t.policy.OwnTimer && t.Ledger.Timer.lost(t.now.Instant):
		j.Verdict, j.Urgent, j.Review = Stale, true, time.Time{}
		j.Problem = Problem{TimerLost, fmt.Sprintf(
			"the conversation has no timer for generation %d; the agent must set it again", t.Lease.Generation)}
	case t.past(line):
		j.Verdict, j.Urgent, j.Review = Stale, true, time.Time{}
		j.Problem = t.silence()
	case t.Tick.Generation != t.Lease.Generation:
		j.Verdict = Starting
		j.Detail = fmt.Sprintf("waiting for the first beat of generation %d", t.Lease.Generation) + t.spared()
		if t.seen.Reason == NoOwner {
			j.Problem = t.seen.Problem()
		}
	case !t.overdue(t.now.latest(t.Tick.At, t.Ledger.Excused)):
		j.Verdict, j.Detail = Alive, "last beat "+t.ago(t.Tick.At)+" ago"+t.spared()
	case !t.overdue(t.from):
		j.Verdict, j.Detail = Starting, "the count has restarted; waiting for a beat"
	default:
		j.Verdict, j.Problem = Late, t.silence()
	}
	return j
}

// overdue reports whether the first beat due after then has had its time to arrive.
func (t trial) overdue(then Instant) bool {
	return t.past(t.policy.Due(then, t.now.Instant).Add(t.policy.jitter() + t.policy.Settle()))
}

func (t trial) spared() string {
	if t.now.Follows(t.Ledger.Excused, t.Tick.At) {
		return "; beats are being skipped to save tokens"
	}
	return ""
}

// silence names the first link of the chain that did not hold.
func (t trial) silence() Problem {
	since := "no beat has arrived yet"
	if !t.Tick.At.IsZero() {
		since = "no beat for " + t.ago(t.Tick.At)
	}
	switch sent := t.Ledger.Sent; {
	case t.seen.Reason == NoOwner:
		return t.seen.Problem()
	case t.policy.OwnTimer:
		return Problem{NotArrived, since + "; the agent's own timer has not fired, so ask the agent to set it again"}
	case sent.N <= t.Tick.N || sent.At.IsZero():
		return Problem{NotSent, since + ", and none was sent; check that `heartbeat run` is running"}
	case sent.Error != "":
		return Problem{SendFailed, since + "; the last could not be sent: " + sent.Error}
	case sent.N > t.Tick.N+1 && t.now.Since(sent.At) < t.policy.Settle(): // the last may yet
		return Problem{NotArrived, fmt.Sprintf("%s; those sent did not arrive, so try `watchdog test-wake %s`", since, t.Lease.Agent)}
	default:
		return Problem{NotArrived, fmt.Sprintf(
			"%s; one was sent %s ago and did not arrive, so try `watchdog test-wake %s`", since, t.ago(sent.At), t.Lease.Agent)}
	}
}
