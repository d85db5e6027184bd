package harness

import (
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Transient is the reason of a Working sight that ends by itself within seconds,
// such as a start-up or a move between two processes. The caller looks again
// soon, and does not take the end of the owner's process for a death.
const Transient tick.Reason = "passing"

// InTransition returns a presence with the reason [Transient].
func InTransition(since time.Time, detail string) tick.Presence {
	return tick.Presence{Activity: tick.Working, Reason: Transient, Detail: detail, Since: since, Progress: since}
}

// Blocked returns the error with which a route holds a message back.
func Blocked(reason tick.Reason, format string, args ...any) *wake.BlockedError {
	return &wake.BlockedError{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// WouldWiden returns the error with which [Reviver.Revive] refuses a conversation
// that might come back with more permissions.
func WouldWiden(format string, args ...any) error {
	return fault.New(format, args...).Try("resume it yourself, or set revive in the agent's file to a command of your own")
}
