package tick

import (
	"cmp"
	"fmt"
	"time"
)

// A Verdict is the state of a heartbeat in one word.
type Verdict string

// The verdicts. The first that applies is given.
const (
	Paused   Verdict = "paused"   // by the user, or the user quit the conversation
	Standby  Verdict = "standby"  // the agent is shared, and another machine has it
	Unknown  Verdict = "unknown"  // we cannot check
	Gone     Verdict = "gone"     // the owner ended in any other way
	Blocked  Verdict = "blocked"  // a due beat is kept out
	Failing  Verdict = "failing"  // the last beat arrived and its turn failed
	Busy     Verdict = "busy"     // a due beat waits behind an open turn or a delivery
	Stale    Verdict = "stale"    // past the deadline, or the agent's timer is lost
	Starting Verdict = "starting" // no tick yet in this generation, or since a pause
	Late     Verdict = "late"     // a due beat is clearly overdue
	Alive    Verdict = "alive"    // a fresh tick
)

// A Judgement is a verdict with its cause and its times.
type Judgement struct {
	Verdict Verdict
	Problem
	// Urgent is set if waiting is no longer enough.
	Urgent bool
	// Line is the deadline: when the tick turns stale, or did. It is zero where none applies.
	Line time.Time
	// Review is the first time at which the clock alone can change what must
	// be done. It is zero if only an event can.
	Review time.Time
}

// Judge gives the verdict on a heartbeat.
func Judge(s State, p Policy, seen Presence, now Moment) Judgement {
	if j, idle := s.idle(seen, now.Instant); idle {
		return j
	}
	a := assess(s, p, seen, now)
	switch {
	case seen.Activity == Unseen:
		return a.polled(Unknown, seen.Problem(), true)
	case seen.Activity == Absent:
		return Judgement{Verdict: Gone, Problem: seen.Problem(), Urgent: true, Line: a.deadline}
	case seen.Activity == Obstructed && (a.beatWaits() || a.inOurTurn()):
		return a.blocked()
	}
	if why, ok := a.runaway(); ok {
		return a.polled(Busy, why, true)
	}
	if a.stillFails() {
		return a.failing()
	}
	if j, ok := a.busy(); ok {
		return j
	}
	j := a.byTheClock()
	if review, ok := a.nextLimit(); ok && !j.Urgent {
		j.Review = earlier(j.Review, review)
	}
	return j
}

// LateAt returns when an agent that is alive turns late, if no beat arrives. Nothing must
// be done then, so it is no [Judgement.Review].
func LateAt(s State, p Policy, now Moment) time.Time {
	return assess(s, p, Presence{}, now).due.Add(p.jitter() + p.Settle())
}

// An assessment holds the facts of one judgement.
type assessment struct {
	State
	policy Policy
	seen   Presence
	now    Moment

	from          Instant // where the count starts
	due, deadline time.Time
}

func assess(s State, p Policy, seen Presence, now Moment) assessment {
	from := now.latest(s.Tick.At, s.Ledger.Excused, s.Lease.Restarted, s.Ledger.Timer.Renewed)
	if until := s.Lease.Pause.Until; !until.IsZero() {
		from = now.latest(from, now.Add(until.Sub(now.Wall)))
	}
	if d := s.Deliveries.Current; d.Kind == Job {
		r, _ := s.Inbox.Run(d.N)
		p.TurnLimit = cmp.Or(r.TurnLimit, p.TurnLimit)
	}
	a := assessment{
		State: s, policy: p, seen: seen, now: now,
		from: from, due: p.Due(from, now.Instant), deadline: p.Deadline(from, now),
	}
	a.countFromLostBeat()
	return a
}

// countFromLostBeat starts the grace at a beat that was sent and has not arrived.
// The count restarts at each boot and resume, so on a machine that is off each
// night a daily agent would never reach its deadline otherwise.
func (a *assessment) countFromLostBeat() {
	sent, p := a.Ledger.Sent, a.policy
	if sent.N <= a.Tick.N || sent.At.Boot != a.now.Boot || !a.now.Follows(sent.At, a.Tick.At) || a.now.Follows(a.from, sent.At) {
		return
	}
	grace := max(p.Grace, p.Settle())
	if a.Tick.At.Boot != a.now.Boot && !a.Tick.At.IsZero() && sent.N > a.Tick.N+2 {
		grace = min(grace, firstRetry) // the machine may never be on for a whole grace
	}
	if a.now.Since(sent.At) >= p.Settle() {
		a.due = earlier(a.due, a.now.Place(sent.At))
	}
	a.deadline = earlier(a.deadline, later(a.after(sent.At, grace), p.awake(a.now).Add(p.Settle())))
}

// after returns when d of time awake will have passed since then.
func (a assessment) after(then Instant, d time.Duration) time.Time {
	return a.now.Wall.Add(d - a.now.Since(then))
}

func (a assessment) past(limit time.Time) bool { return !a.now.Wall.Before(limit) }

func (a assessment) ago(then Instant) string { return Span(a.now.Age(then)) }

