package scenario

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// An oracle knows what really happened, and holds the product to its promises.
// It does its own arithmetic, and calls none of the product's.
type oracle struct {
	*world
	calendar
	store *memory

	owner          *conversation
	lenders        []*conversation
	generation     tick.Generation
	counted, woken uint64       // the highest beat and wake that have arrived
	tick           tick.Instant // as the product recorded the last true one
	purse

	// Times on the wall clock, which the oracle moves along with every jump.
	lastBeat   time.Time // that counted
	aliveUntil time.Time // by the last sign of the model, or the last beat that was rightly spared
	spurned    time.Time // when the first of the beats arrived that the model has not answered
	// An incident must be open by the first of these that is set: the deadline, and
	// the grace after a beat that was lost, or that failed.
	deadline, lostBy, failedBy time.Time
	ladderFrom                 time.Time   // the last event that may hold the ladder up
	limit, retryBy             time.Time   // no beat may leave before the one, and one must by the other
	calm                       time.Time   // the last jump, hold, or start or end of a daemon
	beats                      []time.Time // recently sent
	lastWake                   time.Time
	occasions                  []time.Time   // that each earn a beat at once
	steppedBack                time.Duration // during the open turn
	drift                      time.Duration // the largest step since lastBeat that was small enough to pass for drift
	drifted                    time.Time     // when the last such step was

	faults   int  // under way
	excused  bool // a fault has struck since the last good beat
	resting  bool // paused or quit
	occupied bool // by the human
	answered bool // a beat, just now, with no fault under way
	incident bool
	mended   bool // since the incident opened, a beat got through or an obstacle went
	alerted  bool // to this incident
	alarm    alarm

	tally tally
	// The last entries of the journal, for a failure to show.
	journal [12]journal.Entry
	logged  int
}

// A tally counts what a run has been through.
type tally struct{ beats, gated, capped, swallowed, loops, limits, boots, zones, handovers, incidents, alerts, refused, messages int }

func (t *tally) counts() []*int {
	return []*int{
		&t.beats, &t.gated, &t.capped, &t.swallowed, &t.loops, &t.limits, &t.boots, &t.zones, &t.handovers, &t.incidents, &t.alerts, &t.refused, &t.messages,
	}
}

func (t *tally) add(u tally) {
	for i, n := range u.counts() {
		*t.counts()[i] += *n
	}
}

// What the design allows on top of a deadline.
const (
	afterSleep = 150 * time.Second // 90 s awake, and 60 s for the beat to arrive
	afterHold  = 70 * time.Second  // a look, and 60 s
	twoMisses  = 10 * time.Minute  // 60 s for each of two swallowed beats, and 5 min between
	exactness  = time.Second
)

func (o *oracle) busy() bool { return o.occupied || o.owner.open != nil && o.owner.live() }

func (o *oracle) sent(to *conversation, m wake.Message) {
	o.review()
	now, kind := o.now.Wall, m.Stamp.Kind
	switch {
	case to != o.owner:
		o.fatalf("second owner: %s was sent to %s, and %s is the owner", kind, to.ID, o.owner.ID)
	case o.resting, o.busy():
		o.fatalf("harm: a %s was sent to a conversation that is paused, busy or in a dialog", kind)
	case o.opens(now).After(now):
		o.fatalf("harm: a %s was sent outside the hours", kind)
	case now.Before(o.limit) && !o.ownTimer:
		o.fatalf("harm: a %s was sent into a limit that lasts until %s", kind, o.limit)
	case o.daemons["scheduler"].ends > o.now.Awake, o.daemons["watchdog"].ends > o.now.Awake:
		o.fatalf("two at once: a %s was sent during another delivery", kind)
	case kind == tick.Wake && !o.incident:
		o.fatalf("false alarm: a wake with no incident")
	}
	if kind == tick.Wake {
		if now.Sub(o.lastWake) < 5*time.Minute-exactness {
			o.fatalf("burst: wakes %s apart", now.Sub(o.lastWake))
		}
		o.lastWake = now
		return
	}
	if !o.limit.IsZero() && now.Sub(o.limit) < time.Minute {
		o.occasion() // a limit lifts by the wall clock, however that was set
	}
	old := func(t time.Time) bool { return now.Sub(t) > min(o.cadence/2, 2*time.Hour) }
	o.beats, o.occasions = append(slices.DeleteFunc(o.beats, old), now), slices.DeleteFunc(o.occasions, old)
	if len(o.beats) > 1+len(o.occasions) {
		o.fatalf("burst: beats at %v", o.beats)
	}
	if !strings.Contains(m.Text, "There is nothing to do") {
		o.lastReal = now
		o.capActs()
	}
	o.sentShut = o.gateShut
	o.retried()
	o.lostBy = now.Add(o.grace())
	o.tally.beats++
}

