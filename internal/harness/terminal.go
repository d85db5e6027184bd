package harness

import "github.com/heartbeat/heartbeat/tick"

// A TerminalTracker is a harness that keeps a conversation running for a while after
// its terminal has ended, so that a look is late to show the end.
type TerminalTracker interface {
	// LostTerminal reports whether every terminal that may have shown owner has ended.
	LostTerminal(site Site, owner tick.Owner) bool
}
