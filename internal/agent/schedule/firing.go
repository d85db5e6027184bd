package schedule

import "time"

// The cron library skips and doubles firings where clocks change, so it only
// ever sees a face: what a wall clock shows, held as a time in UTC. This file
// turns faces into instants.

// clockFace returns what a clock in t's zone shows at t.
func clockFace(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// offsetsAround returns the zone's offsets from UTC a day before and a day
// after t. They differ only near a clock change.
func (s Schedule) offsetsAround(t time.Time) (before, after time.Duration) {
	return offsetAt(t.Add(-day), s.Location()), offsetAt(t.Add(day), s.Location())
}

func offsetAt(t time.Time, loc *time.Location) time.Duration {
	_, offset := t.In(loc).Zone()
	return time.Duration(offset) * time.Second
}

// nextFiring returns the first firing that is later than after and inside the
// hours. Near a clock change, faces and instants are not in the same order, so
// it looks on until no later face can give an earlier instant.
func (s Schedule) nextFiring(after time.Time) time.Time {
	var best time.Time
	face := after.UTC().Add(min(s.offsetsAround(after)))
	for {
		face = s.nextFace(face)
		for _, at := range s.instants(face) {
			if at.After(after) && s.isOpen(at) && (best.IsZero() || at.Before(best)) {
				best = at
			}
		}
		if !best.IsZero() && !face.Add(-max(s.offsetsAround(best))).Before(best) {
			return best
		}
	}
}

// nextFace returns the first face after the given one that matches the
// expression and is inside the hours. [Cron] has made sure that there is one.
func (s Schedule) nextFace(face time.Time) time.Time {
	for {
		face = nextMatch(&s.cron.spec, face)
		if s.hours.contain(minuteOfDay(face)) {
			return face
		}
		face = s.hours.opening(face).Add(-time.Second)
	}
}

// instants returns the times at which a matching face fires.
//
// A face that the clock skips fires when it would have without the change:
// 02:30 becomes 03:30, where an interval has a firing anyway. A face that the
// clock shows twice fires the first time, and again only within an interval.
func (s Schedule) instants(face time.Time) []time.Time {
	before, after := s.offsetsAround(face)
	old, changed := face.Add(-before), face.Add(-after)
	switch {
	case before == after || offsetAt(changed, s.Location()) != after:
		return []time.Time{old}
	case offsetAt(old, s.Location()) != before:
		return []time.Time{changed}
	case s.cron.runsThrough(face.Hour()):
		return []time.Time{old, changed}
	default:
		return []time.Time{old}
	}
}
