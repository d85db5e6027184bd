package alert

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
)

const (
	// flushPatience is how long Flush waits for an alert that is not yet due: long
	// enough for a lone one, and short of the first retry.
	flushPatience = 3 * time.Second
	// settingsTTL spares a crowd of alerts from reading every agent's file for each.
	settingsTTL = time.Second
)

// A dispatcher is the state of one Run or Flush. It is used by one goroutine,
// which starts another for each try.
type dispatcher struct {
	outbox *Outbox
	lookUp Directory
	report func(Alert, Result)

	changes     <-chan fsnotify.Event
	watchErrors <-chan error
	rewatch     func()

	ended    chan try
	underWay int
	known    map[string]Channels
	knownAt  time.Time
}

type try struct {
	message Message
	err     error
}

func (o *Outbox) dispatcher(channels Directory, report func(Alert, Result)) *dispatcher {
	return &dispatcher{outbox: o, lookUp: channels, report: report, rewatch: func() {}, ended: make(chan try), known: map[string]Channels{}}
}

// Load reads the folder. The error names the files that cannot be used, and the
// Outbox works without them.
func (o *Outbox) Load() error { return o.store.Read() }

// Run delivers alerts until ctx ends. It calls report after each try, for each
// alert. Both functions are called from Run's own goroutine, and report may call Put.
func (o *Outbox) Run(ctx context.Context, channels Directory, report func(Alert, Result)) {
	d := o.dispatcher(channels, report)
	defer d.watch()()
	d.run(ctx, func(time.Time) bool { return false })
}

// Flush is Run for a process that is about to exit. It sends what is due, and
// returns when more will be, which is zero if nothing waits. It does not send
// what a Run in another process is sending.
func (o *Outbox) Flush(ctx context.Context, channels Directory, report func(Alert, Result)) (again time.Time) {
	return o.dispatcher(channels, report).run(ctx, func(again time.Time) bool {
		return again.IsZero() || time.Until(again) > flushPatience
	})
}

// run dispatches until ctx ends, or no try is under way and done accepts the next due time.
func (d *dispatcher) run(ctx context.Context, done func(again time.Time) bool) (again time.Time) {
	d.rewatch()
	_ = d.outbox.Load() // status names a file that cannot be used
	for ctx.Err() == nil {
		if again = d.dispatch(ctx); d.underWay == 0 && done(again) {
			break
		}
		d.wait(ctx, again)
	}
	for d.underWay > 0 {
		d.finish(ctx, <-d.ended)
	}
	return again
}

func (d *dispatcher) dispatch(ctx context.Context) (again time.Time) {
	if time.Since(d.knownAt) > settingsTTL {
		clear(d.known)
		defer func() { d.knownAt = time.Now() }()
	}
	plan := d.outbox.Next(d.channels)
	for _, m := range plan.Send {
		d.underWay++
		go func() { d.ended <- try{m, m.to.try(ctx, m)} }()
	}
	for _, a := range plan.Dropped {
		d.report(a, Result{Channel: "notify", Err: errNoChannel, GaveUp: true})
	}
	return plan.Again
}

func (d *dispatcher) channels(agent string) Channels {
	channels, known := d.known[agent]
	if !known {
		channels = d.lookUp(agent)
		d.known[agent] = channels
	}
	return channels
}

// wait returns once something has happened, along with all else that has by then.
func (d *dispatcher) wait(ctx context.Context, until time.Time) {
	var timer <-chan time.Time
	if !until.IsZero() {
		timer = time.After(time.Until(until))
	}
	for happened := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer:
			return
		case t := <-d.ended:
			d.finish(ctx, t)
		case <-d.outbox.put:
			d.rewatch() // the folder may have been replaced
		case change := <-d.changes:
			name, ok := spool.QueueOf(change.Name)
			if !ok || !change.Has(fsnotify.Create|fsnotify.Write) {
				continue
			}
			_ = d.outbox.store.Read(name)
		case <-d.watchErrors:
			_ = d.outbox.Load()
		}
		if !happened {
			happened, timer = true, time.After(d.pause())
		}
	}
}

// pause is how long events are collected before the next decision. Its cost grows
// with the number of agents that have an alert, and so does the number of events.
func (d *dispatcher) pause() time.Duration { return time.Duration(len(d.known)/10) * time.Millisecond }

func (d *dispatcher) finish(ctx context.Context, t try) {
	d.underWay--
	if t.err != nil && ctx.Err() != nil {
		t.err = context.Canceled
	}
	for i, result := range d.outbox.Record(t.message, t.err, d.channels) {
		if !errors.Is(t.err, context.Canceled) {
			d.report(t.message.Alerts[i], result)
		}
	}
}

// watch subscribes the dispatcher to changes that other processes make. If that
// fails, they are noticed with the queue's next alert, or at the next start.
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
