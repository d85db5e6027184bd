package wake

import (
	"cmp"
	"slices"

	"github.com/heartbeat/heartbeat/tick"
)

// A Record is the ladder's memory of one agent. Save it before acting on a step.
type Record struct {
	Incident Incident       `json:"incident,omitzero"`
	Revives  []tick.Instant `json:"revives,omitempty"`
	// Told is set from the first alert until the all-clear, across incidents.
	// Read it with [Record.LastTold].
	Told Told `json:"told,omitzero"`
}

// Told is the last trouble that the human was alerted to.
type Told struct {
	Trouble
	At tick.Instant `json:"at"`
	// Changes counts the recent alerts that were news, as opposed to reminders.
	Changes int `json:"changes"`
}

// A Trouble is what is wrong, in as much detail as makes a change worth an alert.
type Trouble struct {
	Verdict tick.Verdict `json:"verdict"`
	Reason  tick.Reason  `json:"reason,omitempty"`
}

// TroubleOf returns the trouble behind a verdict. The reasons for silence come and
// go with each try, and the human's part is the same for all.
func TroubleOf(v tick.Verdict, r tick.Reason) Trouble {
	if v == tick.Stale {
		r = ""
	}
	return Trouble{v, r}
}

// LastTold returns Told, also for a record that was saved without it.
func (r Record) LastTold() Told {
	if i := r.Incident; r.Told.At.IsZero() && !i.Alerted.IsZero() {
		return Told{TroubleOf(i.Verdict, i.Reason), i.Alerted, 1}
	}
	return r.Told
}

// NeedsTick returns when the trouble began that only a tick can clear, or zero. A turn
// that ran away is cleared by its end, and another beat might run away too.
func (r Record) NeedsTick() tick.Instant {
	if r.Incident.Verdict == tick.Busy && !r.Incident.Revived {
		return tick.Instant{}
	}
	return cmp.Or(r.Incident.Opened, r.Told.At)
}

// An Incident lasts from the first sign of trouble until that is shown to be over.
type Incident struct {
	Opened  tick.Instant `json:"opened"`
	Verdict tick.Verdict `json:"verdict"` // at the opening
	Reason  tick.Reason  `json:"reason"`
	Wakes   int          `json:"wakes,omitempty"`
	Woke    tick.Instant `json:"woke,omitzero"` // the last wake
	Alerted tick.Instant `json:"alerted,omitzero"`
	// Repeats counts the alerts after the first.
	Repeats int `json:"repeats,omitempty"`
	// Reminders counts the wakes since the alert.
	Reminders int  `json:"reminders,omitempty"`
	GaveUp    bool `json:"gave_up,omitempty"`
	// Revived is set once the agent has been started again, which only a tick shows to have worked.
	Revived bool `json:"revived,omitempty"`
}

// IsOpen reports whether there is an incident.
func (i Incident) IsOpen() bool { return !i.Opened.IsZero() }

// EndedBy reports whether the last good tick, and the verdict with it, end the incident.
func (i Incident) EndedBy(ticked tick.Instant, j tick.Judgement, now tick.Instant) bool {
	// These keep us from knowing, or keep the next beat out. The last tick still
	// stands when they pass, and the next may be a day away.
	passing := !i.Revived && (i.Verdict == tick.Unknown || i.Verdict == tick.Blocked || i.Verdict == tick.Busy)
	return i.IsOpen() && !j.Urgent && (now.Follows(ticked, i.Opened) || passing && j.Verdict == tick.Alive && !ticked.IsZero())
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
		r.Revives, i.Revived = append(r.recentRevives(now), now), true
	case Alert:
		r.alerted(j, now)
	case GiveUp:
		r.alerted(j, now)
		i.GaveUp = true
	case Lapse:
		*i, r.Told = Incident{}, r.LastTold()
	case Close:
		*i, r.Told = Incident{}, Told{}
	case Rest:
	}
}

func (r *Record) alerted(j tick.Judgement, now tick.Instant) {
	last, i := r.LastTold(), &r.Incident
	r.Told = Told{TroubleOf(j.Verdict, j.Reason), now, last.Changes + 1}
	if i.Alerted.IsZero() {
		i.Alerted = now
		return
	}
	if i.Repeats++; r.Told.Trouble == last.Trouble && now.Age(last.At) >= remindAfter {
		r.Told.Changes = max(last.Changes-1, 1)
	}
}

func (r *Record) recentRevives(now tick.Instant) []tick.Instant {
	return slices.DeleteFunc(slices.Clone(r.Revives), func(at tick.Instant) bool {
		return now.Age(at) >= reviveWindow
	})
}
