package spool

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// MaxTries limits the tries under way at one destination. There is no overall
// limit, so a destination that hangs delays only its own alerts.
const MaxTries = 8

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

// A Batch is one message for one channel. Its alerts are of one kind.
type Batch struct {
	Channel Channel
	// Via is an agent that has the channel, or "" for the machine.
	Via   string
	Parts []Part
	// Threads are the incidents that the message opens or closes at a [Pager].
	Threads []string
}

// A Part is what a message says on one subject.
type Part struct {
	ID string
	// Alert names, among its Agents, only those that have the channel.
	Alert Alert
	// Missed are the earlier troubles on the subject that the channel never got.
	Missed []Alert

	missedIDs []string
}

// A lane is what one channel has yet to take on one subject, or one notice. It
// has one try at a time, so that nothing overtakes what is under way.
type lane struct {
	queue  *Queue
	target target
	items  []*Item // oldest first
}

func (l *lane) head() *Item        { return l.items[len(l.items)-1] }
func (l *lane) delivery() Delivery { return l.head().Deliveries[l.target.Key] }
func (l *lane) heard() Heard       { return l.queue.heard(l.head().Alert.Subject, l.target.Key) }

// cause returns what the lane shares with others. An all-clear has that of its trouble.
func (l *lane) cause() tick.Reason {
	for _, it := range slices.Backward(l.items) {
		if it.Alert.Kind != AllClear {
			return it.Alert.cause()
		}
	}
	return l.heard().Cause
}

// A planner decides for one channel at one moment. It changes nothing.
type planner struct {
	queues  map[string]*Queue
	channel Channel
	lanes   []*lane
	now     time.Time

	tries   int // under way
	batches []Batch
	again   time.Time
}

// plan returns the messages that are due, and when others may be.
func plan(queues map[string]*Queue, names []string, routes *routeCache, now time.Time) (batches []Batch, again time.Time) {
	planners := map[string]*planner{}
	for _, name := range names {
		q := queues[name]
		for _, it := range q.Pending {
			for _, t := range routes.targets(it) {
				if it.Deliveries[t.Key].Done {
					continue
				}
				if planners[t.Key] == nil {
					planners[t.Key] = &planner{queues: queues, channel: t.Channel, now: now}
				}
				planners[t.Key].add(q, it, t)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(planners)) {
		p := planners[key]
		if idle := p.idle(); p.channel.Style == Feed {
			p.feed(idle)
		} else {
			p.digest(idle)
		}
		batches, again = append(batches, p.batches...), earliest(again, p.again)
	}
	return batches, again
}

// add is called for the items of one queue after another.
func (p *planner) add(q *Queue, it *Item, t target) {
	for _, l := range slices.Backward(p.lanes) {
		if l.queue != q {
			break
		}
		if it.sameSubject(l.head()) {
			l.items, l.target = append(l.items, it), t
			return
		}
	}
	p.lanes = append(p.lanes, &lane{q, t, []*Item{it}})
}

// idle returns the lanes with no try under way, and counts the tries of the others.
func (p *planner) idle() (idle []*lane) {
	began := map[int64]bool{} // the alerts of one message were claimed at one moment
	for _, l := range p.lanes {
		i := slices.IndexFunc(l.items, func(it *Item) bool { return it.Deliveries[p.channel.Key].underWay(p.now) })
		if i < 0 {
			idle = append(idle, l)
			continue
		}
		d := l.items[i].Deliveries[p.channel.Key]
		if p.channel.Style == Feed || !began[d.Since.UnixNano()] {
			p.tries++
		}
		began[d.Since.UnixNano()], p.again = true, earliest(p.again, d.Until)
	}
	return idle
}

// feed sends each lane's oldest alert that is due. One that was refused is passed over.
func (p *planner) feed(lanes []*lane) {
	slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.delivery().Tries, b.delivery().Tries) })
	for _, l := range lanes {
		for _, it := range l.items {
			if d := it.Deliveries[p.channel.Key]; d.waits(p.now) {
				p.again = earliest(p.again, d.Until)
				continue
			}
			p.send([]*lane{{l.queue, l.target, []*Item{it}}})
			break
		}
	}
}

// digest sends the newest alert of each lane. New alerts never share a message with
// those that have failed, since one of those may be what the channel refuses.
func (p *planner) digest(lanes []*lane) {
	for _, kind := range []Kind{Trouble, AllClear, Notice, Test} {
		var fresh, failed []*lane
		for _, l := range lanes {
			switch a := l.head().Alert; {
			case a.Kind != kind:
			case a.Agent == "": // there is one machine, so nothing to wait for
				p.send(p.retries([]*lane{l}))
			case l.delivery().Tries == 0:
				fresh = append(fresh, l)
			default:
				failed = append(failed, l)
			}
		}
		p.send(p.gathered(fresh))
		p.send(p.retries(failed))
	}
}

