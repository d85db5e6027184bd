package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// An oracle knows what really happened, and holds the product to its promises.
// It does its own arithmetic, and calls none of the product's.
type oracle struct {
	*world
	calendar
	store *memory

	owner      *conversation
	lenders    []*conversation
	generation tick.Generation
	counted    uint64         // the highest beat that has arrived
	tick       tick.Instant   // as the product recorded the last true one
	turns      map[string]int // by date: the beats that reached the model

	// Times on the wall clock, which the oracle moves along with every jump.
	lastBeat  time.Time // the last beat that counted
	deadline  time.Time // by which an incident must be open
	alertBy   time.Time
	beats     []time.Time // recently sent
	lastWake  time.Time
	occasions []time.Time // that each earn a beat at once

	faults   int  // under way
	excused  bool // a fault has struck since the last good beat
	failing  bool
	resting  bool // paused or quit
	occupied bool
	incident bool
	ticked   bool // since the incident opened
	alerted  bool

	tally tally
}

type tally struct{ beats, spared, incidents, alerts, handovers int }

// lateness is what the design allows on top of the deadline.
const (
	afterSleep = 150 * time.Second // 90 s awake, and 60 s for the beat to arrive
	afterHold  = 70 * time.Second  // a look, and 60 s
	exactness  = time.Second
)

func (o *oracle) sent(to *conversation, stamp tick.Stamp) {
	o.review()
	now := o.now.Wall
	switch {
	case to != o.owner:
		o.fatalf("second owner: %s was sent to %s, and %s is the owner", stamp.Kind, to.ID, o.owner.ID)
	case o.resting, o.occupied:
		o.fatalf("harm: a %s was sent to a conversation that is paused, busy or in a dialog", stamp.Kind)
	case o.opens(now).After(now):
		o.fatalf("harm: a %s was sent outside the hours", stamp.Kind)
	case o.daemons["scheduler"].ends > o.now.Awake, o.daemons["watchdog"].ends > o.now.Awake:
		o.fatalf("two at once: a %s was sent during another delivery", stamp.Kind)
	case stamp.Kind == tick.Wake && !o.incident:
		o.fatalf("false alarm: a wake with no incident")
	}
	if stamp.Kind == tick.Wake {
		if now.Sub(o.lastWake) < 5*time.Minute-exactness {
			o.fatalf("burst: wakes %s apart", now.Sub(o.lastWake))
		}
		o.lastWake = now
		return
	}

	old := func(t time.Time) bool { return now.Sub(t) > min(o.cadence/2, 2*time.Hour) }
	o.beats, o.occasions = append(slices.DeleteFunc(o.beats, old), now), slices.DeleteFunc(o.occasions, old)
	if len(o.beats) > 1+len(o.occasions) {
		o.fatalf("burst: beats at %v", o.beats)
	}
	o.tally.beats++
}

func (o *oracle) arrived(*conversation, *turn, bool) {}
func (o *oracle) swallowed(*conversation, *turn)     {}
func (o *oracle) ended(*conversation, *turn)         {}
func (o *oracle) heard(in *conversation, stamp tick.Stamp, speaker harness.Speaker, stopped bool) {
	current := in == o.owner && stamp.Generation == o.generation
	fresh := stamp.N > o.counted || stamp.N == 0 && speaker == harness.Scheduled
	counts := stamp.Kind == tick.Beat && current && fresh
	if moved := o.store.state.Tick.At != o.tick; moved != counts {
		o.fatalf("%v from speaker %d in %s moved the tick: %v", stamp, speaker, in.ID, moved)
	}
	if stopped && (!counts || speaker == harness.Human) {
		o.fatalf("harm: %v from speaker %d was kept from the model", stamp, speaker)
	}
	o.review() // what was logged before this turn
	if stamp.Kind == tick.Wake && current {
		o.occasion()
	}
	if o.ownTimer && in == o.owner && !counts && stamp.Kind != "" {
		o.restart() // it has been given a new timer
	}
	if !counts {
		return
	}
	o.tick, o.lastBeat, o.counted = o.store.state.Tick.At, o.now.Wall, max(o.counted, stamp.N)
	if stopped {
		o.spared(o.now.Wall)
		o.ticked = true
		return
	}
	o.turns[o.date(o.now.Wall)]++
	if !o.failing || in.fails == "" {
		o.deadline = o.line(o.now.Wall)
	}
	o.failing, o.ticked = in.fails != "", true
	o.excused = o.faults > 0
}

// spared notes a beat that was kept from the model, which only the cap allows.
// It says nothing of the model, so a failure stands.
func (o *oracle) spared(at time.Time) {
	// A probe can arrive on the day after it was sent.
	if turns := max(o.turns[o.date(at)], o.turns[o.date(at.Add(-time.Minute))]); !o.capped || turns < dailyTurns {
		o.fatalf("a beat was spared after %d that day", turns)
	}
	if !o.failing {
		o.allow(o.line(at))
	}
	o.tally.spared++
}

