package status

import (
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// A Pulse says how the heartbeat fared over some time.
type Pulse uint8

// The pulses. Where two apply to one time, [Pulse.And] chooses.
const (
	Quiet  Pulse = iota // nothing is on record
	Paused              // by the user, or the conversation was quit
	Asleep              // the machine slept
	Ticked              // beats arrived
	Missed              // a beat was lost or failed, or the agent was down
	Patchy              // both of the last two
)

func (p Pulse) String() string {
	return [...]string{"quiet", "paused", "asleep", "ticked", "missed", "patchy"}[p]
}

// MarshalText implements [encoding.TextMarshaler].
func (p Pulse) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// And returns the pulse of a time in which both p and q were seen.
func (p Pulse) And(q Pulse) Pulse {
	if min(p, q) == Ticked && p != q {
		return Patchy
	}
	return max(p, q)
}

// A Spell is a time with one pulse. That of a single beat has no length.
type Spell struct {
	Pulse
	From, To time.Time
}

// A Past turns an agent's journal into spells. It is fed the newest line first.
type Past struct {
	found func(Spell)

	inFlight bool      // the newest beat may still arrive
	arrivals int       // that no beat accounts for yet
	until    time.Time // when a pause or an incident begun on this line ended
	woke     time.Time // the end of a sleep whose start is still to be found
}

// Past returns a reader of the agent's journal, which passes each spell to found.
func (a *Agent) Past(now time.Time, found func(Spell)) *Past {
	// With the watchdog dead, the journal knows nothing of the present trouble.
	if a.Verdict == tick.Stale && a.StaleAt.Before(now) && !a.StaleAt.IsZero() {
		found(Spell{Missed, a.StaleAt.Time, now})
	}
	if a.Incident != nil && a.Verdict != tick.Paused {
		found(Spell{Missed, a.Incident.Opened.Time, now})
	}
	return &Past{found: found, until: now, inFlight: a.Verdict != tick.Late && a.Verdict != tick.Stale}
}

// Read takes in the line before the last one read.
func (p *Past) Read(e journal.Entry) {
	at := e.Time
	switch e.Event {
	case journal.Tick:
		p.found(Spell{Ticked, at, at})
		p.arrivals, p.until = p.arrivals+1, at
	case journal.Overtaken:
		p.arrivals++
	case journal.Beat:
		if p.arrivals == 0 && !p.inFlight {
			p.found(Spell{Missed, at, at})
		}
		p.arrivals, p.inFlight = max(0, p.arrivals-1), false
	case journal.Failed:
		p.found(Spell{Missed, at, at})
	case journal.Skip:
		// A beat held back on purpose is no miss. If that lasts, there is an incident.
		if e.Reason == "missed" {
			p.found(Spell{Missed, at, at})
		}
	case journal.Incident:
		p.found(Spell{Missed, at, p.until})
	case journal.Pause, journal.Quit:
		p.found(Spell{Paused, at, p.until})
		p.until = at
	case journal.Sleep:
		p.woke = at
	default:
	}
	// Sleep is recorded after it, and began some time after the beat before.
	if !p.woke.IsZero() && (e.Event == journal.Tick || e.Event == journal.Beat || e.Event == journal.Skip) {
		p.found(Spell{Asleep, at, p.woke})
		p.woke = time.Time{}
	}
}

// A Strip holds the pulse of each of the last 24 hours, oldest first.
type Strip [24]Pulse

func (a *Agent) strip(log journal.Log, now time.Time) (strip Strip) {
	start := now.Add(-time.Duration(len(strip)) * time.Hour)
	hour := func(t time.Time) int { return min(max(0, int(t.Sub(start)/time.Hour)), len(strip)-1) }
	past := a.Past(now, func(s Spell) {
		if s.To.Before(start) {
			return
		}
		for i, last := hour(s.From), hour(s.To); i <= last; i++ {
			strip[i] = strip[i].And(s.Pulse)
		}
	})
	_ = log.Outline(start, past.Read) // no verdict rests on the journal; what can be read is shown
	return strip
}
