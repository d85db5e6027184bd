package wake

import (
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

const (
	// tries is how many wakes go unanswered before the human is called.
	tries = 3
	// Reviving stops at maxRevives within reviveWindow, across incidents, so
	// that an agent which ticks once between crashes is caught too.
	maxRevives   = 5
	reviveWindow = time.Hour
)

// An Action is one rung of the ladder.
type Action int

// The actions. [Record.Did] notes each but Rest.
const (
	Rest   Action = iota // nothing to do for now
	Open                 // an incident begins
	Wake                 // send a wake
	Revive               // start the agent again
	Alert                // tell the human
	GiveUp               // stop reviving, and tell the human
	Close                // a tick ended the incident; a human who was told hears that too
)

// A Step is the next thing to do.
type Step struct {
	Action Action
	// Until is when to ask again after Rest. It is zero if only an event can
	// change the answer.
	Until time.Time
}

// A Situation is what the watchdog knows at one moment.
type Situation struct {
	Now       tick.Moment
	Judgement tick.Judgement
	Ticked    tick.Instant // see [tick.State.GoodTick]
	Woken     tick.Instant // the last receipt for a wake
	// Blind is when the verdict last turned unknown, if it still is.
	Blind tick.Instant
	// Occupied is set if a turn, a dialog or a slow delivery would keep a wake waiting.
	Occupied bool
	// Reviving is set while the last revive's process is running.
	Reviving bool
}

// A Ladder decides what to do about an agent in trouble: wake it, try twice
// more, call the human, and then remind the agent ever more rarely.
type Ladder struct {
	Policy    tick.Policy
	MayRevive bool
	// StartUp is the least time that a revive is given before the next.
	StartUp time.Duration
}

// Next returns the next step. Ask again after each action, until it is Rest.
func (l Ladder) Next(r Record, s Situation) Step {
	j, i := s.Judgement, r.Incident
	switch {
	case i.EndedBy(s.Ticked, j, s.Now.Instant):
		return Step{Action: Close}
	case !j.Urgent:
		return Step{Until: j.Review}
	case !i.IsOpen():
		return Step{Action: Open}
	case j.Verdict == tick.Stale:
		return l.stale(i, s)
	case j.Verdict == tick.Gone && l.MayRevive && !i.GaveUp:
		return l.gone(r, s)
	case !i.Alerted.IsZero():
		return Step{Until: j.Review}
	case j.Verdict == tick.Unknown:
		// A harness caught in the middle of writing a file is not news.
		since := i.Opened
		if s.Now.Follows(s.Blind, since) {
			since = s.Blind
		}
		return s.at(s.after(since, l.Policy.Settle()), Alert)
	default:
		return Step{Action: Alert}
	}
}

// Gap returns how long to wait after a number of messages in a row were lost.
func (l Ladder) Gap(lost int) time.Duration { return l.Policy.RetryGap(lost) }

func (l Ladder) stale(i Incident, s Situation) Step {
	alerted := !i.Alerted.IsZero()
	var due time.Time
	switch {
	case i.Wakes == 0:
	case alerted && i.Reminders == 0:
		due = s.after(i.Alerted, l.Gap(tries))
	case alerted:
		due = s.after(i.Woke, l.Gap(tries+i.Reminders))
	case s.Now.Follows(s.Woken, i.Opened):
		return s.at(l.Policy.Deadline(s.Woken, s.Now), Alert)
	case i.Wakes >= tries:
		return s.at(s.after(i.Woke, l.Policy.Settle()), Alert)
	default:
		due = s.after(i.Woke, l.Gap(i.Wakes))
	}

	if sendable := l.Policy.Sendable(s.Now); sendable.After(due) {
		due = sendable
	}
	step := s.at(due, Wake)
	if step.Action != Wake || !s.Occupied {
		return step
	}
	// The wake waits its turn. The human waits no longer than the wakes would have taken.
	if patience := l.Gap(1) + l.Gap(2); !alerted && s.Now.Wall.After(s.Judgement.Line.Add(patience)) {
		return Step{Action: Alert}
	}
	return Step{Until: s.Now.Wall.Add(l.Policy.Poll())}
}

func (l Ladder) gone(r Record, s Situation) Step {
	// Each revive moves the deadline, and crashes that are far apart never use the
	// revives up. The incident's own age bounds the silence.
	if i := r.Incident; i.Alerted.IsZero() && s.Now.Since(i.Opened) >= reviveWindow && !s.Now.Wall.Before(l.Policy.Deadline(i.Opened, s.Now)) {
		return Step{Action: Alert}
	}
	if s.Reviving {
		// It has worked only when a tick follows.
		if r.Incident.Alerted.IsZero() {
			return s.at(s.Judgement.Line, Alert)
		}
		return Step{}
	}
	recent := r.recentRevives(s.Now.Instant)
	if len(recent) == 0 {
		return Step{Action: Revive}
	}
	last, wait := recent[len(recent)-1], max(l.StartUp, min(l.Policy.Schedule.Cadence(), 30*time.Second))
	if len(recent) >= maxRevives {
		return s.at(s.after(last, wait), GiveUp)
	}
	return s.at(s.after(last, wait<<(len(recent)-1)), Revive)
}

// after returns when d of time awake will have passed since then.
func (s Situation) after(then tick.Instant, d time.Duration) time.Time {
	return s.Now.Wall.Add(d - s.Now.Since(then))
}

// at returns the action if its time has come, and else a rest until then.
func (s Situation) at(t time.Time, a Action) Step {
	if s.Now.Wall.Before(t) {
		return Step{Until: t}
	}
	return Step{Action: a}
}
