// Package opencode is the harness for OpenCode.
//
// OpenCode has no command hooks, and its terminal interface listens on no port.
// So a plugin works from inside the process. It calls the hook, keeps a [report]
// in the agent's spool folder, and submits the messages that are left there. It
// also works in `opencode serve`, without our knowing the server's password.
package opencode

import (
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	name        = "opencode"
	pluginRoute = "plugin"
)

// The reasons of this harness.
const (
	offScreen     tick.Reason = "off-screen"     // the terminal does not show the conversation
	undone        tick.Reason = "undone"         // a new message would make /undo final
	pluginMissing tick.Reason = "plugin-missing" // not installed, or not loaded
)

// Harness is OpenCode. It holds no state.
type Harness struct{}

var (
	_ harness.Host       = Harness{}
	_ harness.Meter      = Harness{}
	_ harness.TurnReader = Harness{}
	_ harness.HookLister = Harness{}
	_ harness.Detector   = Harness{}
)

// Traits implements [harness.Harness]. Nothing queues, because the plugin
// submits only to an idle session.
func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Program: name, Routes: []string{pluginRoute, pane.RouteName},
		Places:      []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
		Compactions: true, Reads: true, Multiplexed: true, SilentFailures: true,
	}
}
