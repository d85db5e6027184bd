package proc

import (
	"context"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// pollEvery applies where the kernel cannot report an exit: on Linux before 5.3,
// in some sandboxes, and when no file descriptor is free.
const pollEvery = 2 * time.Second

// Exits reports the end of processes, which need not be our children.
// It is safe for concurrent use.
type Exits struct {
	notifier *notifier
	ended    chan string

	mu      sync.Mutex
	watches map[string]watch // nil once closed
}

// A watch stays in the map after it has reported, so that watching the same
// process again does not report its exit twice.
type watch struct {
	pid     int
	started string
	stop    func() // returns when no report can follow
}

// NewExits returns an Exits that watches nothing yet.
func NewExits() (*Exits, error) {
	n, err := openNotifier()
	if err != nil {
		return nil, err
	}
	return &Exits{notifier: n, ended: make(chan string), watches: map[string]watch{}}, nil
}

// C yields the key of each watch whose process has ended. A report waits for
// its reader. The channel is never closed.
func (e *Exits) C() <-chan string { return e.ended }

// Watch reports key once, when the process has ended: at once if it already
// has. It replaces the key's earlier watch, unless that is of the same process.
// A pid of 0 names no process, and nothing is reported for it.
func (e *Exits) Watch(key string, pid int, started string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w := e.watches[key]; w.pid == pid && w.started == started {
		return
	}
	e.forget(key)
	if pid == 0 || e.watches == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	e.watches[key] = watch{pid, started, func() { cancel(); <-done }}
	go func() {
		defer close(done)
		gone := func() bool { return Ended(pid, started) }
		if e.notifier.await(ctx, pid, gone) != nil {
			poll(ctx, gone)
		}
		if ctx.Err() != nil {
			return
		}
		select {
		case e.ended <- key:
		case <-ctx.Done():
		}
	}()
}

// Forget ends the watch of key, and withdraws a report not yet read.
func (e *Exits) Forget(key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.forget(key)
}

func (e *Exits) forget(key string) {
	if w, ok := e.watches[key]; ok {
		w.stop()
		delete(e.watches, key)
	}
}

// Close ends every watch.
func (e *Exits) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.watches == nil {
		return
	}
	for key := range e.watches {
		e.forget(key)
	}
	e.watches = nil
	e.notifier.close()
}

// poll returns when the process is gone or ctx ends.
func poll(ctx context.Context, gone func() bool) {
	for ctx.Err() == nil && !gone() {
		clock.Sleep(ctx, pollEvery)
	}
}