func (o *oracle) retried() {
	by := o.retryBy
	if o.retryBy = (time.Time{}); !by.IsZero() && o.now.Wall.After(o.opens(by).Add(exactness)) {
		o.fatalf("late retry: it was due by %s", by)
	}
}

// counts reports whether a message may move the tick, and checks that it has if so.
// A timer's beat does at the end of its turn, and any other on arrival.
func (o *oracle) counts(in *conversation, u *turn) bool {
	fresh := u.stamp.N > o.counted && !u.ended || u.stamp.N == 0 && u.speaker == harness.Scheduled && u.ended
	counts := u.stamp.Kind == tick.Beat && in == o.owner && u.stamp.Generation == o.generation && fresh
	if moved := o.store.state.Tick.At != o.tick; moved != counts {
		o.fatalf("%v from speaker %d in %s moved the tick: %v", u.stamp, u.speaker, in.ID, moved)
	}
	if counts {
		o.tick, o.counted = o.store.state.Tick.At, max(o.counted, u.stamp.N)
		o.lastBeat, o.lostBy = o.now.Wall.Add(u.began-o.now.Awake), time.Time{}
		if o.deadline = o.line(o.now.Wall); o.lastBeat.After(o.drifted) {
			o.drift = 0
		}
	}
	return counts
}

func (o *oracle) arrived(in *conversation, u *turn, stopped bool) {
	o.review() // what was logged before this turn
	current := in == o.owner && u.stamp.Generation == o.generation
	u.counts, u.date = o.counts(in, u), o.date(o.now.Wall)
	if stopped && (!u.counts || u.speaker == harness.Human) {
		o.fatalf("harm: %v from speaker %d was kept from the model", u.stamp, u.speaker)
	}
	o.steppedBack = 0
	timed := current && u.stamp.N == 0 && u.speaker == harness.Scheduled
	u.ours = u.counts || timed || u.stamp.Kind == tick.Wake && current && u.stamp.N > o.woken
	if u.ours && u.stamp.Kind == tick.Wake {
		o.woken = u.stamp.N
	}
	switch {
	case stopped:
		o.spared(o.now.Wall, o.sentShut)
		o.mended = true
	case u.counts || timed:
		if timed { // whether it counts shows only in its turn
			o.deadline = later(o.deadline, o.now.Wall.Add(afterHold))
		}
		if in.failure().Reason != "" || in.swallows != "" || in.mute > 0 {
			o.spurned = cmp.Or(o.spurned, o.now.Wall)
		} else {
			o.spurned, o.mended = time.Time{}, true
			o.aliveUntil = o.line(o.now.Wall)
		}
	case u.stamp.Kind == tick.Wake && current:
		o.occasion()
		o.ladderFrom = o.now.Wall
	}
	if o.ownTimer && in == o.owner && !timed && u.stamp.Kind != "" {
		o.restart() // it has been given a new timer
	}
}

func (o *oracle) swallowed(_ *conversation, u *turn) {
	if u.counts {
		o.unanswered(o.opens(o.now.Wall.Add(twoMisses)).Add(twoMisses), o.now.Wall.Add(time.Hour+2*afterHold))
		o.tally.swallowed++
	}
}

