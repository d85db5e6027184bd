package proc

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// A notifier waits for exits. On macOS all waits share one kqueue and one thread.
type notifier struct {
	queue   int
	stopped chan struct{}

	mu      sync.Mutex
	waiting map[int][]chan struct{} // by pid
}

func openNotifier() (*notifier, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(queue)
	n := &notifier{queue: queue, stopped: make(chan struct{}), waiting: map[int][]chan struct{}{}}
	if err := n.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}); err != nil {
		unix.Close(queue)
		return nil, err
	}
	go n.listen()
	return n, nil
}

func (n *notifier) close() {
	if n.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}) == nil {
		<-n.stopped
	}
	unix.Close(n.queue)
}

func (n *notifier) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(n.queue, []unix.Kevent_t{event}, nil, nil)
	return os.NewSyscallError("kevent", err)
}

// listen passes exits on until close triggers the user event.
func (n *notifier) listen() {
	defer close(n.stopped)
	var events [1]unix.Kevent_t
	for {
		count, err := unix.Kevent(n.queue, nil, events[:], nil)
		if count == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || events[0].Filter == unix.EVFILT_USER {
			return
		}
		pid := int(events[0].Ident)
		n.mu.Lock()
		for _, ended := range n.waiting[pid] {
			close(ended)
		}
		delete(n.waiting, pid)
		n.mu.Unlock()
	}
}

// await returns nil when the process has ended. It calls gone after registering
// with the kqueue, because the pid may have been reused before that.
func (n *notifier) await(ctx context.Context, pid int, gone func() bool) error {
	ended := make(chan struct{})
	n.mu.Lock()
	n.waiting[pid] = append(n.waiting[pid], ended)
	n.mu.Unlock()
	defer n.removeWaiter(pid, ended)

	// The kernel drops this entry when the process ends.
	err := n.change(unix.Kevent_t{
		Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_ONESHOT, Fflags: unix.NOTE_EXIT,
	})
	if err != nil || gone() {
		return err
	}
	select {
	case <-ended:
		// The event can arrive just before the process table shows the exit, and the
		// reader of the report will check that table.
		clock.Poll(ctx, 50*time.Millisecond, gone)
		return ctx.Err()
	case <-n.stopped:
		return os.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (n *notifier) removeWaiter(pid int, ended chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting[pid] = slices.DeleteFunc(n.waiting[pid], func(c chan struct{}) bool { return c == ended })
	if len(n.waiting[pid]) == 0 {
		delete(n.waiting, pid)
	}
}
