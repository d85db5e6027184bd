package spool

import (
	"os"
	"slices"
	"time"
)

// claim reserves a channel for one try at an alert. It fails if another process
// has come first.
func (q *Queue) claim(id string, ch Channel, now time.Time) bool {
	it := q.find(id)
	if it == nil {
		return false
	}
	d := it.Deliveries[ch.Key]
	if d.Done || d.underWay(now) {
		return false
	}
	d.Since, d.Until, d.Claimed, d.PID = now, now.Add(ch.Timeout+claimMargin), true, pid
	put(&it.Deliveries, ch.Key, d)
	return true
}

var pid = os.Getpid()

// accepted records that a channel took an alert, and so will take none that it outdates.
func (q *Queue) accepted(it *Item, b Batch, p Part, now time.Time) {
	key := b.Channel.Key
	deliver := func(it *Item) {
		put(&it.Deliveries, key, Delivery{Done: true, Tries: it.Deliveries[key].Tries + 1})
		if q.Delivered[it.ID].IsZero() {
			put(&q.Delivered, it.ID, now)
		}
	}
	deliver(it)
	for _, older := range q.before(it) {
		if slices.Contains(p.missedIDs, older.ID) {
			deliver(older)
		} else {
			older.drop(key)
		}
	}
	if !it.Alert.stateful() {
		return
	}
	heard := Heard{Kind: it.Alert.Kind, Cause: it.Alert.cause(), At: now, Agents: len(p.Alert.Agents)}
	if it.Alert.Kind == Trouble {
		heard.Threads = slices.Concat(q.heard(it.Alert.Subject, key).Threads, b.Threads)
		heard.Threads = heard.Threads[max(0, len(heard.Threads)-maxThreads):]
	}
	put(&q.standing(it.Alert.Subject).Heard, key, heard)
}

// drop ends the tries on a channel at an alert that is out of date.
func (it *Item) drop(channel string) {
	if d := it.Deliveries[channel]; !d.Done {
		put(&it.Deliveries, channel, Delivery{Done: true, Tries: d.Tries, Error: "a later alert took its place"})
	}
}

// failed records that a channel did not take an alert.
func (q *Queue) failed(it *Item, channel string, err error, now time.Time) {
	before := it.Deliveries[channel]
	if before.Done {
		return
	}
	d := Delivery{Tries: before.Tries + 1, Error: err.Error(), Since: now, Until: now.Add(min(minBackoff<<min(before.Tries, 16), maxBackoff))}
	expired := func(it *Item) bool { return now.Sub(it.Queued) >= retryFor && d.Tries >= minTries }
	d.Done = expired(it) && !q.corrects(it, channel)
	put(&it.Deliveries, channel, d)

	for _, older := range q.before(it) {
		if o := older.Deliveries[channel]; d.Done || expired(older) {
			older.drop(channel)
		} else if !o.Done { // it is due with the newer one, so that they can go in order
			o.Since, o.Until, o.Error = d.Since, d.Until, d.Error
			put(&older.Deliveries, channel, o)
		}
	}
}

// corrects reports whether the channel's last word on a subject would be false without it.
func (q *Queue) corrects(it *Item, channel string) bool {
	newer := q.Pending[slices.Index(q.Pending, it)+1:]
	if !it.Alert.stateful() || slices.ContainsFunc(newer, it.sameSubject) {
		return false
	}
	heard := q.heard(it.Alert.Subject, channel).Kind
	return heard == Trouble || heard == AllClear && it.Alert.Kind == Trouble
}
