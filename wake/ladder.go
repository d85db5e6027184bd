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

	// remindAfter is how long trouble lasts before the human is told of it again.
	remindAfter = 24 * time.Hour
	// After promptAlerts with no all-clear, the trouble is flapping, and further
	// changes are told ever more rarely.
	promptAlerts = 4

	// schedulerStart is how long a scheduler that starts with us may take to send a beat.
	schedulerStart = 5 * time.Second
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
	Close                // a tick, or a move to another machine, ended the incident; a human who was told hears that too
	Lapse                // a resume or a new owner ended the incident; the all-clear is still owed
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
	Ticked    tick.Instant // see [tick.State.Proven]
	Woken     tick.Instant // the last receipt for a wake
	// Blind is when the verdict last turned unknown, if it still is.
	Blind tick.Instant
	// Changed is when the [Trouble] last became what it is.
	Changed tick.Instant
	// Renewed is when the agent was last resumed, or got a new owner.
	Renewed tick.Instant
	// Started is when the watchdog started, and Sent when the last beat left.
	Started, Sent tick.Instant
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
	j, i, told := s.Judgement, r.Incident, r.LastTold()
	switch {
	case j.Verdict == tick.Standby && (i.IsOpen() || !told.At.IsZero()):
		return Step{Action: Close}
	case r.lapses(s):
		return Step{Action: Lapse}
	case i.EndedBy(s.Ticked, j, s.Now.Instant),
		!i.IsOpen() && !told.At.IsZero() && !j.Urgent && s.Now.Follows(s.Ticked, told.At):
		return Step{Action: Close}
	case !j.Urgent:
		return Step{Until: j.Review}
	case !i.IsOpen():
		return s.at(l.firstBeatBy(s), Open)
	}

	step := l.climb(r, s)
	if !i.Alerted.IsZero() && step.Action == Rest {
		step = sooner(step, l.retell(r, s))
	}
	if calls := step.Action == Alert || step.Action == GiveUp; calls && told.Changes >= promptAlerts {
		return s.at(s.Now.Place(told.At).Add(l.Gap(told.Changes-1)), step.Action)
	}
	return step
}

// climb returns the next rung for an open incident.
func (l Ladder) climb(r Record, s Situation) Step {
	switch j, i := s.Judgement, r.Incident; {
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

// retell returns when the human, who has been alerted, must hear again.
func (l Ladder) retell(r Record, s Situation) Step {
	switch j, told := s.Judgement, r.LastTold(); {
	case TroubleOf(j.Verdict, j.Reason) == told.Trouble:
		return s.at(s.Now.Place(told.At).Add(remindAfter), Alert)
	case j.Verdict == tick.Gone && !l.MayRevive, s.Changed.IsZero():
		return Step{Action: Alert}
	}
	return s.at(s.after(s.Changed, l.Policy.Settle()), Alert) // it may be passing
}

// lapses reports whether the human has acted on an alert, so that more trouble is
// news. What a revive renews is our own doing, and the incident goes on.
func (r Record) lapses(s Situation) bool {
	told := r.LastTold().At
	revived := len(r.Revives) > 0 && s.Now.Follows(r.Revives[len(r.Revives)-1], told)
	return !r.Incident.Alerted.IsZero() && s.Now.Follows(s.Renewed, told) && !revived
}

// firstBeatBy returns how long silence from before our start must wait. The scheduler
// may be starting too, and a wake would cross its first beat.
func (l Ladder) firstBeatBy(s Situation) time.Time {
	started := s.Now.Place(s.Started)
	if s.Judgement.Verdict != tick.Stale || l.Policy.OwnTimer || !s.Judgement.Line.Before(started) {
		return time.Time{}
	}
	by := started.Add(min(l.Policy.Settle(), schedulerStart))
	if sent := s.Now.Place(s.Sent); sent.After(s.Judgement.Line) && !sent.After(by) && sent.Add(l.Policy.Settle()).After(by) {
		return sent.Add(l.Policy.Settle())
	}
	return by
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
		// The receipt has brought a beat at once, so a slow schedule is not waited for.
		return s.at(s.Now.Place(s.Woken).Add(min(l.Policy.Schedule.Cadence(), time.Hour)+l.Policy.Grace), Alert)
	case i.Wakes >= tries:
		return s.at(s.after(i.Woke, l.Policy.Settle()), Alert)
	default:
		due = s.after(i.Woke, l.Gap(i.Wakes))
	}

	if !alerted && l.cannotWait(due, s) {
		return s.at(due, Alert)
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

// cannotWait reports whether the hours rule out the wake that is due, so that the
// human must be told in its place. A lost timer has missed no beat yet, and nor has
// a scheduler that started with us, after hours.
func (l Ladder) cannotWait(due time.Time, s Situation) bool {
	if due.Before(s.Now.Wall) {
		due = s.Now.Wall
	}
	j := s.Judgement
	excused := j.Reason == tick.TimerLost || j.Reason == tick.NotSent && j.Line.Before(s.Now.Place(s.Started))
	return l.Policy.Schedule.Opens(due).After(due) && !excused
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

// sooner returns the step that comes first.
func sooner(rest, other Step) Step {
	if other.Action != Rest || rest.Until.IsZero() || other.Until.Before(rest.Until) {
		return other
	}
	return rest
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
