package status

import (
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// An Outcome says how the heartbeat did over a period.
type Outcome uint8

// The outcomes. Where two apply to one time, [Outcome.And] chooses.
const (
	Quiet  Outcome = iota // nothing is on record
	Paused                // by the user, or the conversation was quit
	Asleep                // the machine slept
	Ticked                // beats arrived
	Missed                // a beat was lost or failed, or the agent was down
	Patchy                // both of the last two
)

func (o Outcome) String() string {
	return [...]string{"quiet", "paused", "asleep", "ticked", "missed", "patchy"}[o]
}

// MarshalText implements [encoding.TextMarshaler].
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// And returns the outcome of a time in which both were seen.
func (o Outcome) And(other Outcome) Outcome {
	if min(o, other) == Ticked && o != other {
		return Patchy
	}
	return max(o, other)
}

// A Period is a time with one outcome. For a single beat, From equals To.
type Period struct {
	Outcome
	From, To time.Time
}

// A History turns an agent's journal into periods. It is fed the newest entry first.
type History struct {
	found func(Period)

	inFlight bool      // the newest beat may still arrive
	arrivals int       // ticks not yet matched with the beat that caused them
	until    time.Time // when a pause or an incident begun by this entry ended
	woke     time.Time // the end of a sleep whose start is still to be found
}

// History returns a reader of the agent's journal, which passes each period to found.
func (a *Agent) History(now time.Time, found func(Period)) *History {
	// With the watchdog dead, the journal knows nothing of the present trouble.
	if a.Verdict == tick.Stale && a.StaleAt.Before(now) && !a.StaleAt.IsZero() {
		found(Period{Missed, a.StaleAt.Time, now})
	}
	if a.Incident != nil && a.Verdict != tick.Paused {
		found(Period{Missed, a.Incident.Opened.Time, now})
	}
	return &History{found: found, until: now, inFlight: a.Verdict != tick.Late && a.Verdict != tick.Stale}
}

// Read takes in the next older entry.
func (h *History) Read(e journal.Entry) {
	at := e.Time
	switch e.Event {
	case journal.Tick:
		h.found(Period{Ticked, at, at})
		h.arrivals, h.until = h.arrivals+1, at
	case journal.Overtaken:
		h.arrivals++
	case journal.Beat:
		if h.arrivals == 0 && !h.inFlight {
			h.found(Period{Missed, at, at})
		}
		h.arrivals, h.inFlight = max(0, h.arrivals-1), false
	case journal.Failed:
		h.found(Period{Missed, at, at})
	case journal.Skip:
		// A beat held back on purpose is no miss. If that lasts, there is an incident.
		if e.Reason == "missed" {
			h.found(Period{Missed, at, at})
		}
	case journal.Incident:
		h.found(Period{Missed, at, h.until})
	case journal.Pause, journal.Quit:
		h.found(Period{Paused, at, h.until})
		h.until = at
	case journal.Sleep:
		h.woke = at
	default:
	}
	// Sleep is recorded after it, and began some time after the beat before.
	if !h.woke.IsZero() && (e.Event == journal.Tick || e.Event == journal.Beat || e.Event == journal.Skip) {
		h.found(Period{Asleep, at, h.woke})
		h.woke = time.Time{}
	}
}

// A Strip holds the outcome of each of the last 24 hours, oldest first.
type Strip [24]Outcome

func (a *Agent) strip(log journal.Log, now time.Time) (strip Strip) {
	start := now.Add(-time.Duration(len(strip)) * time.Hour)
	hour := func(t time.Time) int { return min(max(0, int(t.Sub(start)/time.Hour)), len(strip)-1) }
	reader := a.History(now, func(p Period) {
		if p.To.Before(start) {
			return
		}
		for i, last := hour(p.From), hour(p.To); i <= last; i++ {
			strip[i] = strip[i].And(p.Outcome)
		}
	})
	_ = log.Outline(start, reader.Read) // no verdict rests on the journal; what can be read is shown
	return strip
}