// unanswered notes a beat that the model did not answer, and that is tried again.
func (o *oracle) unanswered(failedBy, retryBy time.Time) {
	o.failedBy = cmp.Or(o.failedBy, failedBy)
	o.occasions = append(o.occasions, retryBy)
	if !o.ownTimer && o.daemons["watchdog"].step != nil { // it is the watchdog that follows a turn
		o.retryBy = retryBy
	}
}

func (o *oracle) ended(in *conversation, u *turn) {
	u.counts = o.counts(in, u) || u.counts
	now := o.now.Wall
	if in != o.owner {
		return
	}
	o.spend(u)
	if u.slow {
		o.freed()
	}
	switch {
	case !u.counts:
		if u.err.Reason == "" {
			o.occasion() // for a failed beat to be tried again
			o.limit = time.Time{}
		}
	case !u.err.RetryAt.IsZero():
		o.limit = u.err.RetryAt
		o.unanswered(now.Add(o.grace()), o.limit.Add(time.Minute))
		o.tally.limits++
	case u.err.Reason != "":
		o.unanswered(now.Add(o.grace()), now.Add(time.Hour))
	default:
		o.failedBy, o.spurned, o.mended, o.aliveUntil = time.Time{}, time.Time{}, true, later(o.aliveUntil, o.line(now))
		o.excused, o.answered = o.faults > 0 || u.slow, o.faults == 0 && !u.slow
		if u.loops {
			o.tally.loops++
		}
	}
}

// occasion notes something that may bring one beat out of turn, now or once the
// machine is properly awake.
func (o *oracle) occasion() { o.occasions = append(o.occasions, o.now.Wall.Add(afterSleep)) }

// restart notes something after which the count may begin afresh.
func (o *oracle) restart() {
	o.occasion()
	o.lostBy, o.failedBy, o.retryBy = time.Time{}, time.Time{}, time.Time{}
	o.allow(o.line(o.now.Wall))
}

// freed notes the end of a turn or a dialog that may have held a beat back.
func (o *oracle) freed() {
	o.occasion()
	o.mended, o.calm = true, o.now.Wall
	free := o.opens(o.now.Wall.Add(afterHold)).Add(afterHold)
	o.allow(free)
	o.postpone(0, free)
}

// allow moves the deadline on.
func (o *oracle) allow(until time.Time) {
	o.deadline, o.aliveUntil, o.ladderFrom = later(o.deadline, until), later(o.aliveUntil, until), o.now.Wall
}

// postpone moves what counts from one beat by some time, and at least until then.
func (o *oracle) postpone(by time.Duration, until time.Time) {
	for t, until := range map[*time.Time]time.Time{&o.lostBy: until, &o.failedBy: o.opens(until.Add(twoMisses)).Add(twoMisses), &o.retryBy: until.Add(twoMisses)} {
		if !t.IsZero() {
			*t = later(t.Add(by), until)
		}
	}
}

// due returns by when an incident must be open.
func (o *oracle) due() time.Time {
	return slices.MinFunc([]time.Time{o.deadline, cmp.Or(o.lostBy, o.deadline), cmp.Or(o.failedBy, o.deadline)}, time.Time.Compare)
}

// alertBy gives the ladder time for its wakes, and then for a beat to follow a
// receipt. The hours excuse nothing.
func (o *oracle) alertBy() time.Time {
	const wakes = 17 * time.Minute
	from := later(o.due(), o.ladderFrom)
	if o.daemons["scheduler"].step == nil { // the human knows of that, and the wakes may wait for the hours
		from = o.opens(o.opens(from).Add(wakes))
	}
	return from.Add(wakes + min(o.cadence, time.Hour) + o.grace())
}

