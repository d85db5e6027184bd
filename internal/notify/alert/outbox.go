package alert

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
)

// An Outbox holds alerts in a folder until each channel has taken them.
//
// Each channel gets an agent's alerts in order. One that fails is tried again
// after 5 s, then twice as long each time up to 10 min, for 24 h. Channels are
// looked up at each try, so a corrected URL gets what is still waiting.
//
// An Outbox is safe for concurrent use, and processes may share a folder.
type Outbox struct {
	dir   string
	store *spool.Store
	put   chan struct{} // signalled when unseen has grown

	mu     sync.Mutex
	unseen []string // agents with an alert that Run has not seen
}

// NewOutbox returns the outbox in dir, which is made when first needed.
func NewOutbox(dir string) *Outbox {
	return &Outbox{dir: dir, store: spool.New(dir), put: make(chan struct{}, 1)}
}

// Put queues an alert and returns without sending it. It does nothing if the
// agent has an alert with this id waiting, or finished in the last 30 days.
//
// An error means that the alert would not survive a restart. This Outbox still
// delivers it.
func (o *Outbox) Put(id string, a Alert) error {
	a.Detail = installed.Spell(a.Detail)
	object, err := a.dated().MarshalJSON()
	if err != nil {
		return err
	}
	err = o.store.Update(a.Agent, func(q *spool.Queue) { q.Add(id, object, time.Now()) })
	o.mu.Lock()
	o.unseen = append(o.unseen, a.Agent)
	o.mu.Unlock()
	select {
	case o.put <- struct{}{}:
	default:
	}
	return err
}

func (o *Outbox) takeUnseen() (agents []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	agents, o.unseen = o.unseen, nil
	return agents
}

// Run delivers alerts until ctx ends. It calls report after each try. Both
// functions are called from Run's own goroutine, and may call Put.
func (o *Outbox) Run(ctx context.Context, channels func(agent string) Channels, report func(Alert, Result)) {
	d := o.dispatcher(channels, report)
	defer d.watch()()
	d.run(ctx)
}

// Flush is Run for a process that is about to exit. It sends what is waiting,
// without a pause between tries, and leaves a channel at its first failure. It
// returns an error if anything stays undelivered.
//
// A Run in another process does not send the same alerts again. If that process is
// frozen, Flush takes its alerts over.
func (o *Outbox) Flush(ctx context.Context, channels func(agent string) Channels, report func(Alert, Result)) error {
	var failure error
	d := o.dispatcher(channels, func(a Alert, r Result) {
		if r.Err != nil {
			failure = errors.Join(failure, r.failure())
		}
		report(a, r)
	})
	d.flushing = true
	defer d.watch()()
	d.run(ctx)
	return cmp.Or(failure, ctx.Err())
}

// watch subscribes the dispatcher to changes that other processes make. If that
// fails, they are noticed with the agent's next alert, or at the next start.
func (d *dispatcher) watch() (stop func()) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return func() {}
	}
	d.changes, d.watchErrors = watcher.Events, watcher.Errors
	d.rewatch = func() {
		if os.MkdirAll(d.outbox.dir, 0o700) == nil {
			_ = watcher.Add(d.outbox.dir)
		}
	}
	return func() { watcher.Close() }
}
