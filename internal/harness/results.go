package harness

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Transient is the reason of a Working observation that ends by itself within seconds,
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

// Presence returns a presence with a formatted detail.
func Presence(activity tick.Activity, reason tick.Reason, format string, args ...any) tick.Presence {
	return tick.Presence{Activity: activity, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// Problem returns a problem with a formatted detail.
func Problem(reason tick.Reason, format string, args ...any) tick.Problem {
	return tick.Problem{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// ModelFailure returns the error of a failed call to the model, with the first
// line of the program's message. An empty fix stands for the reason's usual one.
func ModelFailure(reason tick.Reason, message, fix string) tick.TurnError {
	usual := map[tick.Reason]string{
		tick.RateLimit:   "wait for the limit to lift",
		tick.ServerError: "wait for the service to come back",
		tick.TooLong:     "run /compact in the conversation",
	}
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return tick.TurnError{Problem: Problem(reason, "the model call failed with %.200q; %s", line, cmp.Or(fix, usual[reason], "look at the conversation"))}
}

// Fill copies into an address the values that are not empty. An empty one would
// erase the value on record when the two addresses are merged.
func Fill(address, values tick.Address) {
	for key, value := range values {
		if value != "" {
			address[key] = value
		}
	}
}
