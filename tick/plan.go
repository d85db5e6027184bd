package tick

import (
	"cmp"
	"time"
)

// An Action is what the scheduler does next for an agent.
type Action int

// The actions. [State.Did] records each that passes a slot of the schedule.
const (
	Wait       Action = iota // nothing to do for now
	RunGate                  // ask the gate, and then plan again with its answer
	SendBeat                 // send a beat for the model
	SendProbe                // send a beat that the hook stops before the model
	SpareBeat                // send nothing, to save tokens, and move the deadline
	HoldBeat                 // the beat cannot leave yet, and is owed
	SkipBeat                 // the beat is dropped by a back-off
	RunJobGate               // ask the gate of a run's job
	SendRun                  // send a run
	ClaimRun                 // have the cluster record a shared agent's run, before it leaves
)

// A Plan is the next action, with its cause.
type Plan struct {
	Action Action
	// Run is the number of the run that the action is about, or 0.
	Run uint64
	// Problem says why a due beat does not reach the model.
	Problem
	// Until is when to plan again. It is zero if only an event can bring work.
	Until time.Time
}

// A Gate is what is known of the gate for the beat that is due.
type Gate int

// The states of the gate.
const (
	GatePassed  Gate = iota // there is none, or it has opened or failed
	GateUnasked             // it has yet to be run
	GateShut                // it found nothing to do
)

// Facts are what the scheduler knows beyond the state.
type Facts struct {
	Now      Moment
	Presence Presence
	// Queues is set if a message can wait inside the harness.
	Queues bool
	// Detached is set if the route does not depend on the owner's process.
	Detached bool
	Gate     Gate
	// Jobs are all the agent's jobs.
	Jobs []JobPolicy

	// The rest matters only if the gate is shut or the cap is reached.

	// CanProbe is set if a message by this route can be stopped before the model.
	CanProbe bool
	// Incident is when the trouble began that only a tick can clear, or zero.
	Incident Instant
}

// Obstacle returns what keeps any message from the conversation. A detached
// route stays open after the owner has ended, because only a beat lets the
// process that replaces it make itself known.
func (f Facts) Obstacle() (Problem, bool) {
	switch seen := f.Presence; seen.Activity {
	case Absent:
		return seen.Problem(), !f.Detached
	case Unseen, Obstructed:
		return seen.Problem(), true
	default:
		return seen.Problem(), seen.Reason == NoOwner
	}
}

// proveModel is the longest that a gate can keep beats from the model. A probe
// proves the route, and nothing behind it.
const proveModel = 6 * time.Hour

// Next says what the scheduler should do for an agent now.
func Next(s State, p Policy, f Facts) Plan {
	beat, run := s.nextBeat(p, f), NextRun(s, p, f)
	switch r, ready := s.Inbox.Run(run.Run); {
	case !ready:
		if !beat.Action.usesRoute() {
			beat.Until = soonest(beat.Until, soonest(run.Until, InboxReview(s, p, f)))
		}
	case beat.Action == SpareBeat: // the gate's answer would not last
		beat.Until = f.Now.Wall
	case !beat.Action.usesRoute(), s.Deliveries.Gates == 0 && s.goesFirst(r, f.Now.Instant):
		return run
	}
	return beat
}

func (a Action) usesRoute() bool { return a == RunGate || a == SendBeat || a == SendProbe }

