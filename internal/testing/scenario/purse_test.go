package scenario

import (
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
)

// A purse is the oracle's own account of what the model has cost, and of the gate.
type purse struct {
	// By date, in tokens. A turn that runs past midnight counts in full on both days
	// of the one, and on neither day of the other.
	atMost, atLeast map[string]int
	// muddled is until when the date may have gone back and forth.
	muddled  time.Time
	capTold  string    // the date
	gateShut bool      // at its last run
	sentShut bool      // when the last beat left
	lastReal time.Time // when a beat last left for the model
}

const dailyTokens = 3 * replyTokens

func (o *oracle) muddle() { o.muddled = o.now.Wall.Add(2 * day) }

func (o *oracle) spend(u *turn) {
	if u.stamp.Kind == "" || u.speaker == harness.Human && !u.counts {
		return
	}
	tokens := replyTokens * (u.replies(o.now.Awake) + o.owner.prolonged)
	today := o.date(o.now.Wall)
	if o.atMost[today] += tokens; u.date != today {
		o.atMost[u.date] += tokens
	} else if u.counts {
		o.atLeast[today] += replyTokens * u.replies(o.now.Awake)
	}
}

// overspent reports whether the cap has been passed beyond doubt.
func (o *oracle) overspent() bool {
	today := o.date(o.now.Wall)
	tokens := o.atLeast[today]
	if u := o.owner.open; u != nil && u.counts && u.date == today && u.loops && o.owner.live() {
		tokens += replyTokens * (u.replies(o.now.Awake) - 1) // the last may not have been read yet
	}
	return tokens >= dailyTokens && o.now.Wall.After(o.muddled)
}

// capActs checks a beat that leaves for the model. One may, to prove a route that is in doubt.
func (o *oracle) capActs() {
	if o.capped && !o.excused && o.alarm.Kind != alert.Trouble && o.overspent() {
		o.fatalf("overspending: a beat left for the model past the cap")
	}
}

// spared notes a beat that was kept from the model, which only the gate and the cap
// allow. It says nothing of the model, so a failure stands.
func (o *oracle) spared(at time.Time, gateShut bool) {
	// A probe can arrive on the day after it was sent.
	tokens := max(o.atMost[o.date(at)], o.atMost[o.date(at.Add(-time.Minute))])
	switch {
	case o.capped && (tokens >= dailyTokens || o.now.Wall.Before(o.muddled)):
		o.tally.capped++
	case !gateShut:
		o.fatalf("a beat was spared after %d tokens that day", tokens)
	case !o.lastReal.IsZero() && at.Sub(o.lastReal) > 6*time.Hour+time.Minute:
		o.fatalf("the gate has kept beats from the model since %s", o.lastReal)
	default:
		o.tally.gated++
	}
	o.failedBy = time.Time{} // no further beat can show it
	o.allow(o.line(at))
}
