package claude

import (
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

const (
	// desktopEntrypoint marks a process that Claude's desktop app has started, and feeds.
	desktopEntrypoint = "claude-desktop"
	// desktopIdleLimit is how long the app keeps the process of a conversation that is
	// idle and not on its screen. It starts another when the user next writes there.
	desktopIdleLimit = 15 * time.Minute
)

// desktopHint tells the user how to carry on. A process of ours would be a second writer
// of the app's conversation, without the app's tools or its permission dialogs.
const desktopHint = "send a message in that conversation in Claude's desktop app, which ends one that is hidden and idle for 15 minutes"

func inDesktopApp(o tick.Owner) bool { return o.Address[keyEntrypoint] == desktopEntrypoint }

// IdleLimit implements [harness.IdleLimiter].
func (Harness) IdleLimit(owner tick.Owner) (limit time.Duration, by string) {
	if !inDesktopApp(owner) {
		return 0, ""
	}
	return desktopIdleLimit, "Claude's desktop app"
}