// retries returns the lanes to try again. A lane that is due takes along those that
// have failed no more often, so a channel that returns gets few messages, and yet
// each alert has tries without an older one that may be the cause.
func (p *planner) retries(lanes []*lane) []*lane {
	if len(lanes) == 0 {
		return nil
	}
	var worked time.Time
	for _, heard := range p.heard {
		if heard.At.After(worked) && !heard.At.After(p.now) {
			worked = heard.At
		}
	}
	most := -1
	for _, l := range lanes {
		if d := l.delivery(); !d.waits(p.now) || worked.After(d.Since) {
			most = max(most, d.Tries)
		}
	}
	return slices.DeleteFunc(lanes, func(l *lane) bool {
		d := l.delivery()
		if d.Tries > most {
			p.again = earliest(p.again, d.Until)
		}
		return d.Tries > most
	})
}

// heard yields the channel's last word on each subject of each queue.
func (p *planner) heard(yield func(*Standing, Heard) bool) {
	for _, q := range p.queues {
		for _, standing := range q.Subjects {
			if heard, ok := standing.Heard[p.channel.Key]; ok && !yield(standing, heard) {
				return
			}
		}
	}
}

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
	end := latest(hold, earliest(last.Add(g.quiet), latest(hold, first).Add(g.limit)))
	if !p.now.Before(end) || setBack(p.now, last) {
		return true
	}
	p.again = earliest(p.again, end)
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

// send makes one message of lanes, if the channel can take another.
func (p *planner) send(lanes []*lane) {
	if len(lanes) == 0 || p.tries >= MaxTries {
		return
	}
	p.tries++
	b := Batch{Channel: lanes[0].target.Channel, Via: lanes[0].target.agents[0]}
	for _, l := range lanes {
		b.Parts = append(b.Parts, l.part())
	}
	if p.channel.Style.pages() {
		b.Threads = p.threads(lanes)
	}
	p.batches = append(p.batches, b)
}

func (l *lane) part() Part {
	head := l.head()
	part := Part{ID: head.ID, Alert: head.Alert}
	if len(head.Alert.Agents) > 0 {
		part.Alert.Agents = slices.DeleteFunc(slices.Clone(l.target.agents), func(agent string) bool { return agent == "" })
	}
	if l.target.Style.pages() && head.Alert.Kind == AllClear {
		return part // closing an incident shows nobody any text
	}
	for _, it := range l.items[:len(l.items)-1] {
		if it.Alert.Kind == Trouble {
			part.Missed, part.missedIDs = append(part.Missed, it.Alert), append(part.missedIDs, it.ID)
		}
	}
	return part
}

// threads returns the incident that a trouble opens, or those that an all-clear
// closes. One that several agents share stays open until the last has recovered.
func (p *planner) threads(lanes []*lane) (threads []string) {
	if first := lanes[0].head(); first.Alert.Kind != AllClear {
		return []string{p.thread(first)}
	}
	own := map[*Standing]bool{}
	for _, l := range lanes {
		own[l.queue.Subjects[l.head().Alert.Subject]] = true
		threads = append(threads, l.heard().Threads...)
		for _, it := range l.items {
			if it.Alert.Kind == Trouble && it.Deliveries[p.channel.Key].Tries > 0 { // a try that timed out may have arrived
				threads = append(threads, p.thread(it))
			}
		}
	}
	slices.Sort(threads)
	threads = slices.Compact(threads)
	for standing, heard := range p.heard {
		if !own[standing] && standing.Open != nil {
			threads = slices.DeleteFunc(threads, func(thread string) bool { return slices.Contains(heard.Threads, thread) })
		}
	}
	return threads
}

func (p *planner) thread(it *Item) string {
	if p.channel.Style == OneIncident {
		return "the user's"
	}
	return fmt.Sprintf("heartbeat-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d", it.Alert.Agent, it.ID, it.Queued.UnixNano())))
}

// queued returns when the first and the last of the lanes' newest alerts were queued.
func queued(lanes []*lane) (first, last time.Time) {
	for _, l := range lanes {
		first, last = earliest(first, l.head().Queued), latest(last, l.head().Queued)
	}
	return first, last
}

// setBack reports whether the clock must have been set back since then. A time that
// is only a little ahead was recorded while we waited for a lock.
func setBack(now, then time.Time) bool { return then.Sub(now) > 30*time.Second }

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
