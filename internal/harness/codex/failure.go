package codex

import (
	"encoding/json"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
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

// problem returns nil for a nil error.
func (e *turnError) problem() *tick.TurnError {
	if e == nil {
		return nil
	}
	reason, fix := tick.APIError, ""
	switch code, status := e.classify(); {
	case code == "context_window_exceeded":
		reason = tick.TooLong
	case code == "unauthorized", status == 401, status == 403:
		reason, fix = tick.Auth, "run `codex login`, or fix its API key"
	case strings.HasSuffix(code, "limit_exceeded"), code == "session_budget_exceeded", status == 429:
		reason = tick.RateLimit
	case code == "internal_server_error", code == "server_overloaded", status >= 500:
		reason = tick.ServerError
	}
	return new(harness.ModelFailure(reason, e.Message, fix))
}
