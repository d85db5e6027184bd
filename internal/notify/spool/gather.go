package spool

import (
	"cmp"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A gathering is the wait for more alerts: until none has come for quiet, and
// never longer than limit.
type gathering struct{ quiet, limit time.Duration }

var (
	// burst is for any alerts, and so delays a lone one by its quiet time.
	burst = gathering{2 * time.Second, 10 * time.Second}
	// wave is for the stragglers of a cause that the human already knows of.
	wave = gathering{5 * time.Second, time.Minute}
)

const (
	// maxHold bounds the wait for the rest of a cause, which may only look like one.
	// A dead scheduler is certain to be one, and needs no bound.
	maxHold = time.Hour
	// A trouble that lasts is told daily, so one last heard before this was paused or removed.
	maxSilence = 25 * time.Hour
)

// gathered returns the new lanes of one kind that have waited long enough for others.
func (p *planner) gathered(lanes []*lane) (due []*lane) {
	byCause := map[tick.Reason][]*lane{}
	for _, l := range lanes {
		byCause[l.cause()] = append(byCause[l.cause()], l)
	}
	var free []*lane
	for cause, lanes := range byCause {
		if hold := p.hold(cause, lanes); hold.IsZero() {
			free = append(free, lanes...)
		} else if p.over(wave, hold, lanes) {
			due = append(due, lanes...)
		}
	}
	if len(free) > 0 && p.over(burst, time.Time{}, free) {
		due = append(due, free...)
	}
	slices.SortFunc(due, func(a, b *lane) int { return cmp.Compare(a.head().Alert.Agent, b.head().Alert.Agent) })
	return due
}

// over reports whether a gathering that cannot end before hold has ended.
func (p *planner) over(g gathering, hold time.Time, lanes []*lane) bool {
	first, last := queued(lanes)
	end := latest(hold, clock.Soonest(last.Add(g.quiet), latest(hold, first).Add(g.limit)))
	if !p.now.Before(end) || setBack(p.now, last) {
		return true
	}
	p.again = clock.Soonest(p.again, end)
	return false
}

// hold returns until when lanes wait for other agents with their cause, or zero.
//
// A trouble waits only if the channel has been told of its cause, and an all-clear
// only while others have yet to recover. So a lone agent never waits.
func (p *planner) hold(cause tick.Reason, lanes []*lane) (until time.Time) {
	if cause == "" {
		return until
	}
	first, _ := queued(lanes)
	own, cadence := map[*Standing]bool{}, time.Duration(0)
	for _, l := range lanes {
		own[l.queue.Subjects[Health]], cadence = true, max(cadence, l.target.cadence)
	}
	span, clearing := min(cadence, maxHold)+wave.quiet, lanes[0].head().Alert.Kind == AllClear
	for standing, heard := range p.heard {
		switch scheduler := heard.Agents > 0; {
		case heard.Kind != Trouble || heard.Cause != cause || own[standing] || standing.Open == nil || setBack(p.now, heard.At):
		case clearing && !scheduler && p.now.Sub(heard.At) < maxSilence:
			return first.Add(span)
		case clearing:
		case scheduler && len(lanes) >= heard.Agents: // there is nobody left to wait for
			return time.Time{}
		case scheduler:
			until = latest(until, first.Add(cadence+wave.quiet))
		case heard.At.Add(span).After(first):
			until = latest(until, heard.At.Add(span))
		}
	}
	if clearing && slices.ContainsFunc(p.lanes, func(l *lane) bool { return l.head().Alert.cause() == cause && l.head().Alert.Agent != "" }) {
		return first.Add(span)
	}
	return until
}

// queued returns when the first and the last of the lanes' newest alerts were queued.
func queued(lanes []*lane) (first, last time.Time) {
	for _, l := range lanes {
		first, last = clock.Soonest(first, l.head().Queued), latest(last, l.head().Queued)
	}
	return first, last
}
