package alert

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
)

const (
	// perChannel limits the concurrent tries at one destination. There is no overall
	// limit, so a destination that hangs delays only its own alerts.
	perChannel = 8
	// claimMargin is how long a claim outlasts the try's timeout, so that the result
	// can be recorded.
	claimMargin = 5 * time.Second
)

// A lane carries one agent's alerts to one channel, one at a time.
type lane struct{ agent, channel string }

// An attempt is one try at one alert.
type attempt struct {
	lane    lane
	channel channel
	allKeys []string // the keys of all the agent's channels
	id      string
	alert   Alert
	err     error
}

// A dispatcher is the state of one Run or Flush. It is used by one goroutine,
// which starts another for each try.
//
// It ignores errors from the store, which keeps working from memory. Put has
// already returned such an error to its caller.
type dispatcher struct {
	outbox   *Outbox
	channels func(agent string) Channels
	report   func(Alert, Result)
	flushing bool

	changes     <-chan fsnotify.Event
	watchErrors <-chan error
	rewatch     func()

	ended    chan attempt
	busy     map[lane]bool
	failed   map[lane]bool        // set only while flushing
	inFlight map[string]int       // tries under way, by channel
	waiting  map[string][]string  // agents that wait for a free slot, by channel
	due      map[string]time.Time // when to dispatch for an agent again
}

func (o *Outbox) dispatcher(channels func(string) Channels, report func(Alert, Result)) *dispatcher {
	return &dispatcher{
		outbox: o, channels: channels, report: report, rewatch: func() {},
		ended: make(chan attempt), busy: map[lane]bool{}, failed: map[lane]bool{},
		inFlight: map[string]int{}, waiting: map[string][]string{}, due: map[string]time.Time{},
	}
}

func (d *dispatcher) run(ctx context.Context) {
	put := d.outbox.put
	if d.flushing {
		put = nil // Flush sends only what is already waiting
	}
	d.rewatch()
	d.dispatch(ctx, d.outbox.store.Agents()...)
	for ctx.Err() == nil && (!d.flushing || len(d.busy)+len(d.due) > 0) {
		var timer <-chan time.Time
		if len(d.due) > 0 {
			timer = time.After(time.Until(slices.MinFunc(slices.Collect(maps.Values(d.due)), time.Time.Compare)))
		}
		select {
		case <-ctx.Done():
		case a := <-d.ended:
			d.finish(ctx, a)
		case <-put:
			d.rewatch() // the folder may have been replaced
			d.dispatch(ctx, d.outbox.takeUnseen()...)
		case change := <-d.changes:
			if agent, ok := spool.AgentOf(change.Name); ok && change.Has(fsnotify.Create|fsnotify.Write) {
				d.dispatch(ctx, agent)
			}
		case <-d.watchErrors:
			d.dispatch(ctx, d.outbox.store.Agents()...)
		case now := <-timer:
			for agent, at := range d.due {
				if !at.After(now) {
					d.dispatch(ctx, agent)
				}
			}
		}
	}
	for len(d.busy) > 0 {
		d.finish(ctx, <-d.ended)
	}
}

// dispatch starts the tries that are due for each agent.
func (d *dispatcher) dispatch(ctx context.Context, agents ...string) {
	for _, agent := range agents {
		if ctx.Err() != nil {
			return
		}
		delete(d.due, agent)
		channels := d.channels(agent).list()
		var keys []string
		for _, ch := range channels {
			keys = append(keys, ch.key)
		}
		var attempts []attempt
		var dropped []*spool.Item
		_ = d.outbox.store.Update(agent, func(q *spool.Queue) {
			if len(channels) == 0 {
				dropped = slices.Clone(q.Pending)
			}
			q.Settle(keys, time.Now())
			for _, ch := range channels {
				l := lane{agent, ch.key}
				if it := q.Next(ch.key); it != nil && d.ready(l, it.Deliveries[ch.key]) {
					it.Claim(ch.key, time.Now(), ch.timeout+claimMargin)
					attempts = append(attempts, attempt{lane: l, channel: ch, allKeys: keys, id: it.ID, alert: alertOf(it)})
				}
			}
		})
		for _, a := range attempts {
			d.start(ctx, a)
		}
		for _, it := range dropped {
			d.report(alertOf(it), Result{Channel: "notify", Err: errors.New("no channel is set"), GaveUp: true})
		}
	}
}

// ready reports whether the lane can be tried now. If not, it arranges for another
// dispatch when it can.
func (d *dispatcher) ready(l lane, delivery spool.Delivery) bool {
	if d.busy[l] || d.failed[l] {
		return false
	}
	now := time.Now()
	if wait := delivery.Wait(now); wait > 0 && (delivery.Claimed || !d.flushing) {
		if at, ok := d.due[l.agent]; !ok || now.Add(wait).Before(at) {
			d.due[l.agent] = now.Add(wait)
		}
		return false
	}
	if d.inFlight[l.channel] >= perChannel {
		if !slices.Contains(d.waiting[l.channel], l.agent) {
			d.waiting[l.channel] = append(d.waiting[l.channel], l.agent)
		}
		return false
	}
	return true
}

func (d *dispatcher) start(ctx context.Context, a attempt) {
	d.busy[a.lane] = true
	d.inFlight[a.lane.channel]++
	go func() {
		a.err = a.channel.try(ctx, a.alert)
		d.ended <- a
	}()
}

// finish records and reports a try, and starts what was waiting for it.
func (d *dispatcher) finish(ctx context.Context, a attempt) {
	key := a.lane.channel
	delete(d.busy, a.lane)
	d.inFlight[key]--
	interrupted := a.err != nil && ctx.Err() != nil
	result := Result{Channel: a.channel.name, Err: a.err}
	var failure error
	if a.err != nil {
		failure = result.failure()
		d.failed[a.lane] = d.flushing
	}
	_ = d.outbox.store.Update(a.lane.agent, func(q *spool.Queue) {
		switch it := q.Find(a.id); {
		case it == nil: // another process finished it
		case interrupted:
			it.Claim(key, time.Now(), 0)
		default:
			delivery := it.Record(key, failure, time.Now())
			result.Try, result.GaveUp = delivery.Tries, delivery.Done && a.err != nil
		}
		if ctx.Err() != nil { // no dispatch will follow to do this
			q.Settle(a.allKeys, time.Now())
		}
	})
	if !interrupted {
		d.report(a.alert, result)
	}
	for len(d.waiting[key]) > 0 && d.inFlight[key] < perChannel && ctx.Err() == nil {
		next := d.waiting[key][0]
		d.waiting[key] = d.waiting[key][1:]
		d.dispatch(ctx, next)
	}
	d.dispatch(ctx, a.lane.agent)
}

func alertOf(it *spool.Item) (a Alert) {
	_ = json.Unmarshal(it.Alert, &a) // what can be read of a damaged alert is still sent
	return a
}
