package codex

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

// A turnError is the log's account of why a turn failed.
type turnError struct {
	Message string
	// Info is a code as a string, or an object whose only key is the code and whose
	// value holds an HTTP status.
	Info json.RawMessage `json:"codex_error_info"`
}

func (e *turnError) classify() (code string, status int) {
	var detailed map[string]struct {
		Status int `json:"http_status_code"`
	}
	if json.Unmarshal(e.Info, &detailed) != nil {
		_ = json.Unmarshal(e.Info, &code) // any other shape has no code
	}
	for code, detail := range detailed {
		return code, detail.Status
	}
	return code, 0
}

// failureOf returns the error of the turn that the record end has ended, or nil.
func failureOf(log string, end record) *tick.TurnError {
	if end.Payload.Error == nil {
		return nil
	}
	var last limits
	for r := range latest(log, limitsSeen, turnStarted) {
		last = r.Payload.Limits
		break
	}
	return new(end.Payload.Error.problem(end.Time, last))
}

// problem explains an error that came at a time, when the plan's limits stood as given.
func (e *turnError) problem(at time.Time, plan limits) tick.TurnError {
	reason, fix := tick.APIError, ""
	code, status := e.classify()
	switch {
	case code == "context_window_exceeded":
		reason = tick.TooLong
	case code == "unauthorized", status == 401, status == 403:
		reason, fix = tick.Auth, "run `codex login`, or fix its API key"
	case strings.HasSuffix(code, "limit_exceeded"), code == "session_budget_exceeded", status == 429:
		reason = tick.RateLimit
	case code == "internal_server_error", code == "server_overloaded", status >= 500:
		reason = tick.ServerError
	}
	failed := harness.ModelFailure(reason, e.Message, fix)
	if code == "usage_limit_exceeded" {
		failed.RetryAt = cmp.Or(plan.reset(at), namedReset(e.Message, at.In(clock.Local())))
	}
	return failed
}

// limits are the two windows of a plan, such as five hours and a week.
type limits struct {
	Primary   window `json:"primary,omitzero"`
	Secondary window `json:"secondary,omitzero"`
}

type window struct {
	Used   float64 `json:"used_percent"`
	Resets int64   `json:"resets_at"`
}

// reset returns when every window that is full at now has been reset, or the zero time.
func (l limits) reset(now time.Time) (last time.Time) {
	for _, w := range []window{l.Primary, l.Secondary} {
		if at := time.Unix(w.Resets, 0).UTC(); w.Used >= 100 && at.After(now) && at.After(last) {
			last = at
		}
	}
	return last
}

// namedReset reads "try again at 1:51 AM" or "try again at Dec 27th, 2026 1:51 AM", in
// the zone of now. The seconds are left out, so it returns the end of that minute.
func namedReset(message string, now time.Time) time.Time {
	const expr = `(?i)try again at (?:([a-z]{3} \d\d?)[a-z]{2}(, \d{4}) )?(\d\d?:\d\d [AP]M)`
	m := regexp.MustCompile(expr).FindStringSubmatch(message) // compiled here, so that no hook pays for it
	if m == nil {
		return time.Time{}
	}
	const date = "Jan 2, 2006"
	at, err := time.ParseInLocation(date+" 3:04 PM", cmp.Or(m[1]+m[2], now.Format(date))+" "+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute).UTC()
}
