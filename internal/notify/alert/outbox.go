package alert

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
)

// An Outbox holds alerts until each channel has taken them, or a later word on
// their subject. Channels are looked up at each try, so a corrected URL gets what
// is still waiting. It is safe for concurrent use, and processes may share a folder.
//
// [Outbox.Next] and [Outbox.Record] make every decision, and [Outbox.Run] only adds
// the waiting and the sending. So a simulation can take its place: with
// [NewMemoryOutbox] they use no goroutine, disk, network or real clock.
type Outbox struct {
	dir   string
	store *spool.Store
	now   func() time.Time
	put   chan struct{} // signalled when an alert was queued

	listings sync.Map // by agent
}

// NewOutbox returns the outbox in dir, which is made when first needed.
func NewOutbox(dir string) *Outbox {
	// Times are compared with those read from files, which have no monotonic part.
	return &Outbox{dir: dir, store: spool.New(dir), now: func() time.Time { return time.Now().Round(0) }, put: make(chan struct{}, 1)}
}

// NewMemoryOutbox returns an outbox with no folder, on the given clock. It stands
// for the folder, so a simulation keeps it across the restarts of both daemons.
func NewMemoryOutbox(now func() time.Time) *Outbox {
	return &Outbox{store: spool.New(""), now: now}
}

// Put queues an alert and returns without sending it. It does nothing if the
// agent has an alert with this id waiting, or finished in the last 30 days.
//
// An error means that the alert would not survive a restart. This Outbox still
// delivers it.
func (o *Outbox) Put(id string, a Alert) error {
	return o.update(a, func(q *spool.Queue, a spool.Alert) { q.Add(id, a, o.now()) })
}

// Report is Put for a caller that keeps no record of its own. It queues an all-clear
// only after a trouble on its subject, and a trouble only if it is news.
func (o *Outbox) Report(a Alert) error {
	return o.update(a, func(q *spool.Queue, a spool.Alert) {
		open := q.Open(a.Subject)
		if open == nil && a.Kind == Trouble || open != nil && Alert(a).IsNewsAfter(Alert(*open)) {
			q.Add(fmt.Sprintf("%d-%s-%s", a.Time.UnixNano(), a.Subject, a.Kind), a, o.now())
		}
	})
}

// Open returns the trouble that is the last word on a subject of an agent, or with
// "" of the machine, as of this Outbox's last look at its queue.
func (o *Outbox) Open(agent string, subject spool.Subject) (a Alert, open bool) {
	if trouble := o.store.Open(spool.Alert{Agent: agent, Subject: subject}.Queue(), subject); trouble != nil {
		return Alert(*trouble), true
	}
	return a, false
}

// Troubles returns all that [Outbox.Open] has for the named agents, or with no name for anyone.
func (o *Outbox) Troubles(agents ...string) (open []Alert) {
	for _, a := range o.store.Troubles(agents...) {
		open = append(open, Alert(a))
	}
	return open
}

// PutReply queues the reply with a number, which must rise for each agent. One that has
// been queued before is passed over. If there is no room, ask again later.
func (o *Outbox) PutReply(seq int64, a Alert) (room bool, err error) {
	err = o.update(a, func(q *spool.Queue, _ spool.Alert) { room = q.AddReply(seq, spool.Alert(a), o.now()) })
	return room, err
}

// LastReply returns the number of the agent's last reply that was queued, or 0.
func (o *Outbox) LastReply(agent string) int64 { return o.store.Cursor(agent) }

func (o *Outbox) update(a Alert, change func(*spool.Queue, spool.Alert)) error {
	if a.Detail = installed.Spell(a.Detail); a.Time.IsZero() {
		a.Time = o.now()
	}
	err := o.store.Update(spool.Alert(a).Queue(), func(q *spool.Queue) { change(q, spool.Alert(a)) })
	select {
	case o.put <- struct{}{}:
	default:
	}
	return err
}

// Delivered is [spool.Delivered] for what this Outbox has seen.
func (o *Outbox) Delivered(agent, id string) time.Time { return o.store.Delivered(agent, id) }

// A Directory returns the channels of an agent, or for "" those of the machine.
type Directory func(agent string) Channels

// A listing is what [Channels.list] made of an agent's channels, which seldom change.
type listing struct {
	of       Channels
	channels []channel
	route    spool.Route
}

func (o *Outbox) list(agent string, c Channels) *listing {
	if kept, ok := o.listings.Load(agent); ok && kept.(*listing).of.equal(c) {
		return kept.(*listing)
	}
	l := &listing{of: c, channels: c.list(), route: spool.Route{Cadence: c.Cadence}}
	for _, ch := range l.channels {
		l.route.Channels = append(l.route.Channels, ch.Channel)
	}
	o.listings.Store(agent, l)
	return l
}

func (o *Outbox) routes(channels Directory) spool.Routes {
	return func(agent string) spool.Route { return o.list(agent, channels(agent)).route }
}

// A Plan is what an outbox has to do now.
type Plan struct {
	// Send holds the messages to try, each of which needs an [Outbox.Record]. One that
	// gets none, because its sender died, is due again 5 s after its timeout.
	Send []Message
	// Dropped are the alerts that were given up on, because they have no channel.
	Dropped []Alert
	// Again is when to ask next, unless an alert is queued or a try recorded before.
	// It is zero if nothing waits.
	Again time.Time
}

// Next decides what to send now.
func (o *Outbox) Next(channels Directory) (plan Plan) {
	batches, dropped, again := o.store.Next(o.routes(channels), o.now())
	plan.Again = again
	for _, a := range dropped {
		plan.Dropped = append(plan.Dropped, Alert(a))
	}
	for _, b := range batches {
		m := Message{batch: b, to: channel{Channel: b.Channel, sender: removed{}, name: "notify"}}
		for _, ch := range o.list(b.Via, channels(b.Via)).channels {
			if ch.Key == b.Channel.Key {
				m.to = ch
			}
		}
		m.Channel = m.to.name
		for _, p := range b.Parts {
			m.Alerts = append(m.Alerts, Alert(p.Alert))
			for _, a := range p.Missed {
				m.Missed = append(m.Missed, Alert(a))
			}
		}
		plan.Send = append(plan.Send, m)
	}
	return plan
}

// Record notes that a message was accepted, or with an error that it was not, and
// returns the result for each of its alerts. A try that ended with
// [context.Canceled] does not count, and is due again at once.
func (o *Outbox) Record(m Message, err error, channels Directory) []Result {
	result := Result{Channel: m.Channel, Err: err}
	if err != nil {
		err = result.failure()
	}
	var results []Result
	for _, d := range o.store.Record(m.batch, err, o.routes(channels), o.now()) {
		result.Try, result.GaveUp = d.Tries, d.Done && d.Error != ""
		results = append(results, result)
	}
	return results
}

var errNoChannel = errors.New("no channel is set")
