package claude

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// failure explains a turn that has just ended in an error, from Claude Code's code
// for it and the message that it showed.
func failure(code, message string, now time.Time) tick.TurnError {
	reason, fix := tick.APIError, ""
	switch {
	case code == "rate_limit":
		reason = tick.RateLimit
	case code == "authentication_failed", code == "oauth_org_not_allowed", code == "cloud_credential_error":
		reason, fix = tick.Auth, "run /login in the conversation, or fix its API key"
	case code == "billing_error":
		reason, fix = tick.Auth, "check the account's billing"
	case code == "server_error", code == "overloaded":
		reason = tick.ServerError
	case strings.Contains(strings.ToLower(message), "prompt is too long"):
		reason = tick.TooLong
	}
	failed := harness.ModelFailure(reason, cmp.Or(strings.TrimSpace(message), code), fix)
	if reason == tick.RateLimit {
		failed.RetryAt = resetTime(message, now)
	}
	return failed
}

// failure explains the record of an error. Unlike the message, it has a limit's end to the second.
func (r turnRecord) failure() tick.TurnError {
	var code string
	_ = json.Unmarshal(r.ErrorCode, &code) // without a code, the message is still worth telling
	failed := failure(code, r.text(), r.Time.In(clock.Local()))
	if exact := time.Unix(r.Quota.ResetsAt, 0).UTC(); r.Quota.Status == "rejected" && exact.After(r.Time) && exact.Sub(r.Time) <= tick.LongestLimit {
		failed.RetryAt = exact
	}
	return failed
}

// resetExpr captures a weekday, a month and day, the time of day, and a zone, as in
// "resets 3:45pm", "resets Mon 12:00am" or "resets Jul 15 at 12am (Australia/Melbourne)".
const resetExpr = `(?i)\bresets (?:at |on )?(?:(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:([a-z]{3})[a-z]* (\d\d?),? (?:\d{4},? )?)?(?:at )?` +
	`(\d\d?)(?::(\d\d))?[\s\x{202f}]?([ap]m)\b(?: \(([^()]+)\))?`

// justPassed is how far our clock may be ahead of the provider's. A time that lies less
// far back is today's, and not tomorrow's.
const justPassed = 15 * time.Minute

// resetTime returns the end of the limit that a message names, or the zero time if it
// names none that lies ahead. Without a zone, it is in that of now.
func resetTime(message string, now time.Time) time.Time {
	m := regexp.MustCompile(resetExpr).FindStringSubmatch(message) // compiled here, so that no other hook pays for it
	if m == nil {
		return time.Time{}
	}
	weekday, month, day, zoneName := m[1], m[2], m[3], m[7]
	clock, err := time.Parse("3:04pm", m[4]+":"+cmp.Or(m[5], "00")+strings.ToLower(m[6]))
	zone := now.Location()
	if err == nil && zoneName != "" {
		zone, err = time.LoadLocation(zoneName)
	}
	if err != nil {
		return time.Time{}
	}

	today := now.In(zone)
	for days := -1; days <= int(tick.LongestLimit/(24*time.Hour)); days++ {
		at := time.Date(today.Year(), today.Month(), today.Day()+days, clock.Hour(), clock.Minute(), 0, 0, zone)
		switch past := now.Sub(at); {
		case weekday != "" && !strings.EqualFold(at.Format("Mon"), weekday),
			month != "" && !strings.EqualFold(at.Format("Jan 2"), month+" "+strings.TrimPrefix(day, "0")),
			past > justPassed:
		case past < 0:
			return at.UTC()
		case past < time.Minute:
			return at.Add(time.Minute).UTC() // the message leaves out the seconds
		default:
			return time.Time{}
		}
	}
	return time.Time{}
}
