package command

import (
	"context"
	"errors"
	"sync"

	"github.com/heartbeat/heartbeat/internal/sys/files"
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
	// Each of these stands for a pipe: to capture output, to feed a long input,
	// and for standard error, which a command goes without if need be.
	stdout, stdin, stderr semaphore
}

var ourLimits = sync.OnceValue(func() limits {
	share := func(divisor int) semaphore { return make(semaphore, min(files.MaxOpen()/divisor, maxRunning)) }
	return limits{make(semaphore, maxRunning), make(semaphore, maxStarting), share(4), share(8), share(16)}
})

// errCrowded is the error of a command whose time ran out before it could start.
var errCrowded = errors.New("not started, because too many other commands are running")

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return errCrowded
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
