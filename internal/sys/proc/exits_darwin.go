package proc

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// An exitQueue is a kqueue, with the thread that reads it.
type exitQueue struct {
	fd     int
	failed chan struct{}

	mu    sync.Mutex
	ended map[int]chan struct{} // by pid; like the kernel's entry, each lasts until the exit
}

// sharedQueue serves every wait, for as long as the program runs.
var sharedQueue = sync.OnceValues(func() (*exitQueue, error) {
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(fd)
	q := &exitQueue{fd: fd, failed: make(chan struct{}), ended: map[int]chan struct{}{}}
	go q.listen()
	return q, nil
})

func (q *exitQueue) listen() {
	defer close(q.failed)
	var events [1]unix.Kevent_t
	for {
		count, err := unix.Kevent(q.fd, nil, events[:], nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		q.mu.Lock()
		if pid := int(events[0].Ident); count > 0 && q.ended[pid] != nil {
			close(q.ended[pid])
			delete(q.ended, pid)
		}
		q.mu.Unlock()
	}
}

// register returns a channel that is closed when pid exits.
func (q *exitQueue) register(pid int) (<-chan struct{}, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_ONESHOT, Fflags: unix.NOTE_EXIT}
	_, err := unix.Kevent(q.fd, []unix.Kevent_t{exit}, nil, nil)
	if err == nil && q.ended[pid] == nil {
		q.ended[pid] = make(chan struct{})
	}
	return q.ended[pid], err
}

// awaitExit returns nil when the process has ended. It calls gone after registering
// with the kqueue, because the pid may have been reused before that.
func awaitExit(ctx context.Context, pid int, gone func() bool) error {
	q, err := sharedQueue()
	if err != nil {
		return err
	}
	ended, err := q.register(pid)
	if err != nil || gone() {
		return err
	}
	select {
	case <-ended:
		// The event can arrive just before the process table shows the exit, and the
		// reader of the report will check that table.
		clock.Poll(ctx, 50*time.Millisecond, gone)
	case <-q.failed:
		return os.ErrClosed
	case <-ctx.Done():
	}
	return ctx.Err()
}
