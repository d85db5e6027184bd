package gemini

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// failure explains the record of an error, in a call that began at asked.
func failure(r record, asked time.Time) tick.TurnError {
	lower := strings.ToLower(r.text())
	mentions := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	reason, fix := tick.APIError, ""
	switch {
	case mentions(`"code":429`, "resource_exhausted", "quota"):
		reason = tick.RateLimit
	case mentions(`"code":401`, `"code":403`, "api key"):
		reason, fix = tick.Auth, "run /auth in the conversation, or fix its API key"
	case mentions(`"code":5`):
		reason = tick.ServerError
	case mentions("maximum number of tokens"):
		reason, fix = tick.TooLong, "run /compress in the conversation"
	}
	wait := namedWait(lower)
	if wait > 0 && reason == tick.APIError {
		reason = tick.RateLimit
	}
	// The error is often JSON, whose first line says nothing.
	failed := harness.ModelFailure(reason, strings.Join(strings.Fields(r.text()), " "), fix)
	switch {
	case wait > dialogWait:
		failed.RetryAt = asked.Add(wait)
	case wait > 0:
		failed.RetryAt = r.Time.Add(wait)
	}
	return failed
}

// For a wait longer than dialogWait, Gemini CLI opens a dialog, and logs the error
// only when that is answered, which may be hours later.
const dialogWait = 5 * time.Minute

// namedWait returns how long an error says to wait, or 0.
func namedWait(message string) time.Duration {
	const expr = `(?:retry in|retry after|reset after) ((?:[\d.]+(?:h|ms|m|s))+)`
	m := regexp.MustCompile(expr).FindStringSubmatch(message) // compiled here, so that no other hook pays for it
	if m == nil {
		return 0
	}
	wait, _ := time.ParseDuration(m[1])
	return wait
}
