// Package latch wakes a loop, however often it is asked to, once.
package latch

// A Latch is received from by the loop.
type Latch chan struct{}

// New returns a latch that is not set.
func New() Latch { return make(Latch, 1) }

// Set lets one receive succeed. It never waits, and calls do not add up.
func (l Latch) Set() {
	select {
	case l <- struct{}{}:
	default:
	}
}
