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

// History returns a reader of the agent's journal, which passes each period to
// found. It must be given the newest entry first.
func (a *Agent) History(now time.Time, found func(Period)) (read func(journal.Entry)) {
	// With the watchdog dead, the journal knows nothing of the present trouble.
	if a.Verdict == tick.Stale && a.StaleAt.Before(now) && !a.StaleAt.IsZero() {
		found(Period{Missed, a.StaleAt.Time, now})
	}
	if a.Incident != nil && a.Verdict != tick.Paused {
		found(Period{Missed, a.Incident.Opened.Time, now})
	}
	var (
		inFlight = a.Verdict != tick.Late && a.Verdict != tick.Stale // the newest beat may still arrive

		arrivals int       // ticks not yet matched with the beat that caused them
		until    = now     // when a pause or an incident begun by this entry ended
		woke     time.Time // the end of a sleep whose start is still to be found
	)
	return func(e journal.Entry) {
		at := e.Time
		switch e.Event {
		case journal.Tick:
			found(Period{Ticked, at, at})
			arrivals, until = arrivals+1, at
		case journal.Overtaken:
			arrivals++
		case journal.Beat:
			if arrivals == 0 && !inFlight {
				found(Period{Missed, at, at})
			}
			arrivals, inFlight = max(0, arrivals-1), false
		case journal.Failed:
			found(Period{Missed, at, at})
		case journal.Skip:
			// A beat held back on purpose is no miss. If that lasts, there is an incident.
			if e.Reason == "missed" {
				found(Period{Missed, at, at})
			}
		case journal.Incident:
			found(Period{Missed, at, until})
		case journal.Pause, journal.Quit:
			found(Period{Paused, at, until})
			until = at
		case journal.Recovered, journal.Lapsed: // not every incident ends with a tick
			until = at
		case journal.Sleep:
			woke = at
		default:
		}
		// Sleep is recorded after it, and began some time after the beat before.
		if !woke.IsZero() && (e.Event == journal.Tick || e.Event == journal.Beat || e.Event == journal.Skip) {
			found(Period{Asleep, at, woke})
			woke = time.Time{}
		}
	}
}

// A Strip holds the outcome of each of the last 24 hours, oldest first.
type Strip [24]Outcome

func (a *Agent) strip(log journal.Log, now time.Time) (strip Strip) {
	start := now.Add(-time.Duration(len(strip)) * time.Hour)
	hour := func(t time.Time) int { return min(max(0, int(t.Sub(start)/time.Hour)), len(strip)-1) }
	read := a.History(now, func(p Period) {
		if p.To.Before(start) {
			return
		}
		for i, last := hour(p.From), hour(p.To); i <= last; i++ {
			strip[i] = strip[i].And(p.Outcome)
		}
	})
	_ = log.Outline(start, read) // no verdict rests on the journal; what can be read is shown
	return strip
}
