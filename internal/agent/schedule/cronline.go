package schedule

import (
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// CronLine returns the schedule as five cron fields in the machine's zone, for
// a timer inside a conversation. Such a timer fires at least as often as beats
// are due. Where the hours start or end within an hour, it may also fire just
// outside them.
func (s Schedule) CronLine() (string, error) { return s.cronLine(s.machineZone(), time.Now()) }

func (s Schedule) cronLine(machine *time.Location, now time.Time) (string, error) {
	times, days, err := s.dailyPattern()
	if err != nil {
		return "", err
	}
	otherZone := fault.New("a timer follows this machine's clock, on which no one cron line gives these times in %s all year", s.Location()).
		Try(`remove timezone and write the times in this machine's zone, or use timer = "scheduler"`)

	// Take the smallest line that fires at every wanted time, all year round.
	shifts := s.shiftsTo(machine, now)
	var hours, minutes bitSet
	for _, shift := range shifts {
		for _, t := range times {
			local := wrapDay(t + shift)
			if local != t+shift && days != everyDay {
				return "", otherZone
			}
			hours |= 1 << (local / 60)
			minutes |= 1 << (local % 60)
		}
	}
	// It will do unless it also fires at other times inside the hours.
	for _, shift := range shifts {
		for _, local := range product(hours, minutes) {
			t := wrapDay(local - shift)
			if _, wanted := slices.BinarySearch(times, t); !wanted && s.hours.contain(t) {
				return "", otherZone
			}
		}
	}
	return cronFields[0].format(minutes) + " " + cronFields[1].format(hours) + " " + days, nil
}

const everyDay = "* * *"

// dailyPattern returns the minutes of the day at which beats are due, in
// order, and the last three cron fields.
func (s Schedule) dailyPattern() (times []int, days string, err error) {
	if len(s.cron) > 1 || len(s.hours.windows) > 1 && s.cron == nil && s.cadence > time.Hour {
		return nil, "", fault.New("one cron line cannot say %s", s).Try(`use timer = "scheduler"`)
	}
	if s.cron != nil {
		return s.hours.filter(s.cron[0].timesOfDay()), s.cron[0].days, nil
	}
	if !fitsCron(s.cadence) {
		return nil, "", fault.New("cron cannot say every %s", FormatDuration(s.cadence)).
			Try(`use a cadence that divides an hour or a day, such as %q, or timer = "scheduler"`, FormatDuration(nearestFit(s.cadence)))
	}
	step, start := int(s.cadence/time.Minute), s.hours.first()
	// A beat is due as the hours open, and a slow timer cannot be late for it.
	if s.cadence <= time.Hour {
		start -= start % 60
	}
	for t := 0; t < minutesPerDay; t += step {
		times = append(times, wrapDay(start+t))
	}
	slices.Sort(times)
	if times = s.hours.filter(times); len(times) == 0 {
		times = []int{s.hours.first()}
	}
	return times, everyDay, nil
}

func fitsCron(d time.Duration) bool {
	if d < time.Hour {
		return d >= time.Minute && d%time.Minute == 0 && time.Hour%d == 0
	}
	return d%time.Hour == 0 && day%d == 0
}

// nearestFit returns the longest cadence up to d that cron can say, or its
// shortest if there is none.
func nearestFit(d time.Duration) time.Duration {
	d = min(max(d.Truncate(time.Minute), time.Minute), day)
	for !fitsCron(d) {
		d -= time.Minute
	}
	return d
}

// shiftsTo lists the minutes by which the machine's clock is ahead of the
// schedule's during the coming year.
func (s Schedule) shiftsTo(machine *time.Location, now time.Time) []int {
	if !s.followsClock() || s.Location() == machine {
		return []int{0}
	}
	var shifts []int
	for end := now.AddDate(1, 0, 0); now.Before(end); now = now.Add(day) {
		shift := int((offsetAt(now, machine) - offsetAt(now, s.Location())) / time.Minute)
		if !slices.Contains(shifts, shift) {
			shifts = append(shifts, shift)
		}
	}
	return shifts
}
