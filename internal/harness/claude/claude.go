// Package claude is the harness for Claude Code.
//
// Only the hooks are a documented interface. The status files, the transcript and
// the inbox frame are internal and may change, so anything that is not recognised
// in them is reported as "cannot check", and never as "idle".
package claude

import (
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
)

const (
	name          = "claude-code"
	inboxRoute    = "inbox"
	doorbellRoute = "doorbell"
)

// Claude Code replaces longer context by a preview and a path. The limit applies
// to each hook, so the briefing after a compaction is split over several hooks.
const (
	contextLimit    = 10_000
	compactionParts = 4
)

// Harness is Claude Code. It holds no state.
type Harness struct{}

var (
	_ harness.Host          = Harness{}
	_ harness.TimerHost     = Harness{}
	_ harness.MemoryLocator = Harness{}
	_ harness.Doorbell      = Harness{}
	_ harness.Meter         = Harness{}
	_ harness.TurnReader    = Harness{}
	_ harness.HookLister    = Harness{}
	_ harness.IdleLimiter   = Harness{}
	_ harness.Prober        = Harness{}
)

// Traits implements [harness.Harness].
func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Program: "claude", Routes: []string{inboxRoute, doorbellRoute, pane.RouteName},
		Places:   []string{configVar, "CLAUDE_CODE_TMPDIR"},
		Keychain: "CLAUDE_CODE_OAUTH_TOKEN, from `claude setup-token`",
		Queues:   true, Compactions: true, Reads: true, Edits: true,
		ContextLimit: contextLimit, CompactionParts: compactionParts,
	}
}
