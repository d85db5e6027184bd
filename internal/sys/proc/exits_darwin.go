package proc

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A kernel waits for exits. Here all waits share one kqueue and one thread.
type kernel struct {
	queue   int
	stopped chan struct{}

	mu      sync.Mutex
	waiting map[int][]chan struct{} // by pid
}

func openKernel() (*kernel, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(queue)
	k := &kernel{queue: queue, stopped: make(chan struct{}), waiting: map[int][]chan struct{}{}}
	if err := k.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}); err != nil {
		unix.Close(queue)
		return nil, err
	}
	go k.listen()
	return k, nil
}

func (k *kernel) close() {
	if k.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}) == nil {
		<-k.stopped
	}
	unix.Close(k.queue)
}

func (k *kernel) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(k.queue, []unix.Kevent_t{event}, nil, nil)
	return os.NewSyscallError("kevent", err)
}

// listen passes exits on until close triggers the user event.
func (k *kernel) listen() {
	defer close(k.stopped)
	var events [1]unix.Kevent_t
	for {
		n, err := unix.Kevent(k.queue, nil, events[:], nil)
		if n == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || events[0].Filter == unix.EVFILT_USER {
			return
		}
		pid := int(events[0].Ident)
		k.mu.Lock()
		for _, ended := range k.waiting[pid] {
			close(ended)
		}
		delete(k.waiting, pid)
		k.mu.Unlock()
	}
}

// await returns nil when the process has ended. It asks gone once it has hold
// of the pid, which until then may have passed to another process.
func (k *kernel) await(ctx context.Context, pid int, gone func() bool) error {
	ended := make(chan struct{})
	k.mu.Lock()
	k.waiting[pid] = append(k.waiting[pid], ended)
	k.mu.Unlock()
	defer k.leave(pid, ended)

	// The kernel drops this entry when the process ends.
	err := k.change(unix.Kevent_t{
		Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_ONESHOT, Fflags: unix.NOTE_EXIT,
	})
	if err != nil || gone() {
		return err
	}
	select {
	case <-ended:
		// The event can come just before the process table shows it, and whoever
		// we tell will look there.
		for ctx.Err() == nil && !gone() {
			time.Sleep(50 * time.Millisecond)
		}
		return ctx.Err()
	case <-k.stopped:
		return os.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *kernel) leave(pid int, ended chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.waiting[pid] = slices.DeleteFunc(k.waiting[pid], func(c chan struct{}) bool { return c == ended })
	if len(k.waiting[pid]) == 0 {
		delete(k.waiting, pid)
	}
}
