// Package spool stores undelivered alerts, in one file for each agent.
//
// It decides what is due but sends nothing, so that status can read it without
// linking the notification services. It identifies a channel only by a digest.
package spool

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	minBackoff, maxBackoff = 5 * time.Second, 10 * time.Minute

	// A channel is given up on only after both this much time and this many tries. The
	// count gives the network time to come back after a long sleep.
	retryFor, minTries = 24 * time.Hour, 5

	// idRetention is how long the id of a finished alert cannot be used again.
	idRetention = 30 * 24 * time.Hour
)

// A Queue holds the alerts of one agent.
type Queue struct {
	Format   int                  `json:"format"`
	Pending  []*Item              `json:"pending,omitempty"`  // oldest first
	Finished map[string]time.Time `json:"finished,omitempty"` // by id
}

// An Item is an alert that some channel has yet to take.
type Item struct {
	ID         string              `json:"id"`
	Queued     time.Time           `json:"queued"`
	Alert      json.RawMessage     `json:"alert"`
	Deliveries map[string]Delivery `json:"deliveries,omitempty"` // by channel
}

// A Delivery is the progress of one alert on one channel.
type Delivery struct {
	Done  bool `json:"done,omitempty"` // delivered, or given up on
	Tries int  `json:"tries,omitempty"`
	// Nothing is sent between Since and Until. If Claimed is set, that is because a
	// try is under way, and otherwise it is the backoff after a failure.
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Claimed bool      `json:"claimed,omitempty"`
	Error   string    `json:"error,omitempty"` // of the last try
}

// Wait returns how long the next try must wait. A clock that was set back ends
// the wait, instead of stretching it.
func (d Delivery) Wait(now time.Time) time.Duration {
	if now.Before(d.Since) {
		return 0
	}
	return max(0, d.Until.Sub(now))
}

// Add queues an alert, unless its id is taken.
func (q *Queue) Add(id string, alert json.RawMessage, now time.Time) {
	if !q.has(id) {
		q.Pending = append(q.Pending, &Item{ID: id, Queued: now, Alert: alert})
	}
}

func (q *Queue) has(id string) bool {
	_, finished := q.Finished[id]
	return finished || q.Find(id) != nil
}

// Find returns the pending alert with this id, or nil.
func (q *Queue) Find(id string) *Item {
	return q.first(func(it *Item) bool { return it.ID == id })
}

// Next returns the oldest alert that channel has yet to take, or nil. Those
// after it wait, so that an all-clear never overtakes its alert.
func (q *Queue) Next(channel string) *Item {
	return q.first(func(it *Item) bool { return !it.Deliveries[channel].Done })
}

func (q *Queue) first(match func(*Item) bool) *Item {
	if i := slices.IndexFunc(q.Pending, match); i >= 0 {
		return q.Pending[i]
	}
	return nil
}

// Settle finishes the alerts that all of channels are done with, and forgets
// the failures of channels that are no longer among them.
func (q *Queue) Settle(channels []string, now time.Time) {
	maps.DeleteFunc(q.Finished, func(_ string, at time.Time) bool { return now.Sub(at) > idRetention })
	q.Pending = slices.DeleteFunc(q.Pending, func(it *Item) bool {
		maps.DeleteFunc(it.Deliveries, func(channel string, d Delivery) bool {
			return !d.Done && !slices.Contains(channels, channel)
		})
		if slices.ContainsFunc(channels, func(channel string) bool { return !it.Deliveries[channel].Done }) {
			return false
		}
		if q.Finished == nil {
			q.Finished = map[string]time.Time{}
		}
		q.Finished[it.ID] = now
		return true
	})
}

// Claim reserves channel for this process for limit, or releases it if limit is 0.
// Unlike a lock, a claim expires even if its holder is frozen.
func (it *Item) Claim(channel string, now time.Time, limit time.Duration) {
	d := it.Deliveries[channel]
	d.Since, d.Until, d.Claimed = now, now.Add(limit), limit > 0
	it.set(channel, d)
}

// Record notes the outcome of a try, and returns the new state.
func (it *Item) Record(channel string, err error, now time.Time) Delivery {
	before := it.Deliveries[channel]
	d := Delivery{Done: true, Tries: before.Tries + 1}
	if err != nil {
		d.Error = err.Error()
		d.Done = before.Done || (now.Sub(it.Queued) >= retryFor && d.Tries >= minTries)
		d.Since, d.Until = now, now.Add(min(minBackoff<<min(before.Tries, 16), maxBackoff))
	}
	it.set(channel, d)
	return d
}

func (it *Item) set(channel string, d Delivery) {
	if it.Deliveries == nil {
		it.Deliveries = map[string]Delivery{}
	}
	it.Deliveries[channel] = d
}
