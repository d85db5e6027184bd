package schedule

import (
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const cronExample = `write minute, hour, day of month, month and weekday, such as "*/30 8-22 * * mon-fri"`

// An expression is a cron expression that is known to fire.
type expression struct {
	source string            // as the user wrote it, with single spaces
	days   string            // the last three fields, in a form that any cron reads
	spec   cron.SpecSchedule // matches wall times
}

// parseExpression guards the library's parser, which panics on some input and
// misreads other input in silence: the parser sees five checked fields.
func parseExpression(expr string) (*expression, error) {
	source := strings.Join(strings.Fields(expr), " ")
	words, err := splitFields(strings.ToLower(source))
	if err != nil {
		return nil, err
	}
	for i, f := range cronFields {
		if words[i], err = f.rewrite(words[i]); err != nil {
			return nil, err
		}
	}
	if monthDay, weekday := words[2], words[4]; strings.HasPrefix(monthDay, "*/") && weekday != "*" ||
		strings.HasPrefix(weekday, "*/") && monthDay != "*" {
		return nil, fault.New("crons disagree on whether both the day of the month and the weekday must match").
			Try(`write "*" for one of them, or list the days to fire when either matches`)
	}

	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	if err != nil {
		return nil, fault.New("%v", err).Try(cronExample)
	}
	spec := parsed.(*cron.SpecSchedule)
	for i, set := range []uint64{spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow} {
		if !strings.HasPrefix(words[i], "*") {
			words[i] = cronFields[i].list(bitSet(set))
		}
	}
	e := &expression{source: source, days: strings.Join(words[2:], " "), spec: *spec}
	e.spec.Location = time.UTC
	if e.spec.Next(beforeLeapYear()).IsZero() {
		return nil, fault.New("never fires: that month has no such day").Try("check the third and fourth fields: the day of the month, then the month")
	}
	return e, nil
}

// splitFields returns the five fields of an expression in lower case.
func splitFields(expr string) ([]string, error) {
	switch expr {
	case "@hourly":
		expr = "0 * * * *"
	case "@daily", "@midnight":
		expr = "0 0 * * *"
	case "@weekly":
		expr = "0 0 * * 0"
	case "@monthly":
		expr = "0 0 1 * *"
	case "@yearly", "@annually":
		expr = "0 0 1 1 *"
	}
	words := strings.Fields(strings.ReplaceAll(expr, ", ", ",")) // no field ends in a comma
	if d, err := ParseDuration(strings.TrimPrefix(expr, "@every")); err == nil {
		return nil, fault.New("a cadence, not a cron expression").Try("write every = %q instead", FormatDuration(d))
	}
	switch {
	case strings.HasPrefix(expr, "tz=") || strings.HasPrefix(expr, "cron_tz="):
		return nil, fault.New("a time zone does not go in the expression").Try(`give it a line of its own, such as timezone = "Asia/Shanghai"`)
	case strings.HasPrefix(expr, "@"):
		return nil, fault.New("unknown shorthand").Try("use @hourly, @daily, @weekly, @monthly or @yearly")
	case len(words) == 6:
		return nil, fault.New("needs 5 fields, and has 6").Try("leave out the seconds, the year or the command")
	case len(words) != 5:
		return nil, fault.New("needs 5 fields, and has %d", len(words)).Try(cronExample)
	}
	return words, nil
}

// beforeLeapYear is a wall time from which every possible date is within a year.
func beforeLeapYear() time.Time {
	return time.Date(2023, time.December, 31, 23, 59, 59, 0, time.UTC)
}

// nextMatch is spec.Next without its horizon of five years, which two leap
// days can exceed.
func nextMatch(spec *cron.SpecSchedule, wall time.Time) time.Time {
	if next := spec.Next(wall); !next.IsZero() {
		return next
	}
	return spec.Next(wall.AddDate(4, 0, 0))
}

// timesOfDay lists the minutes of a day at which e fires, in order.
func (e *expression) timesOfDay() []int {
	return product(bitSet(e.spec.Hour), bitSet(e.spec.Minute))
}

// runsThrough reports whether e fires in the hours on both sides of this one,
// which tells an interval from a beat at a set time.
func (e *expression) runsThrough(hour int) bool {
	hours := bitSet(e.spec.Hour)
	return hours.has((hour+23)%24) && hours.has((hour+1)%24)
}

// smallestGap returns the least time between two firings at the given minutes
// of the day, which are in order.
func (e *expression) smallestGap(times []int) time.Duration {
	span := time.Duration(times[len(times)-1]-times[0]) * time.Minute
	gaps := []time.Duration{e.smallestDayGap() - span}
	for i, t := range times[1:] {
		gaps = append(gaps, time.Duration(t-times[i])*time.Minute)
	}
	return slices.Min(gaps)
}

// smallestDayGap returns the least time between two days on which e fires,
// over enough of them to meet a short February.
func (e *expression) smallestDayGap() time.Duration {
	midnights := e.spec
	midnights.Hour, midnights.Minute = 1, 1
	var gaps []time.Duration
	last := nextMatch(&midnights, beforeLeapYear())
	for len(gaps) < 16 && !slices.Contains(gaps, day) {
		next := nextMatch(&midnights, last)
		gaps, last = append(gaps, next.Sub(last)), next
	}
	return slices.Min(gaps)
}

// A bitSet holds the values of a cron field.
type bitSet uint64

func (b bitSet) has(n int) bool { return b&(1<<n) != 0 }

// product lists the minutes of a day that match both fields, in order.
func product(hours, minutes bitSet) []int {
	var times []int
	for t := range minutesPerDay {
		if hours.has(t/60) && minutes.has(t%60) {
			times = append(times, t)
		}
	}
	return times
}
