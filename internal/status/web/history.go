package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A window is a length of timeline, and how its axis is marked.
type window struct {
	name         string
	length, step time.Duration
	layout       string
}

func windows() []window {
	const day = 24 * time.Hour
	return []window{{"1h", time.Hour, 15 * time.Minute, "15:04"}, {"24h", day, 4 * time.Hour, "15:04"}, {"7d", 7 * day, day, "Mon"}}
}

// A history is what the charts need of one agent's journal.
type history struct {
	window
	start, now time.Time
	began      time.Time // the oldest entry read
	periods    []status.Period
	// events holds, oldest first, what is drawn besides beats, and for each owner a tick that names it.
	events []journal.Entry
	days   days
	// sessions holds the owner, and each session that the journal names.
	sessions status.Sessions
}

func readHistory(log journal.Log, a *status.Agent, now time.Time, w window) *history {
	h := &history{window: w, start: now.Add(-w.length), now: now, began: now, days: newDays(now.In(cmp.Or(a.Zone, clock.Local())))}
	read := a.History(now, func(p status.Period) {
		if !p.To.Before(h.start) {
			h.periods = append(h.periods, p)
		}
	})
	if a.Owner != nil {
		h.sessions.Add(a.Owner.Session)
	}
	named := false
	// No verdict rests on the journal; what can be read is shown.
	_ = log.Scan(slices.MinFunc([]time.Time{h.start, h.days[0].start}, time.Time.Compare), func(e journal.Entry) {
		read(e)
		h.began = e.Time
		h.sessions.Add(e.Session)
		if e.Tokens != nil {
			h.days.add(e.Time, *e.Tokens)
		}
		switch e.Event {
		case journal.Tick:
			if !named {
				h.events = append(h.events, e)
			}
			named = true
		case journal.Handover, journal.Move:
			h.events = append(h.events, e)
			named = false
		case journal.Arm, journal.Prompt, journal.Stray, journal.Wake, journal.Revive, journal.Alert, journal.Warning:
			if !e.Time.Before(h.start) && (e.Event != journal.Warning || e.Reason == tick.Copied) {
				h.events = append(h.events, e)
			}
		default:
		}
	})
	slices.Reverse(h.events)
	slices.SortStableFunc(h.periods, func(a, b status.Period) int { return a.From.Compare(b.From) })
	return h
}

// alertKind returns the kind of the alert that an entry records, which opens its detail.
func alertKind(e journal.Entry) alert.Kind {
	kind, _, _ := strings.Cut(e.Detail, ":")
	return alert.Kind(kind)
}

// eventName names an entry. The journal knows that an alert was raised, and not
// whether it reached anyone.
func eventName(e journal.Entry) string {
	switch kind := alertKind(e); {
	case e.Event != journal.Alert:
		return strings.Join(strings.Fields(e.Job+" "+cmp.Or(string(e.Outcome), string(e.Event))), " ")
	case kind == alert.AllClear, kind == alert.Notice:
		return string(kind) + " raised"
	}
	return "alert raised"
}

// x returns where a time lies on the timeline.
func (h *history) x(t time.Time) percent {
	return percent(100 * min(max(0, t.Sub(h.start).Seconds()/h.length.Seconds()), 1))
}