// polled is a judgement that rests on a look, which no event will tell us has changed.
func (a assessment) polled(v Verdict, p Problem, urgent bool) Judgement {
	return Judgement{Verdict: v, Problem: p, Urgent: urgent, Line: a.deadline, Review: a.now.Wall.Add(a.policy.Poll())}
}

// heldDeadline is the deadline, moved on to give a beat that was held its time to arrive.
func (a assessment) heldDeadline() time.Time {
	hold := a.Ledger.Hold
	if hold.Seen.IsZero() {
		return a.deadline
	}
	freed := a.policy.Schedule.Opens(a.now.Place(hold.Seen).Add(a.policy.Poll()))
	return later(a.deadline, freed.Add(a.policy.Settle()))
}

// byTheClock judges a conversation that has no excuse.
func (a assessment) byTheClock() Judgement {
	deadline := a.heldDeadline()
	if finished := a.Deliveries.Finished; !finished.IsZero() {
		deadline = later(deadline, a.policy.Schedule.Opens(a.now.Place(finished).Add(yieldTime)).Add(a.policy.Settle()))
	}
	j := Judgement{Line: deadline, Review: deadline}
	if expires := a.Ledger.Timer.Expires; a.policy.OwnTimer && !expires.IsZero() && expires.Before(deadline) {
		j.Review = expires
	}

	switch late := a.overdue(a.due); {
	case a.policy.OwnTimer && a.Ledger.Timer.lost(a.now.Instant):
		j.Verdict, j.Urgent, j.Review = Stale, true, time.Time{}
		j.Problem = Problem{TimerLost, fmt.Sprintf(
			"the conversation has no timer for generation %d; the agent must set it again", a.Lease.Generation)}
	case a.past(deadline):
		j.Verdict, j.Urgent, j.Review = Stale, true, time.Time{}
		j.Problem = a.silence()
	case a.Tick.Generation != a.Lease.Generation:
		j.Verdict = Starting
		j.Detail = fmt.Sprintf("waiting for the first beat of generation %d", a.Lease.Generation) + a.spared()
		if sent := a.Ledger.Sent; a.seen.Reason == NoOwner || sent.N > a.Tick.N && sent.Error != "" {
			j.Problem = a.silence()
		}
	case a.Turns.Missed.Count > 0 && a.now.Follows(a.Turns.Failed, a.Lease.Restarted):
		j.Verdict, j.Problem = Late, Problem{Unanswered, "the last beat did not reach the model, and is tried again: " + a.Turns.Missed.Detail}
	case a.unanswered() && !a.working() && !late:
		j.Verdict, j.Detail = Starting, "waiting for the model to answer a beat"
	case !late && !a.overdue(a.policy.Due(a.now.latest(a.Tick.At, a.Ledger.Excused), a.now.Instant)), a.heldPastHours():
		j.Verdict, j.Detail = Alive, "last beat "+a.ago(a.Tick.At)+" ago"+a.spared()
	case !late:
		j.Verdict, j.Detail = Starting, "the count has restarted; waiting for a beat"
	default:
		j.Verdict, j.Problem = Late, a.silence()
	}
	return j
}

// heldPastHours reports whether the only beat that is missing waited behind a turn
// or a dialog until the hours had closed.
func (a assessment) heldPastHours() bool {
	freed := a.now.Place(a.Ledger.Hold.Seen).Add(a.policy.Poll())
	opens := a.policy.Schedule.Opens(freed)
	return !a.Ledger.Hold.Seen.IsZero() && a.Ledger.Sent.N <= a.Tick.N && opens.After(freed) && !a.past(opens.Add(a.policy.Settle()))
}

// overdue reports whether a beat has had its time to arrive.
func (a assessment) overdue(due time.Time) bool {
	return a.past(due.Add(a.policy.jitter() + a.policy.Settle()))
}

func (a assessment) spared() string {
	if a.now.Follows(a.Ledger.Excused, a.Tick.At) {
		return "; beats are being skipped to save tokens"
	}
	return ""
}

// silence names the first link of the chain that did not hold.
func (a assessment) silence() Problem {
	since := "no beat has arrived yet"
	if !a.Tick.At.IsZero() {
		since = "no beat for " + a.ago(a.Tick.At)
	}
	switch sent := a.Ledger.Sent; {
	case a.seen.Reason == NoOwner:
		return a.seen.Problem()
	case a.policy.OwnTimer:
		return Problem{NotArrived, since + "; the agent's own timer has not fired, so ask the agent to set it again"}
	case sent.N <= a.Tick.N || sent.At.IsZero():
		return Problem{NotSent, since + ", and none was sent; check that `heartbeat run` is running"}
	case sent.Error != "":
		return Problem{SendFailed, since + "; the last could not be sent: " + sent.Error}
	case sent.N > a.Tick.N+1 && a.now.Since(sent.At) < a.policy.Settle(): // the last still has time to arrive
		return Problem{NotArrived, fmt.Sprintf("%s; those sent did not arrive, so try `watchdog test-wake %s`", since, a.Lease.Agent)}
	default:
		return Problem{NotArrived, fmt.Sprintf(
			"%s; one was sent %s ago and did not arrive, so try `watchdog test-wake %s`", since, a.ago(sent.At), a.Lease.Agent)}
	}
}
