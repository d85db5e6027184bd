package tick

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Timer is what is known of the timers inside the owner's conversation.
type Timer struct {
	// Lost is set from when the conversation is seen to have no current timer.
	Lost bool `json:"lost,omitempty"`
	// Count is how many heartbeat timers it had at the last look.
	Count   int       `json:"count,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Renewed is when the timer was first set afresh since the last tick. A new
	// timer needs a whole cadence to fire, so that restarts the count, once.
	Renewed Instant `json:"renewed,omitzero"`
	// Recent lists the last few beats of this generation, oldest first.
	Recent []Instant `json:"recent,omitempty"`
}

// Set records that the conversation has made a current timer.
func (t *Timer) Set(expires time.Time, now Instant) {
	*t = Timer{Count: 1, Expires: expires, Renewed: t.Renewed}
	t.renew(now)
}

// Lose records that the conversation cannot have a current timer, so that it is
// asked for one at once.
func (t *Timer) Lose() { t.Lost = true }

// CountTimers takes in the texts of all the conversation's timers, and reports
// whether they are the first sign that it has no current one. A timer without a stamp
// counts as a second one if it repeats the start of any of ours: the opening or the prompt.
func (s *State) CountTimers(texts []string, ours ...string) (newlyLost bool) {
	count, lost := 0, true
	for _, text := range texts {
		if stamp, ok := FindStamp(text); ok && stamp.Agent == s.Lease.Agent {
			count++
			lost = lost && stamp != s.TimerStamp()
		} else if !ok && slices.ContainsFunc(ours, func(part string) bool { return repeats(text, part) }) {
			count++
		}
	}
	timer := &s.Ledger.Timer
	newlyLost = lost && !timer.Lost
	timer.Count, timer.Lost = count, lost
	return newlyLost
}

// repeats reports whether text holds the start of part, however either is wrapped. A
// harness may cut a long text short. A word or two could be there by chance.
func repeats(text, part string) bool {
	const fewest, most = 3, 30
	words, have := strings.Fields(part), strings.Fields(text)
	if len(words) < fewest {
		return slices.Equal(words, have)
	}
	return strings.Contains(strings.Join(have, " "), strings.Join(words[:min(len(words), most)], " "))
}

func (t *Timer) renew(now Instant) {
	if t.Renewed.IsZero() {
		t.Renewed = now
	}
}

func (t *Timer) fired(now Instant) {
	t.Lost, t.Renewed = false, Instant{}
	t.Recent = keepLast(append(t.Recent, now), maxRecent)
}

// floods reports whether the latest beats came faster than one timer can send
// them. A turn can hold a beat for up to a cadence, and jitter for half of
// one, so that much crowding is honest.
func (t Timer) floods(cadence time.Duration) bool {
	last := len(t.Recent) - 1
	for i, first := range t.Recent {
		honest := time.Duration(last-i)*cadence - cadence*3/2
		if t.Recent[last].Age(first) < honest {
			return true
		}
	}
	return false
}

// Warnings returns what is wrong with the timer short of its being lost.
func (t Timer) Warnings(p Policy, now Instant) []Problem {
	var found []Problem
	cadence := p.Schedule.Cadence()
	if t.floods(cadence) {
		found = append(found, Problem{Flood, fmt.Sprintf(
			"beats arrive much faster than every %s; ask the agent to keep one heartbeat timer", Span(cadence))})
	}
	if t.Count > 1 {
		found = append(found, Problem{SecondTimer, fmt.Sprintf(
			"the conversation has %d heartbeat timers; ask the agent to keep one", t.Count)})
	}
	if t.Expiring(p, now) {
		found = append(found, Problem{TimerExpiring, fmt.Sprintf(
			"the timer expires in %s; the agent is asked to renew it with each beat", Span(t.Expires.Sub(now.Wall)))})
	}
	return found
}

// Expiring reports whether it is time to renew the timer: a day ahead, and
// early enough for two beats to bring the request.
func (t Timer) Expiring(p Policy, now Instant) bool {
	left := t.Expires.Sub(now.Wall)
	return !t.Lost && left > 0 && left <= max(24*time.Hour, 2*p.Schedule.Cadence())
}

func (t Timer) lost(now Instant) bool {
	return t.Lost || !t.Expires.IsZero() && !now.Wall.Before(t.Expires)
}
