package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// maxCrons keeps a list from making every look at the schedule slow.
const maxCrons = 24

// Crons is [Cron] for a list of expressions. It is due whenever any of them is.
func Crons(exprs []string, hours Hours, loc *time.Location) (all Schedule, err error) {
	if len(exprs) > maxCrons {
		return Schedule{}, fault.New("has more than %d expressions", maxCrons).Try(`join some, as in "0 6,12,18 * * *"`)
	}
	for _, expr := range exprs {
		one, err := Cron(expr, hours, loc)
		switch {
		case err != nil && len(exprs) > 1:
			return Schedule{}, fault.New("%.80q: %w", expr, err)
		case err != nil:
			return Schedule{}, err
		case all.cron == nil:
			all = one
		default:
			all.cron, all.cadence = append(all.cron, one.cron...), min(all.cadence, one.cadence)
		}
	}
	if len(exprs) > 1 {
		all.cadence = min(all.cadence, all.smallestGap())
	}
	return all, nil
}

// smallestGap returns the least time between the first firings of a year with no clock change.
func (s Schedule) smallestGap() time.Duration {
	const firings = 100
	s.loc = time.UTC
	gaps, last := make([]time.Duration, firings), s.nextFiring(beforeLeapYear())
	for i := range gaps {
		next := s.nextFiring(last)
		gaps[i], last = next.Sub(last), next
	}
	return slices.Min(gaps)
}

// Daily returns the schedule that is due at one time of day, such as "07:00" or "7am".
func Daily(clock string, loc *time.Location) (Schedule, error) {
	hour, minute, err := ParseClock(clock)
	if err != nil {
		return Schedule{}, err
	}
	return Cron(fmt.Sprintf("%d %d * * *", minute, hour), Hours{}, loc)
}

// ParseClock reads a time of day.
func ParseClock(text string) (hour, minute int, err error) {
	t, err := parseClock(strings.Join(strings.Fields(strings.ToLower(text)), ""))
	if err != nil {
		return 0, 0, fault.New("not a time of day").Try(`write one such as "07:00"`)
	}
	return t.minute / 60 % 24, t.minute % 60, nil
}
