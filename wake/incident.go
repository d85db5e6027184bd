package wake

import (
	"slices"

	"github.com/heartbeat/heartbeat/tick"
)

// A Record is the ladder's memory of one agent. Save it before acting on a step.
type Record struct {
	Incident Incident       `json:"incident,omitzero"`
	Revives  []tick.Instant `json:"revives,omitempty"`
}

// An Incident lasts from the first sign of trouble to the next real tick.
type Incident struct {
	Opened  tick.Instant `json:"opened"`
	Verdict tick.Verdict `json:"verdict"` // at the opening
	Reason  tick.Reason  `json:"reason"`
	Wakes   int          `json:"wakes,omitempty"`
	Woke    tick.Instant `json:"woke,omitzero"` // the last wake
	Alerted tick.Instant `json:"alerted,omitzero"`
	// Reminders counts the wakes since the alert.
	Reminders int  `json:"reminders,omitempty"`
	GaveUp    bool `json:"gave_up,omitempty"`
}

// IsOpen reports whether there is an incident.
func (i Incident) IsOpen() bool { return !i.Opened.IsZero() }

// EndedBy reports whether the last good tick, and the verdict with it, end the incident.
func (i Incident) EndedBy(ticked tick.Instant, j tick.Judgement, now tick.Instant) bool {
	return i.IsOpen() && now.Follows(ticked, i.Opened) && !j.Urgent
}

// Did notes that an action is being taken.
func (r *Record) Did(a Action, j tick.Judgement, now tick.Instant) {
	i := &r.Incident
	switch a {
	case Open:
		*i = Incident{Opened: now, Verdict: j.Verdict, Reason: j.Reason}
	case Wake:
		i.Wakes++
		i.Woke = now
		if !i.Alerted.IsZero() {
			i.Reminders++
		}
	case Revive:
		r.Revives = append(r.recentRevives(now), now)
	case Alert:
		i.Alerted = now
	case GiveUp:
		i.Alerted, i.GaveUp = now, true
	case Close:
		*i = Incident{}
	case Rest:
	}
}

func (r *Record) recentRevives(now tick.Instant) []tick.Instant {
	return slices.DeleteFunc(slices.Clone(r.Revives), func(at tick.Instant) bool {
		return now.Age(at) >= reviveWindow
	})
}
