package command

import (
	"context"
	"sync"
	"syscall"
)

const (
	// maxRunning bounds the commands of one process. Each takes a thread.
	maxRunning = 4096
	// maxStarting bounds those that are being started, which takes several descriptors.
	maxStarting = 4
	// pipeSize is what any pipe takes without a reader.
	pipeSize = 16 << 10
)

// limits keeps commands that hang from using up our descriptors. Most need none
// while they run, and so never wait for each other.
type limits struct {
	running, starting semaphore
	// piped is for a command that cannot do without a pipe: its output is wanted,
	// or its input is long.
	piped semaphore
	// heard is for the pipe of its standard error, which it goes without if need be.
	heard semaphore
}

var ourLimits = sync.OnceValue(func() limits {
	files := syscall.Rlimit{Cur: 256}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // else the lowest default stands
	share := min(files.Cur/10, maxRunning)
	return limits{make(semaphore, maxRunning), make(semaphore, maxStarting), make(semaphore, share), make(semaphore, share)}
})

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) tryAcquire() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s semaphore) release() { <-s }