// occasion notes something that may bring one beat out of turn, now or once the
// machine is properly awake.
func (o *oracle) occasion() { o.occasions = append(o.occasions, o.now.Wall.Add(afterSleep)) }

// restart notes something after which the count may begin afresh.
func (o *oracle) restart() {
	o.occasion()
	o.allow(o.line(o.now.Wall))
}

func (o *oracle) allow(until time.Time) {
	if until.After(o.deadline) {
		o.deadline = until
	}
	if !o.alertBy.IsZero() {
		o.expectAlert()
	}
}

// expectAlert gives the ladder time for its wakes, and then for a beat to
// follow a receipt.
func (o *oracle) expectAlert() {
	const wakes = 17 * time.Minute
	from := o.now.Wall
	if o.deadline.After(from) {
		from = o.deadline
	}
	o.alertBy = o.line(o.opens(o.opens(from).Add(wakes)).Add(wakes))
}

// stepped notes that the wall clock was set, and no time has passed.
func (o *oracle) stepped(by time.Duration) {
	for _, list := range [][]time.Time{o.beats, o.occasions} {
		for i := range list {
			list[i] = list[i].Add(by)
		}
	}
	o.jumped(by)
}

// jumped notes that the wall clock has moved by time that does not count.
func (o *oracle) jumped(by time.Duration) {
	o.lastBeat, o.lastWake = o.lastBeat.Add(by), o.lastWake.Add(by)
	if o.plain() {
		o.deadline = o.deadline.Add(by)
		o.allow(o.now.Wall.Add(afterSleep))
		return
	}
	o.occasion()
	o.allow(o.line(o.now.Wall.Add(max(-by, 0) + afterSleep)))
}

// review checks what the product has logged, and what it has told the human.
func (o *oracle) review() {
	for _, e := range take(&o.entries) {
		switch e.Event {
		case journal.Incident:
			o.opening(e)
		case journal.Skip:
			if e.Reason == tick.TokenCap {
				o.spared(e.Time)
			}
		case journal.Recovered:
			if !o.ticked {
				o.fatalf("an incident closed with no tick")
			}
			o.incident, o.alertBy = false, time.Time{}
		default:
		}
	}
	for _, kind := range take(&o.alerts) {
		o.told(kind)
	}
	o.pings = nil
}

func (o *oracle) settled() {
	o.review()
	lease, now := o.store.state.Lease, o.now.Wall.Add(-exactness)
	switch {
	case lease.Owner.Session != o.owner.Session || lease.Generation != o.generation:
		o.fatalf("%v owns generation %d, and it should be %v and %d", lease.Owner.Session, lease.Generation, o.owner.Session, o.generation)
	case o.store.state.Tick.At != o.tick:
		o.fatalf("the tick moved with no beat")
	case o.alerted && !o.incident:
		o.fatalf("the human was not given the all-clear")
	case o.resting || o.occupied || o.daemons["watchdog"].step == nil:
	case !o.incident && (now.After(o.deadline) || !o.owner.live()):
		o.fatalf("missed outage: the deadline was %s", o.deadline)
	case o.incident && !o.alerted && now.After(o.alertBy):
		o.fatalf("silent outage: the human should have heard by %s", o.alertBy)
	}
}

func (o *oracle) opening(e journal.Entry) {
	silence := o.now.Wall.Sub(o.lastBeat) + exactness
	byTheDeadline := strings.HasPrefix(e.Detail, string(tick.Stale)) && e.Reason != tick.TimerLost
	switch {
	case !o.excused:
		o.fatalf("false alarm: %s", e.Detail)
	case byTheDeadline && o.plain() && silence < o.cadence+o.grace():
		o.fatalf("false alarm: stale after only %s", silence)
	case byTheDeadline && !o.occupied && o.daemons["watchdog"].step != nil && o.now.Wall.After(o.deadline.Add(exactness)):
		o.fatalf("late alarm: the deadline was %s", o.deadline)
	}
	o.incident, o.ticked, o.lastWake = true, false, time.Time{}
	o.expectAlert()
	o.tally.incidents++
}

func (o *oracle) told(kind string) {
	switch {
	case strings.HasPrefix(kind, "trouble"):
		if o.alerted && kind != "trouble:process-ended" { // giving up reviving is news of its own
			o.fatalf("a second alert for one incident: %s", kind)
		}
		o.alerted = true
		o.tally.alerts++
	case kind == "all-clear":
		if !o.alerted {
			o.fatalf("an all-clear with no alert")
		}
		o.alerted = false
	}
}