// stepped notes that the wall clock was set, and no time has passed.
func (o *oracle) stepped(by time.Duration) {
	for _, list := range [][]time.Time{o.beats, o.occasions} {
		for i := range list {
			list[i] = list[i].Add(by)
		}
	}
	if by.Abs() < time.Second+(o.cadence+o.grace())/10_000 {
		o.drift, o.drifted = max(o.drift, by.Abs()), o.now.Wall
	}
	o.alarm.at, o.lastReal = o.alarm.at.Add(by), shift(o.lastReal, by)
	o.steppedBack += max(-by, 0)
	o.alarm.steppedBack += max(-by, 0)
	o.muddle()
	o.jumped(by)
}

// jumped notes that the wall clock has moved by time that does not count.
func (o *oracle) jumped(by time.Duration) {
	o.lastBeat, o.lastWake, o.spurned, o.calm = shift(o.lastBeat, by), o.lastWake.Add(by), shift(o.spurned, by), o.now.Wall
	retryBy := o.retryBy
	o.postpone(by, o.opens(o.now.Wall.Add(afterSleep)).Add(afterHold))
	o.retryBy = later(o.retryBy, retryBy) // a limit lifts by the wall clock
	if o.plain() {
		o.deadline, o.aliveUntil = o.deadline.Add(by), o.aliveUntil.Add(by)
		o.allow(o.now.Wall.Add(afterSleep))
		return
	}
	o.occasion()
	o.allow(o.line(o.now.Wall.Add(max(-by, 0) + afterSleep)))
}

// review checks what the product has logged.
func (o *oracle) review() {
	for _, e := range take(&o.entries) {
		o.journal[o.logged%len(o.journal)] = e
		o.logged++
		switch e.Event {
		case journal.Incident:
			o.opening(e)
		case journal.Skip:
			if e.Reason == tick.TokenCap || e.Reason == tick.NothingToDo {
				o.retried()
				o.spared(e.Time, o.gateShut)
			}
		case journal.Recovered:
			if !o.mended {
				o.fatalf("an incident closed, and nothing was mended")
			}
			o.incident = false
		case journal.Lapsed:
			o.incident = false
		default:
		}
	}
	o.alerts, o.told, o.pings = nil, nil, nil
}

func (o *oracle) settled() {
	o.review()
	lease, now := o.store.state.Lease, o.now.Wall.Add(-exactness-o.drift)
	switch {
	case lease.Owner.Session != o.owner.Session || lease.Generation != o.generation:
		o.fatalf("%v owns generation %d, and it should be %v and %d", lease.Owner.Session, lease.Generation, o.owner.Session, o.generation)
	case o.store.state.Tick.At != o.tick:
		o.fatalf("the tick moved with no beat")
	case o.resting || o.busy() || o.daemons["watchdog"].step == nil:
	case !o.incident && (now.After(o.due()) || !o.owner.live()):
		o.fatalf("missed outage: the deadline was %s", o.due())
	}
	o.wasTold()
	o.lastWordsHold()
	o.aliveNeedsTheModel()
	o.answered = false
}

func (o *oracle) opening(e journal.Entry) {
	silence := o.now.Wall.Sub(o.lastBeat) + exactness + o.drift
	byTheDeadline := strings.HasPrefix(e.Detail, string(tick.Stale)) && e.Reason != tick.TimerLost
	switch {
	case !o.excused:
		o.fatalf("false alarm: %s", e.Detail)
	case byTheDeadline && o.plain() && !o.lastBeat.IsZero() && silence < o.cadence+o.grace() && (o.lostBy.IsZero() || silence < o.grace()):
		o.fatalf("false alarm: stale after only %s", silence)
	case byTheDeadline && !o.busy() && o.now.Wall.After(o.due().Add(exactness+o.drift)):
		o.fatalf("late alarm: the deadline was %s", o.due())
	}
	o.incident, o.mended, o.alerted, o.lastWake, o.ladderFrom = true, false, false, time.Time{}, o.now.Wall
	o.tally.incidents++
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// shift moves a time that is set.
func shift(t time.Time, by time.Duration) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Add(by)
}
