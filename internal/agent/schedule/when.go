package schedule

import (
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// A Direction says on which side of now a [ParseWhen] looks.
type Direction int

// The directions.
const (
	Ago   Direction = -1
	Ahead Direction = 1
)

// ParseWhen reads a length of time from now, a date with or without a time, or the
// nearest time of day, which "today", "tomorrow" or "yesterday" may come before. All
// are in now's zone.
func ParseWhen(text string, now time.Time, dir Direction) (time.Time, error) {
	text = strings.TrimSpace(text)
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	clock, days, named := strings.ToLower(text), 0, false
	for i, word := range []string{"yesterday", "today", "tomorrow"} {
		if rest, ok := strings.CutPrefix(clock, word); ok {
			clock, days, named = strings.TrimPrefix(rest, " at "), i-1, true
		}
	}
	// A bare number could be an hour as well as a length.
	if hour, minute, err := ParseClock(clock); err == nil && strings.ContainsAny(clock, ":m") {
		on := func(days int) time.Time {
			return time.Date(now.Year(), now.Month(), now.Day()+days, hour, minute, 0, 0, now.Location())
		}
		if !named && on(0).Compare(now) != int(dir) {
			days = int(dir)
		}
		return on(days), nil
	}
	d, err := ParseDuration(strings.TrimPrefix(strings.TrimPrefix(text, "in "), "+"))
	if err != nil {
		return time.Time{}, fault.New("not a time or a length of time that can be read").
			Try(`write a length of time such as "2h", or a time such as "09:30", "tomorrow 9:00" or "2026-12-25 09:30"`)
	}
	return now.Add(time.Duration(dir) * d), nil
}