func (s State) nextBeat(p Policy, f Facts) Plan {
	now := f.Now
	if j, idle := s.idle(f.Presence, now.Instant); idle || p.OwnTimer {
		return Plan{Until: j.Review}
	}
	if due := s.nextDue(p, now); due.After(now.Wall) {
		return Plan{Until: due}
	}
	if until, why := s.backoff(p, f); now.Wall.Before(until) {
		plan := s.pass(SkipBeat, why, p, now)
		if retry := s.retry(p, now.Instant); retry.After(now.Wall) {
			plan.Until = earlier(plan.Until, retry)
		}
		return plan
	}
	if plan, held := s.held(p, f); held {
		return plan
	}
	why, capped := s.Capped(p, now.Instant)
	switch {
	case capped:
	case f.Gate == GateUnasked && !s.newsIsFull():
		return Plan{Action: RunGate}
	case f.Gate != GateShut || s.needsModel(now.Instant):
		return Plan{Action: SendBeat}
	default:
		why = Problem{NothingToDo, "the gate found nothing to do"}
	}
	switch {
	case f.CanProbe:
		return Plan{Action: SendProbe, Problem: why}
	case s.routeInDoubt(f):
		return Plan{Action: SendBeat}
	}
	return s.pass(SpareBeat, why, p, now)
}

// NextBeat returns when the scheduler will next send a beat, or the zero time if
// it has none to send.
func NextBeat(s State, p Policy, f Facts) time.Time {
	if _, idle := s.idle(f.Presence, f.Now.Instant); idle || p.OwnTimer {
		return time.Time{}
	}
	next := s.nextDue(p, f.Now)
	until, why := s.backoff(p, f)
	if why.Reason == BackingOff && next.Before(until) {
		return p.Schedule.Opens(until)
	}
	for next.Before(until) {
		next = p.Schedule.Next(next)
	}
	return next
}

// pass is the plan for an action that sends nothing until the next slot.
func (s State) pass(action Action, why Problem, p Policy, now Moment) Plan {
	if s.slotIsDue(p, now) {
		s.advance(p, now) // on a copy
	}
	return Plan{Action: action, Problem: why, Until: s.slot(p, now)}
}

// held returns the plan for a due beat that something keeps from leaving.
func (s *State) held(p Policy, f Facts) (Plan, bool) {
	now, seen := f.Now, f.Presence
	poll := now.Wall.Add(p.Poll()) // for what no event tells us the end of

	why, blocked := f.Obstacle()
	if !blocked && seen.Activity == Working {
		why, blocked = Problem{OpenTurn, "the beat waits for the open turn to end"}, true
	}
	if blocked {
		plan := s.pass(HoldBeat, why, p, now)
		if seen.Occupied() || seen.Activity == Unseen {
			plan.Until = poll
		}
		return plan, true
	}

	// A short wait keeps the beat in its slot, so it is not worth recording.
	var until time.Time
	if d, underWay := s.Delivering(now.Instant); underWay {
		if until = now.Place(d.Started).Add(p.Settle() / 2); !until.After(now.Wall) {
			return Plan{Action: HoldBeat, Problem: d.problem(now.Instant), Until: poll}, true
		}
	} else if yielded := s.Deliveries.Yielded; !yielded.IsZero() {
		until = now.Place(yielded).Add(yieldTime)
	}
	until = later(until, s.leavesRoomForRun(p, f))
	for _, r := range s.Waiting() {
		if r.Cause == CauseRefused {
			until = later(until, now.Place(r.At).Add(p.Poll()))
		}
	}
	return Plan{Until: until}, until.After(now.Wall)
}

// needsModel reports whether a beat must reach the model although the gate is shut.
func (s *State) needsModel(now Instant) bool {
	return len(s.news())+len(s.Inbox.Unfinished) > 0 || s.unanswered() || s.Crashed(now) || now.Age(s.modelUnprovenSince()) >= proveModel
}

func (s *State) modelUnprovenSince() Instant { return cmp.Or(s.Ledger.Real, s.Lease.Restarted) }

// routeInDoubt reports whether sparing a beat would move the deadline over an
// outage, or keep an incident open.
func (s *State) routeInDoubt(f Facts) bool {
	sent := s.Ledger.Sent
	return sent.N > s.Tick.N && !sent.At.IsZero() ||
		f.Now.Follows(s.Ledger.Woken.At, s.Tick.At) ||
		!f.Incident.IsZero() && !f.Now.Follows(s.Tick.At, f.Incident)
}
