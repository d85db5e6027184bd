package schedule

import "time"

// The cron library skips and doubles firings where clocks change, so it only
// ever sees a wall time: what the zone's clock shows, held as a time in UTC.
// This file turns wall times into instants.

// offsetsAround returns the zone's offsets from UTC a day before and a day
// after t. They differ only near a clock change.
func (s Schedule) offsetsAround(t time.Time) (before, after time.Duration) {
	return offsetAt(t.Add(-day), s.Location()), offsetAt(t.Add(day), s.Location())
}

func offsetAt(t time.Time, loc *time.Location) time.Duration {
	_, offset := t.In(loc).Zone()
	return time.Duration(offset) * time.Second
}

// nextFiring returns the first firing that is later than after and inside the hours.
func (s Schedule) nextFiring(after time.Time) (first time.Time) {
	for _, e := range s.cron {
		if next := s.nextFiringOf(e, after); first.IsZero() || next.Before(first) {
			first = next
		}
	}
	return first
}

// Near a clock change, wall times and instants are not in the same order, so
// nextFiringOf goes on until no later wall time can give an earlier instant.
func (s Schedule) nextFiringOf(e *expression, after time.Time) time.Time {
	var best time.Time
	wall := after.UTC().Add(min(s.offsetsAround(after)))
	for {
		wall = s.nextWallTime(e, wall)
		for _, at := range s.instants(e, wall) {
			if at.After(after) && s.isOpen(at) && (best.IsZero() || at.Before(best)) {
				best = at
			}
		}
		if !best.IsZero() && !wall.Add(-max(s.offsetsAround(best))).Before(best) {
			return best
		}
	}
}

// nextWallTime returns the first wall time after the given one that matches the
// expression and is inside the hours. [Cron] has made sure that there is one.
func (s Schedule) nextWallTime(e *expression, wall time.Time) time.Time {
	for {
		wall = nextMatch(&e.spec, wall)
		if s.hours.contain(minuteOfDay(wall)) {
			return wall
		}
		wall = s.hours.opening(wall).Add(-time.Second)
	}
}

// instants returns the times at which a matching wall time fires.
//
// One that the clock skips fires when it would have without the change: 02:30
// becomes 03:30, where an interval has a firing anyway. One that the clock
// shows twice fires the first time, and again only within an interval.
func (s Schedule) instants(e *expression, wall time.Time) []time.Time {
	before, after := s.offsetsAround(wall)
	old, changed := wall.Add(-before), wall.Add(-after)
	switch {
	case before == after || offsetAt(changed, s.Location()) != after:
		return []time.Time{old}
	case offsetAt(old, s.Location()) != before:
		return []time.Time{changed}
	case e.runsThrough(wall.Hour()):
		return []time.Time{old, changed}
	default:
		return []time.Time{old}
	}
}
