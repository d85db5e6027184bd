package spool

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// MaxTries limits the tries under way at one destination. There is no overall
// limit, so a destination that hangs delays only its own alerts.
const MaxTries = 8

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
		batches, again = append(batches, p.batches...), clock.Soonest(again, p.again)
	}
	return batches, again
}

// add is called for the items of one queue after another.
func (p *planner) add(q *Queue, it *Item, t target) {
	for _, l := range slices.Backward(p.lanes) {
		if l.queue != q {
			break
		}
		if it.sameSubject(l.head()) || it.Alert.Kind == Reply {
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
		began[d.Since.UnixNano()], p.again = true, clock.Soonest(p.again, d.Until)
	}
	return idle
}

// feed sends one item of each lane.
func (p *planner) feed(lanes []*lane) {
	slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.delivery().Tries, b.delivery().Tries) })
	for _, l := range lanes {
		next := l.nextAlert
		if l.head().Alert.Kind == Reply {
			next = l.nextReply
		}
		if it, again := next(p.now); it != nil {
			p.send([]*lane{{l.queue, l.target, []*Item{it}}})
		} else {
			p.again = clock.Soonest(p.again, again)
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
			p.again = clock.Soonest(p.again, d.Until)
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

// setBack reports whether the clock must have been set back since then. A time that
// is only a little ahead was recorded while we waited for a lock.
func setBack(now, then time.Time) bool { return then.Sub(now) > 30*time.Second }

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
