// Package codex is the harness for Codex CLI.
//
// A conversation is a thread. Its host is the process that runs it: usually a
// daemon that all terminals share, and with --no-daemon the terminal's own. The
// host keeps a thread loaded after its terminal has left it, and no hook reports
// that, so much of this package is about detecting it.
//
// Only the hooks are a stable interface. Anything that is not recognised in the
// daemon's replies is reported as "cannot check", and never as "idle".
package codex

import (
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
)

const (
	name       = "codex"
	queueRoute = "queue"
)

// Harness is Codex CLI. It holds no state.
type Harness struct{}

var (
	_ harness.Host       = Harness{}
	_ harness.Meter      = Harness{}
	_ harness.TurnReader = Harness{}
	_ harness.HookLister = Harness{}
	_ harness.Prober     = Harness{}
	_ harness.Detector   = Harness{}
)

// Traits implements [harness.Harness].
func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Program: name, Routes: []string{queueRoute, pane.RouteName}, Places: []string{homeVar},
		Queues: true, Compactions: true, Multiplexed: true, SilentFailures: true,
	}
}

// Probes implements [harness.Prober]. A queued message that a hook stops is in
// neither the log nor the input box, and the next in the queue still runs.
func (Harness) Probes(route string) bool { return route == queueRoute }
