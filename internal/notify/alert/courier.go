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
	// perChannel bounds the tries under way at one destination. There is no
	// bound across them, so one that hangs holds up only its own alerts.
	perChannel = 8
	// claimMargin is the time to record a try after its own limit.
	claimMargin = 5 * time.Second
)

// A lane carries one agent's alerts to one channel, one at a time.
type lane struct{ agent, channel string }

// An attempt is one try at one alert.
type attempt struct {
	lane    lane
	channel channel
	among   []string // the keys of all the agent's channels
	id      string
	alert   Alert
	err     error
}

// A courier is one Run or Flush. Only the sending leaves its goroutine.
//
// It ignores errors from the store, which then works from memory. Put has
// already told the caller.
type courier struct {
	outbox   *Outbox
	channels func(agent string) Channels
	report   func(Alert, Result)
	once     bool // for Flush

	changes <-chan fsnotify.Event
	missed  <-chan error
	rewatch func()

	ended   chan attempt
	busy    map[lane]bool
	failed  map[lane]bool        // for Flush
	load    map[string]int       // tries under way, by channel
	crowded map[string][]string  // agents that wait for load to fall, by channel
	due     map[string]time.Time // when to look at an agent again
}

func (o *Outbox) courier(channels func(string) Channels, report func(Alert, Result)) *courier {
	o.open()
	return &courier{
		outbox: o, channels: channels, report: report, rewatch: func() {},
		ended: make(chan attempt), busy: map[lane]bool{}, failed: map[lane]bool{},
		load: map[string]int{}, crowded: map[string][]string{}, due: map[string]time.Time{},
	}
}

func (c *courier) run(ctx context.Context) {
	put := c.outbox.put
	if c.once {
		put = nil // that is for Run
	}
	c.rewatch()
	c.visit(ctx, c.outbox.store.Agents()...)
	for ctx.Err() == nil && (!c.once || len(c.busy)+len(c.due) > 0) {
		var alarm <-chan time.Time
		if len(c.due) > 0 {
			alarm = time.After(time.Until(slices.MinFunc(slices.Collect(maps.Values(c.due)), time.Time.Compare)))
		}
		select {
		case <-ctx.Done():
		case a := <-c.ended:
			c.finish(ctx, a)
		case <-put:
			c.rewatch() // the folder may have been replaced
			c.visit(ctx, c.outbox.takeFresh()...)
		case change := <-c.changes:
			if agent, ok := spool.AgentOf(change.Name); ok && change.Has(fsnotify.Create|fsnotify.Write) {
				c.visit(ctx, agent)
			}
		case <-c.missed:
			c.visit(ctx, c.outbox.store.Agents()...)
		case now := <-alarm:
			for agent, at := range c.due {
				if !at.After(now) {
					c.visit(ctx, agent)
				}
			}
		}
	}
	for len(c.busy) > 0 {
		c.finish(ctx, <-c.ended)
	}
}

// visit starts whatever is due for each agent.
func (c *courier) visit(ctx context.Context, agents ...string) {
	for _, agent := range agents {
		if ctx.Err() != nil {
			return
		}
		delete(c.due, agent)
		channels := c.channels(agent).list()
		var keys []string
		for _, ch := range channels {
			keys = append(keys, ch.key)
		}
		var attempts []attempt
		var dropped []Alert
		_ = c.outbox.store.Update(agent, func(q *spool.Queue) {
			if len(channels) == 0 {
				for _, it := range q.Pending {
					dropped = append(dropped, alertOf(it))
				}
			}
			q.Settle(keys, time.Now())
			for _, ch := range channels {
				l := lane{agent, ch.key}
				if it := q.Next(ch.key); it != nil && c.ready(l, it.Deliveries[ch.key]) {
					it.Claim(ch.key, time.Now(), ch.timeout+claimMargin)
					attempts = append(attempts, attempt{lane: l, channel: ch, among: keys, id: it.ID, alert: alertOf(it)})
				}
			}
		})
		for _, a := range attempts {
			c.start(ctx, a)
		}
		for _, a := range dropped {
			c.report(a, Result{Channel: "notify", Err: errors.New("no channel is set"), GaveUp: true})
		}
	}
}

// ready reports whether the lane can be tried now. If not, it sees to it that
// the agent is visited again when it can.
func (c *courier) ready(l lane, d spool.Delivery) bool {
	if c.busy[l] || c.failed[l] {
		return false
	}
	now := time.Now()
	if wait := d.Wait(now); wait > 0 && (d.Claimed || !c.once) {
		if at, ok := c.due[l.agent]; !ok || now.Add(wait).Before(at) {
			c.due[l.agent] = now.Add(wait)
		}
		return false
	}
	if c.load[l.channel] >= perChannel {
		if !slices.Contains(c.crowded[l.channel], l.agent) {
			c.crowded[l.channel] = append(c.crowded[l.channel], l.agent)
		}
		return false
	}
	return true
}

func (c *courier) start(ctx context.Context, a attempt) {
	c.busy[a.lane] = true
	c.load[a.lane.channel]++
	go func() {
		a.err = a.channel.try(ctx, a.alert)
		c.ended <- a
	}()
}

// finish records and reports a try, and starts what was waiting for it.
func (c *courier) finish(ctx context.Context, a attempt) {
	key := a.lane.channel
	delete(c.busy, a.lane)
	c.load[key]--
	interrupted := a.err != nil && ctx.Err() != nil
	result := Result{Channel: a.channel.name, Err: a.err}
	var failure error
	if a.err != nil {
		failure = result.failure()
		c.failed[a.lane] = c.once
	}
	_ = c.outbox.store.Update(a.lane.agent, func(q *spool.Queue) {
		switch it := q.Find(a.id); {
		case it == nil: // another process finished it
		case interrupted:
			it.Claim(key, time.Now(), 0)
		default:
			d := it.Record(key, failure, time.Now())
			result.Try, result.GaveUp = d.Tries, d.Done && a.err != nil
		}
		if ctx.Err() != nil { // no visit follows
			q.Settle(a.among, time.Now())
		}
	})
	if !interrupted {
		c.report(a.alert, result)
	}
	for len(c.crowded[key]) > 0 && c.load[key] < perChannel && ctx.Err() == nil {
		next := c.crowded[key][0]
		c.crowded[key] = c.crowded[key][1:]
		c.visit(ctx, next)
	}
	c.visit(ctx, a.lane.agent)
}

func alertOf(it *spool.Item) (a Alert) {
	_ = json.Unmarshal(it.Alert, &a) // what can be read of a damaged alert is still sent
	return a
}
