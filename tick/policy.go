package tick

import (
	"cmp"
	"fmt"
	"time"
)

// A Schedule says when beats are due.
type Schedule interface {
	// Cadence is the usual gap between beats.
	Cadence() time.Duration
	// Next returns when the first beat after one at t is due. It is after t.
	Next(t time.Time) time.Time
	// Opens returns the first moment, from t on, at which a message may be sent.
	Opens(t time.Time) time.Time
}

// Every is the schedule with a fixed cadence and no off hours.
type Every time.Duration

// Cadence implements [Schedule].
func (e Every) Cadence() time.Duration { return time.Duration(e) }

// Next implements [Schedule].
func (e Every) Next(t time.Time) time.Time { return t.Add(time.Duration(e)) }

// Opens implements [Schedule].
func (Every) Opens(t time.Time) time.Time { return t }

// A Policy is what an agent's settings ask of its heartbeat.
type Policy struct {
	Schedule Schedule
	// Grace is how long after a due beat the tick turns stale.
	Grace time.Duration
	// OwnTimer is set if the beats come from a timer inside the conversation.
	OwnTimer bool
	// DailyTokens caps what beats may cost in a day. It is 0 for no cap.
	DailyTokens int64
	// Stall is how long an open turn may show no sign of work. It is 3 h if 0.
	Stall time.Duration
	// LoopLimit is how often in a row a turn of ours may make one tool call, and
	// TurnLimit how long it may last. Each is 0 for no limit.
	LoopLimit int
	TurnLimit time.Duration
	// Zone is where the days begin. It is UTC if nil.
	Zone *time.Location
}

// A Moment is an instant together with the end of the last sleep.
type Moment struct {
	Instant
	// Resumed is when the machine was first seen awake after its last sleep or
	// clock step. It is zero if nobody saw that.
	Resumed Instant
}

// resumed returns m.Resumed on the wall clock, if it is still the last resume.
func (m Moment) resumed() (time.Time, bool) {
	current := !m.Resumed.IsZero() && m.Resumed.Boot == m.Boot && m.Slept(m.Resumed) == 0
	return m.Place(m.Resumed), current
}

// Settle is how long a beat gets to arrive once nothing holds it back.
func (p Policy) Settle() time.Duration { return min(p.Schedule.Cadence(), time.Minute) }

// Poll is the pace at which to look at a conversation that holds a message back.
func (p Policy) Poll() time.Duration { return min(p.Schedule.Cadence()/4, 10*time.Second) }

// RetryGap returns how long to wait after a number of messages in a row were
// lost. The first two retries are quick, and then the gap doubles up to a day.
func (p Policy) RetryGap(lost int) time.Duration {
	const quick, longest = 2, 24 * time.Hour
	cadence := p.Schedule.Cadence()
	if lost <= quick {
		return time.Duration(lost) * min(cadence, 5*time.Minute)
	}
	gap := cadence + p.Grace
	for n := quick + 1; n < lost && gap < longest; n++ {
		gap *= 2
	}
	return min(gap, longest)
}

// stall is by default longer than any honest tool call, such as a long build.
func (p Policy) stall() time.Duration { return cmp.Or(p.Stall, 3*time.Hour) }

// jitter is how late a harness may fire a timer on purpose.
func (p Policy) jitter() time.Duration {
	if !p.OwnTimer {
		return 0
	}
	return min(p.Schedule.Cadence()/2, 30*time.Minute)
}

// darkWake is longer than the short wakes of a closed laptop.
const darkWake = 90 * time.Second

// Sendable returns the first time, from now on, at which a message may leave:
// inside the hours, and with the machine properly awake.
func (p Policy) Sendable(now Moment) time.Time {
	return p.Schedule.Opens(later(now.Wall, p.awake(now)))
}

func (p Policy) awake(now Moment) time.Time {
	resumed, ok := now.resumed()
	if !ok {
		return time.Time{}
	}
	return resumed.Add(min(p.Schedule.Cadence(), darkWake))
}

// Due returns when the first beat after then is due, on the clock as it is now.
func (p Policy) Due(then, now Instant) time.Time {
	step := now.Stepped(then)
	due := p.Schedule.Next(then.Wall.Add(step))
	if step < 0 {
		// A clock set back shows a cron schedule times that it has already served.
		for unserved := p.Schedule.Next(then.Wall).Add(step); due.Before(unserved); {
			due = p.Schedule.Next(due)
		}
	}
	return due
}

// Line is [Policy.Deadline].
func (p Policy) Line(then Instant, now Moment) time.Time { return p.Deadline(then, now) }

// Deadline returns when silence since then becomes stale: the first beat due,
// plus the grace. Time asleep does not count, and after a reboot the count
// starts at boot.
func (p Policy) Deadline(then Instant, now Moment) time.Time {
	if then.Boot != now.Boot {
		then = Instant{Wall: now.booted(), Boot: now.Boot}
	}
	due := p.Due(then, now.Instant)
	resumed, seen := now.resumed()
	if slept := now.Slept(then); slept > 0 {
		if !seen {
			resumed = now.Wall
		}
		// The first term serves a fixed cadence. The second serves a beat that
		// is tied to the clock, where only sleep after its time can excuse it.
		due = later(
			p.Schedule.Next(now.Place(then).Add(slept)),
			p.Schedule.Opens(due.Add(min(slept, max(0, resumed.Sub(due))))),
		)
	}
	grace := p.Grace
	if p.OwnTimer {
		grace = max(grace, p.jitter()+p.Settle())
	}
	deadline := due.Add(grace)
	if awake := p.awake(now); seen && awake.After(due) {
		deadline = later(deadline, p.Schedule.Opens(awake).Add(p.Settle()))
	}
	return deadline
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Span writes a duration as people say it: "45 s", "4 min", "2 h 5 min", "3 days".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d%time.Hour < time.Minute:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
}
