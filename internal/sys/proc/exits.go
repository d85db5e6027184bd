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
	ended chan string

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
func NewExits() *Exits { return &Exits{ended: make(chan string), watches: map[string]watch{}} }

// C yields the key of each watch whose process has ended. A report waits for
// its reader. The channel is never closed.
func (e *Exits) C() <-chan string { return e.ended }

// Watch reports key once, when the process has ended: at once if it already
// has. It replaces the key's earlier watch, and any report not yet read, unless that
// is of the same process. A pid of 0 names no process, so it only ends the watch.
func (e *Exits) Watch(key string, pid int, started string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w, ok := e.watches[key]; ok {
		if w.pid == pid && w.started == started {
			return
		}
		w.stop()
		delete(e.watches, key)
	}
	if pid == 0 || e.watches == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	e.watches[key] = watch{pid, started, func() { cancel(); <-done }}
	go func() {
		defer close(done)
		gone := func() bool { return Ended(pid, started) }
		if awaitExit(ctx, pid, gone) != nil {
			clock.Poll(ctx, pollEvery, gone)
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

// Close ends every watch.
func (e *Exits) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, w := range e.watches {
		w.stop()
	}
	e.watches = nil
}
