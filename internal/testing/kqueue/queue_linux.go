package kqueue

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	entryChanges = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	allChanges   = entryChanges | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_MOVE_SELF
)

// A queue is one kqueue.
type queue struct {
	inotify int

	mu      sync.Mutex
	pipe    int           // the one descriptor under EVFILT_READ
	vnodes  map[int]vnode // by descriptor
	pending []Kevent_t    // at most one for each descriptor
}

// A vnode is an open file or folder under EVFILT_VNODE.
type vnode struct {
	watch  int32 // inotify's, which all descriptors of one file share
	wanted uint32
}

func (q *queue) apply(change Kevent_t) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch fd := int(change.Ident); {
	case change.Filter == EVFILT_READ:
		q.pipe = fd
	case change.Flags&EV_DELETE != 0:
		return q.forget(fd)
	default:
		// By its descriptor, because the file may have lost its name.
		watch, err := unix.InotifyAddWatch(q.inotify, "/proc/self/fd/"+strconv.Itoa(fd), allChanges)
		if err != nil {
			return err
		}
		q.vnodes[fd] = vnode{int32(watch), change.Fflags}
	}
	return nil
}

func (q *queue) forget(fd int) error {
	gone, ok := q.vnodes[fd]
	if !ok {
		return unix.ENOENT
	}
	delete(q.vnodes, fd)
	q.pending = slices.DeleteFunc(q.pending, func(e Kevent_t) bool { return int(e.Ident) == fd })
	if !slices.ContainsFunc(slices.Collect(maps.Values(q.vnodes)), func(v vnode) bool { return v.watch == gone.watch }) {
		_, _ = unix.InotifyRmWatch(q.inotify, uint32(gone.watch)) // it may have gone with its disk
	}
	return nil
}

func (q *queue) wait(events []Kevent_t) (int, error) {
	for {
		if n, err := q.take(events); n != 0 {
			return n, err
		}
		ready := []unix.PollFd{{Fd: int32(q.inotify), Events: unix.POLLIN}, {Fd: int32(q.pipe), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			return -1, err
		}
		if ready[1].Revents != 0 {
			return copy(events, []Kevent_t{{Ident: uint64(q.pipe), Filter: EVFILT_READ}}), nil
		}
	}
}

// take returns what has happened so far.
func (q *queue) take(events []Kevent_t) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var buffer [16 << 10]byte
	size, err := unix.Read(q.inotify, buffer[:])
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		return -1, err
	}
	for rest := buffer[:max(size, 0)]; len(rest) > 0; {
		var e unix.InotifyEvent
		head, err := binary.Decode(rest, binary.NativeEndian, &e)
		if err != nil {
			return -1, err
		}
		rest = rest[head+int(e.Len):]
		for fd, v := range q.vnodes {
			if v.watch == e.Wd {
				q.post(fd, note(fd, e)&v.wanted)
			}
			// inotify tells only the parent that an open folder was removed.
			if e.Mask == unix.IN_DELETE|unix.IN_ISDIR && unlinked(fd) {
				q.post(fd, NOTE_DELETE&v.wanted)
			}
		}
	}
	n := copy(events, q.pending)
	q.pending = q.pending[n:]
	return n, nil
}

// post merges notes into the descriptor's pending event, as the kernel does.
func (q *queue) post(fd int, notes uint32) {
	if i := slices.IndexFunc(q.pending, func(e Kevent_t) bool { return int(e.Ident) == fd }); i >= 0 {
		q.pending[i].Fflags |= notes
	} else if notes != 0 {
		q.pending = append(q.pending, Kevent_t{Ident: uint64(fd), Filter: EVFILT_VNODE, Fflags: notes})
	}
}

// note returns what kqueue would say of an event on the file that fd holds open.
func note(fd int, e unix.InotifyEvent) uint32 {
	switch {
	case e.Mask&entryChanges != 0:
		return NOTE_WRITE
	case e.Len > 0: // a folder hears nothing of what happens inside its files
		return 0
	case e.Mask&unix.IN_MODIFY != 0:
		return NOTE_WRITE
	case e.Mask&unix.IN_MOVE_SELF != 0:
		return NOTE_RENAME
	case e.Mask&unix.IN_ATTRIB == 0:
		return 0
	case unlinked(fd): // inotify reports the deletion only once fd is closed
		return NOTE_DELETE
	}
	return NOTE_ATTRIB
}

func unlinked(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Nlink == 0
}
