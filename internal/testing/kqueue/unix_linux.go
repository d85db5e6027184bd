package kqueue

import (
	"sync"

	"golang.org/x/sys/unix"
)

// The names and values of sys/event.h.
//
//nolint:revive // the back end spells them so
const (
	EVFILT_READ  = -1
	EVFILT_VNODE = -4

	EV_ADD     = 0x01
	EV_DELETE  = 0x02
	EV_ENABLE  = 0x04
	EV_ONESHOT = 0x10
	EV_CLEAR   = 0x20

	NOTE_DELETE = 0x01
	NOTE_WRITE  = 0x02
	NOTE_ATTRIB = 0x08
	NOTE_RENAME = 0x20
)

// The errors that the back end tells apart.
const (
	EACCES = unix.EACCES
	EPERM  = unix.EPERM
)

// The calls that are the same on Linux.
var (
	Open        = unix.Open
	Pipe        = unix.Pipe
	CloseOnExec = unix.CloseOnExec
)

// A Kevent_t is a change to a queue, or an event from one.
type Kevent_t struct { //nolint:revive // the back end spells it so
	Ident         uint64
	Filter, Flags int
	Fflags        uint32
}

// SetKevent fills in a change.
func SetKevent(k *Kevent_t, fd, filter, flags int) {
	k.Ident, k.Filter, k.Flags = uint64(fd), filter, flags
}

var queues sync.Map // by descriptor: its *queue

// Kqueue returns the descriptor of a new queue.
func Kqueue() (int, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err == nil {
		queues.Store(fd, &queue{inotify: fd, vnodes: map[int]vnode{}})
	}
	return fd, err
}

// Kevent applies changes and then, if events has room, waits for some with no time limit.
// Like the system call, it returns -1 with an error.
func Kevent(kq int, changes, events []Kevent_t, _ *unix.Timespec) (int, error) {
	q, ok := queues.Load(kq)
	if !ok {
		return -1, unix.EBADF
	}
	for _, change := range changes {
		if err := q.(*queue).apply(change); err != nil {
			return -1, err
		}
	}
	if len(events) == 0 {
		return 0, nil
	}
	return q.(*queue).wait(events)
}

// Close closes a descriptor, which may be that of a queue.
func Close(fd int) error {
	queues.Delete(fd)
	return unix.Close(fd)
}
