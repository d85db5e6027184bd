package schedule

import (
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// FollowsMachine reports whether the machine's zone decides when beats are due.
func (s Schedule) FollowsMachine() bool { return s.loc == nil && s.followsClock() }

// On returns the schedule for a machine with the given zone. If it has no zone
// of its own, each of the machine's counts for the time in which it was set. So
// a change neither makes a beat overdue, nor excuses one that was.
func (s Schedule) On(machine *clock.Zone) Schedule {
	s.machine = machine
	return s
}

// before returns the schedule that held at t, if the zone has changed since.
func (s Schedule) before(t time.Time) (old Schedule, changed bool) {
	if !s.FollowsMachine() || s.machine == nil || s.machine.Before == nil || !t.Before(s.machine.Since) {
		return s, false
	}
	return s.On(s.machine.Before), true
}

// nextAcross is [Schedule.Next] for a beat that was sent under the old zone.
func (s Schedule) nextAcross(old Schedule, after time.Time) time.Time {
	due, change := old.Next(after), s.machine.Since.In(after.Location())
	if due.Before(change) {
		return due
	}
	if s.cron == nil {
		if due = after.Add(s.cadence); due.Before(change) {
			due = change
		}
		return s.Opens(due)
	}
	// The same time of day is still the next to be served, so going west repeats
	// no firing. One that going east has skipped is made up at once.
	shift := offsetAt(change, s.Location()) - offsetAt(change, old.Location())
	if shift < 0 {
		return s.nextFiring(due.Add(-time.Second)).In(after.Location())
	}
	moved := due.Add(-shift)
	if back := offsetAt(change, s.Location()) - offsetAt(moved, s.Location()); back > 0 {
		moved = moved.Add(back) // daylight saving has ended in the new zone since
	}
	if moved.Before(change) {
		moved = change
	}
	return s.Opens(moved)
}
