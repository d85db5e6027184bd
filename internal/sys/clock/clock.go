// Package clock waits, and detects jumps of the wall clock.
//
// Timers stop while the machine sleeps and ignore a clock that is set, so a
// loop that sleeps until a time of day must recompute its wait after either.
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

// Jumps returns a channel that fires after the machine resumes from sleep or its
// clock is set, until ctx ends. Jumps that have not been read yet are merged into
// one, so the reader must call [tick.Now] to learn what happened. The channel is
// never closed.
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

// pollForJumps detects the jumps after last by comparing the clocks, for systems
// whose kernel does not announce them.
func pollForJumps(ctx context.Context, last tick.Instant, read func() tick.Instant, jumped func()) {
	for Sleep(ctx, checkEvery) {
		now := read()
		if now.Slept(last) > tolerance || now.Stepped(last).Abs() > tolerance {
			jumped()
		}
		last = now
	}
}

// Millis is a time in JavaScript's form: milliseconds since 1970, or 0 for none.
type Millis float64

// Time returns the zero time for 0.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}
