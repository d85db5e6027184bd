package codex

import (
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

var _ harness.TerminalTracker = Harness{}

// LostTerminal implements [harness.TerminalTracker].
func (Harness) LostTerminal(site harness.Site, owner tick.Owner) bool {
	state, _ := stateOf(site, owner) // with none, no terminal is known
	return state.lostTerminal()
}
