// Package schedule says when beats are due. It starts no timer and keeps no
// state: the caller brings the time of the last beat.
//
// An error from this package gives the cause without repeating the value, and
// has a method Hint() string that gives the fix.
package schedule

import (
	"cmp"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A Schedule is a cadence or a cron expression, limited to certain hours in a
// time zone. It is immutable. Make one with [Every] or [Cron].
type Schedule struct {
	cadence time.Duration
	cron    []*expression // nil for a plain cadence
	hours   Hours
	loc     *time.Location // nil for the machine's
	machine *clock.Zone    // nil for [clock.Local]
}

// Every returns a schedule on which each beat is due d after the last one.
// A nil loc means the machine's zone.
func Every(d time.Duration, hours Hours, loc *time.Location) (Schedule, error) {
	if d < time.Second {
		return Schedule{}, fault.New("shorter than a second").Try(`write "1s" or more`)
	}
	return Schedule{cadence: d, hours: hours, loc: loc}, nil
}

// Cron returns a schedule that follows a five-field cron expression, or a
// shorthand such as "@daily". It refuses one that would never fire inside the
// hours. A nil loc means the machine's zone.
func Cron(expr string, hours Hours, loc *time.Location) (Schedule, error) {
	e, err := parseExpression(expr)
	if err != nil {
		return Schedule{}, err
	}
	times := hours.filter(e.timesOfDay())
	if len(times) == 0 {
		return Schedule{}, fault.New("never fires inside the hours %s", hours.String()).
			Try("move it or widen the hours; the closing minute is outside them")
	}
	return Schedule{cadence: e.smallestGap(times), cron: []*expression{e}, hours: hours, loc: loc}, nil
}

// Cadence returns the time between beats. For cron it is the smallest gap on
// days with no clock change, so deadlines must come from [Schedule.Next].
func (s Schedule) Cadence() time.Duration { return s.cadence }

// Location returns the zone whose clock the schedule follows.
func (s Schedule) Location() *time.Location { return cmp.Or(s.loc, s.machineZone()) }

func (s Schedule) machineZone() *time.Location {
	if s.machine == nil {
		return clock.Local()
	}
	return s.machine.Location
}

// Next returns the first beat that is due after a beat at the given time. It
// is always later than that time, and inside the hours.
func (s Schedule) Next(after time.Time) time.Time {
	if old, changed := s.before(after); changed {
		return s.nextAcross(old, after)
	}
	if s.cron == nil {
		return s.Opens(after.Add(s.cadence))
	}
	return s.nextFiring(after).In(after.Location())
}

// Opens returns t if it is inside the hours, or else the time when they next
// open.
func (s Schedule) Opens(t time.Time) time.Time {
	if old, changed := s.before(t); changed {
		if opens := old.Opens(t); opens.Before(s.machine.Since) {
			return opens
		}
		t = s.machine.Since.In(t.Location())
	}
	for !s.isOpen(t) {
		wall := t.UTC().Add(offsetAt(t, s.Location()))
		wait := s.hours.opening(wall).Sub(wall)
		// A clock change on the way moves the opening, or jumps into the hours.
		if _, change := t.In(s.Location()).ZoneBounds(); change.After(t) {
			wait = min(wait, change.Sub(t))
		}
		t = t.Add(wait)
	}
	return t
}

func (s Schedule) isOpen(t time.Time) bool {
	return s.hours.always() || s.hours.contain(minuteOfDay(t.In(s.Location())))
}

// String describes the schedule, as in "every 30m, 08:00-23:00". It names the
// zone where that matters and is not the machine's.
func (s Schedule) String() string { return s.ID() }

func (s Schedule) followsClock() bool { return s.cron != nil || !s.hours.always() }
