package spool

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

const (
	minBackoff, maxBackoff = 5 * time.Second, 10 * time.Minute

	// A channel is given up on only after both this much time and this many tries. The
	// count gives the network time to come back after a long sleep.
	retryFor, minTries = 24 * time.Hour, 5

	// idRetention is how long the id of a finished alert cannot be used again.
	idRetention = 30 * 24 * time.Hour

	// claimMargin is how long a claim outlasts the try's timeout, so that the result
	// can be recorded.
	claimMargin = 5 * time.Second

	// maxThreads is over three months of daily reminders.
	maxThreads = 100
)

// A Queue holds the alerts of one agent, or those that are [Shared].
//
// The first release drops Delivered and Subjects when it rewrites a file. What it
// finishes is then judged by the journal, and an all-clear is retried only for a day.
type Queue struct {
	Format   int                  `json:"format"`
	Pending  []*Item              `json:"pending,omitempty"`  // oldest first
	Finished map[string]time.Time `json:"finished,omitempty"` // by id
	// Delivered says, by id, when a channel first accepted an alert. It holds the
	// zero time for one that was finished without that.
	Delivered map[string]time.Time  `json:"delivered,omitempty"`
	Subjects  map[Subject]*Standing `json:"subjects,omitempty"`
	// Cursor is the number of the last reply that was queued. It takes the place of
	// Finished, which would grow with each one.
	Cursor int64 `json:"cursor,omitempty"`
}

// A Standing is the last word on a subject.
type Standing struct {
	Open  *Alert           `json:"open,omitempty"`  // the newest trouble, until its all-clear is queued
	Heard map[string]Heard `json:"heard,omitempty"` // by channel
}

// Heard is the last alert that one channel accepted on a subject.
type Heard struct {
	Kind  Kind        `json:"kind"`
	Cause tick.Reason `json:"cause,omitempty"`
	At    time.Time   `json:"at"`
	// Agents counts those that an alert about the machine named.
	Agents int `json:"agents,omitempty"`
	// Threads are the incidents that a [Pager] holds open for the subject.
	Threads []string `json:"threads,omitempty"`
}

// An Item is an alert that some channel has yet to take.
type Item struct {
	ID         string              `json:"id"`
	Seq        int64               `json:"seq,omitempty"` // of a reply
	Queued     time.Time           `json:"queued"`
	Alert      Alert               `json:"alert"`
	Deliveries map[string]Delivery `json:"deliveries,omitempty"` // by channel
}

// A Delivery is the progress of one alert on one channel.
type Delivery struct {
	Done  bool `json:"done,omitempty"` // accepted, or else Error says why not
	Tries int  `json:"tries,omitempty"`
	// Nothing is sent between Since and Until. If Claimed is set, that is because a
	// try is under way in process PID, and otherwise it is the backoff after a failure.
	// Unlike a lock, a claim expires even if its holder is frozen.
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Claimed bool      `json:"claimed,omitempty"`
	PID     int       `json:"pid,omitempty"`
	Error   string    `json:"error,omitempty"` // of the last try
}

// waits reports whether the next try must wait. A clock that was set back ends
// the wait, instead of stretching it.
func (d Delivery) waits(now time.Time) bool { return !setBack(now, d.Since) && now.Before(d.Until) }

func (d Delivery) underWay(now time.Time) bool { return d.Claimed && d.waits(now) }

// released returns d with no wait.
func (d Delivery) released() Delivery { return Delivery{Done: d.Done, Tries: d.Tries, Error: d.Error} }

// Add queues an alert, unless its id is taken.
func (q *Queue) Add(id string, a Alert, now time.Time) {
	if q.has(id) {
		return
	}
	it := &Item{ID: id, Queued: now, Alert: a}
	q.Pending = append(q.Pending, it)
	if !a.stateful() {
		return
	}

	// Whoever got, or is to get, an earlier word on the subject needs this one.
	standing, agents := q.standing(a.Subject), slices.Clone(a.Agents)
	if standing.Open != nil {
		agents = append(agents, standing.Open.Agents...)
	}
	for _, older := range q.before(it) {
		agents = append(agents, older.Alert.Agents...)
		for channel, d := range older.Deliveries {
			if !d.Claimed {
				older.Deliveries[channel] = d.released() // its last chance to go in order
			}
		}
	}
	slices.Sort(agents)
	it.Alert.Agents = slices.Compact(agents)
	if standing.Open = nil; a.Kind == Trouble {
		standing.Open = new(it.Alert)
	}
}

