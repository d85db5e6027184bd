package schedule

import (
	"fmt"
	"strings"
	"time"
)

// ID identifies the schedule in an agent's lease. Two daemons that spell it
// differently would each take the other's for an edit, so it must never change.
// To word a schedule otherwise for people, change [Schedule.String].
func (s Schedule) ID() string {
	text := "every " + FormatDuration(s.cadence)
	if s.cron != nil {
		var sources []string
		for _, e := range s.cron {
			sources = append(sources, e.source)
		}
		text = "cron " + strings.Join(sources, " and ")
	}
	if !s.hours.always() {
		text += ", " + s.hours.String()
	}
	if s.followsClock() && s.loc != nil && s.loc != time.Local {
		text += fmt.Sprintf(" (%s)", s.loc)
	}
	return text
}
