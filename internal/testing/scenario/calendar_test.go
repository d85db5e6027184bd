package scenario

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A calendar is the oracle's own idea of an agent's schedule.
type calendar struct {
	zone     *time.Location
	cadence  time.Duration
	hours    bool // 08:00-23:00
	daily    bool // at hour:minute, instead of every cadence
	weekdays bool
	hour     int
	minute   int
	ownTimer bool
	revives  bool
	capped   bool // at dailyTokens
	gated    bool
	nightly  bool // the machine is off from 23:30 to 08:30
	roams    bool // the agent follows the machine's zone, which changes
	typed    bool // by a route that cannot probe
}

func drawZone(r *rand.Rand) (*time.Location, error) {
	return time.LoadLocation(pick(r, "UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Shanghai"))
}

func drawCalendar(r *rand.Rand, seed uint64) (calendar, error) {
	zone, err := drawZone(r)
	c := calendar{zone: zone, revives: r.IntN(2) == 0, cadence: pick(r, 30*time.Minute, time.Hour, 2*time.Hour, 6*time.Hour)}
	switch seed % 7 {
	case 0:
		c.hours = true
	case 1, 2: // mostly at the times that daylight saving skips or repeats
		c.daily, c.cadence, c.weekdays = true, 24*time.Hour, r.IntN(3) == 0
		c.hour, c.minute = pick(r, 0, 1, 2, 9, 23), pick(r, 0, 15, 30, 45)
	case 3:
		c.ownTimer, c.cadence = true, pick(r, 30*time.Minute, time.Hour)
		return c, err
	case 4:
		c.cadence = 24 * time.Hour
	}
	// These go by the seed, so that a short run has each of them.
	c.capped, c.gated, c.nightly, c.roams = seed%3 == 2, seed%5 < 2, seed%4 == 0, seed%2 == 1
	c.typed = r.IntN(2) == 0
	return c, err
}

func (c calendar) settings() []string {
	lines := []string{fmt.Sprintf("revive = %v", c.revives), fmt.Sprintf("every = %q", c.cadence)}
	if c.daily {
		lines[1] = fmt.Sprintf(`cron = "%d %d * * %s"`, c.minute, c.hour, map[bool]string{true: "1-5", false: "*"}[c.weekdays])
	}
	if c.hours {
		lines = append(lines, `hours = "08:00-23:00"`)
	}
	if c.capped {
		lines = append(lines, fmt.Sprint("daily_tokens = ", dailyTokens))
	}
	if c.gated {
		lines = append(lines, `gate = ["true"]`)
	}
	if c.typed {
		lines = append(lines, `route = "typed"`)
	}
	if c.ownTimer {
		return append(lines, `timer = "agent"`)
	}
	if c.roams {
		return append(lines, `timezone = "local"`)
	}
	return append(lines, fmt.Sprintf("timezone = %q", c.zone))
}

// plain reports whether the wall clock plays no part in the schedule.
func (c calendar) plain() bool { return !c.hours && !c.daily }

func (c calendar) grace() time.Duration { return min(2*c.cadence, time.Hour) }

func (c calendar) date(t time.Time) string { return t.In(c.zone).Format(time.DateOnly) }

// night returns when the machine is next shut down.
func (c calendar) night(t time.Time) time.Time {
	local := t.In(c.zone)
	night := time.Date(local.Year(), local.Month(), local.Day(), 23, 30, 0, 0, c.zone)
	if !night.After(t) {
		return night.Add(day)
	}
	return night
}

// opens returns the first moment from t on that is inside the hours.
func (c calendar) opens(t time.Time) time.Time {
	local := t.In(c.zone)
	if !c.hours || local.Hour() >= 8 && local.Hour() < 23 {
		return t
	}
	return time.Date(local.Year(), local.Month(), local.Day()+local.Hour()/23, 8, 0, 0, 0, c.zone)
}

// line returns the latest that silence from t on may go unnoticed.
func (c calendar) line(t time.Time) time.Time {
	if !c.daily {
		return c.opens(t.Add(c.cadence)).Add(c.grace())
	}
	for local, day := t.In(c.zone), 0; ; day++ {
		noon := time.Date(local.Year(), local.Month(), local.Day()+day, 12, 0, 0, 0, c.zone)
		due := time.Date(noon.Year(), noon.Month(), noon.Day(), c.hour, c.minute, 0, 0, c.zone)
		if !due.After(t) || c.weekdays && (noon.Weekday() == time.Saturday || noon.Weekday() == time.Sunday) {
			continue
		}
		// On the night of a change, a time of day has two readings or none.
		_, before := due.Add(-2 * time.Hour).Zone()
		if _, after := due.Add(2 * time.Hour).Zone(); before != after {
			if due.Sub(t) < time.Hour {
				continue
			}
			due = due.Add(time.Hour)
		}
		return due.Add(c.grace())
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
