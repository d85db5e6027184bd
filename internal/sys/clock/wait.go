package clock

import (
	"context"
	"time"
)

// Sleep waits for d, not counting time that the machine is suspended. It reports
// false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Poll calls done at once, and then after each interval until it returns true.
// It reports false if ctx ended first.
func Poll(ctx context.Context, interval time.Duration, done func() bool) bool {
	for !done() {
		if !Sleep(ctx, interval) {
			return false
		}
	}
	return true
}

// Within reports whether t is less than d before or after now. Setting the clock
// back can put t in the future, and must not turn a short wait into a long one.
func Within(now, t time.Time, d time.Duration) bool { return now.Sub(t).Abs() < d }

// Soonest returns the earliest of the times that are set, or zero.
func Soonest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}
