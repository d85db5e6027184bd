// Package clock waits, and tells when the wall clock has moved and Go's timers have not.
//
// Timers stop while the machine sleeps and ignore a clock that is set, so a
// loop that sleeps until a time of day must look again after either.
package clock

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

const (
	checkEvery = 5 * time.Second
	// tolerance is far above what slewing moves the clock between two checks.
	tolerance = time.Second
)

// Jumps returns a channel that fires after the machine resumes from sleep or
// its clock is set, until ctx ends. It is a hint: jumps not yet read count as
// one, and [tick.Now] tells what happened. The channel is never closed.
func Jumps(ctx context.Context) <-chan struct{} {
	jumps := make(chan struct{}, 1)
	watch(ctx, func() {
		select {
		case jumps <- struct{}{}:
		default:
		}
	})
	return jumps
}

// compare finds jumps after last by reading the clocks, where the kernel does
// not announce them.
func compare(ctx context.Context, last tick.Instant, read func() tick.Instant, jumped func()) {
	for Sleep(ctx, checkEvery) {
		now := read()
		if now.Slept(last) > tolerance || now.Stepped(last).Abs() > tolerance {
			jumped()
		}
		last = now
	}
}