// maxReplies bounds a queue whose channel is down. The rest wait in the agent's log.
const maxReplies = 50

// AddReply queues a reply unless it has been before, and reports whether there was room.
func (q *Queue) AddReply(seq int64, a Alert, now time.Time) bool {
	if seq > q.Cursor && len(q.Pending) < maxReplies {
		q.Cursor, q.Pending = seq, append(q.Pending, &Item{ID: strconv.FormatInt(seq, 10), Seq: seq, Queued: now, Alert: a})
	}
	return seq <= q.Cursor
}

// Open returns the trouble on a subject that has had no all-clear, or nil.
func (q *Queue) Open(s Subject) *Alert {
	if standing := q.Subjects[s]; standing != nil {
		return standing.Open
	}
	return nil
}

func (q *Queue) standing(s Subject) *Standing {
	if q.Subjects[s] == nil {
		put(&q.Subjects, s, new(Standing))
	}
	return q.Subjects[s]
}

func (q *Queue) heard(s Subject, channel string) Heard {
	if standing := q.Subjects[s]; standing != nil {
		return standing.Heard[channel]
	}
	return Heard{}
}

func (q *Queue) has(id string) bool {
	_, finished := q.Finished[id]
	return finished || q.find(id) != nil
}

func (q *Queue) find(id string) *Item {
	if i := slices.IndexFunc(q.Pending, func(it *Item) bool { return it.ID == id }); i >= 0 {
		return q.Pending[i]
	}
	return nil
}

// before returns the waiting alerts that it outdates, oldest first.
func (q *Queue) before(it *Item) (older []*Item) {
	for _, other := range q.Pending[:slices.Index(q.Pending, it)] {
		if it.sameSubject(other) {
			older = append(older, other)
		}
	}
	return older
}

func (it *Item) sameSubject(other *Item) bool {
	return it.Alert.stateful() && other.Alert.stateful() && it.Alert.Subject == other.Alert.Subject
}

// settle finishes the alerts that all their channels are done with, and forgets the
// failures of channels that they no longer have. It returns those that have no channel.
func (q *Queue) settle(routes *routeCache, now time.Time) (unroutable []Alert) {
	waiting := len(q.Pending)
	q.Pending = slices.DeleteFunc(q.Pending, func(it *Item) bool {
		targets := routes.targets(it)
		maps.DeleteFunc(it.Deliveries, func(channel string, d Delivery) bool { return d.orphaned(channel, targets) })
		if !it.doneWith(targets) {
			return false
		}
		delivered := q.delivered(it)
		if len(targets) == 0 && delivered.IsZero() {
			unroutable = append(unroutable, it.Alert)
		}
		if delete(q.Delivered, it.ID); it.Alert.Kind != Reply {
			put(&q.Delivered, it.ID, delivered)
			put(&q.Finished, it.ID, now)
		}
		return true
	})
	if len(q.Pending) == waiting {
		return nil
	}
	for id, at := range q.Finished {
		// Status may yet ask about the alert of a trouble that lasts.
		if now.Sub(at) > idRetention && (q.Open(Health) == nil || now.Sub(at) > 12*idRetention) {
			delete(q.Finished, id)
			delete(q.Delivered, id)
		}
	}
	return unroutable
}

// settled reports whether [Queue.settle] would find nothing to do.
func (q *Queue) settled(routes *routeCache) bool {
	for _, it := range q.Pending {
		targets := routes.targets(it)
		for channel, d := range it.Deliveries {
			if d.orphaned(channel, targets) {
				return false
			}
		}
		if it.doneWith(targets) {
			return false
		}
	}
	return true
}

func (d Delivery) orphaned(channel string, targets []target) bool {
	return !d.Done && !slices.ContainsFunc(targets, func(t target) bool { return t.Key == channel })
}

func (it *Item) doneWith(targets []target) bool {
	return !slices.ContainsFunc(targets, func(t target) bool { return !it.Deliveries[t.Key].Done })
}

// delivered returns when a channel first accepted a pending alert.
func (q *Queue) delivered(it *Item) time.Time {
	if at, known := q.Delivered[it.ID]; known {
		return at
	}
	for _, d := range it.Deliveries {
		if d.Done && d.Error == "" {
			return it.Queued // the first release kept no time, and tried at once
		}
	}
	return time.Time{}
}

// put stores a value in a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
