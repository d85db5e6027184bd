package codex

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/tick"
)

// A turnError is why a turn failed, as the log has it.
type turnError struct {
	Message string
	// Info is a word, or an object of one word that holds an HTTP status.
	Info json.RawMessage `json:"codex_error_info"`
}

func (e *turnError) code() (word string, status int) {
	var detailed map[string]struct {
		Status int `json:"http_status_code"`
	}
	if json.Unmarshal(e.Info, &detailed) != nil {
		_ = json.Unmarshal(e.Info, &word) // any other shape has no code
	}
	for word, detail := range detailed {
		return word, detail.Status
	}
	return word, 0
}

// problem returns nil for a nil error.
func (e *turnError) problem() *tick.Problem {
	if e == nil {
		return nil
	}
	reason, next := tick.APIError, "look at the conversation"
	switch word, status := e.code(); {
	case word == "context_window_exceeded":
		reason, next = tick.TooLong, "run /compact in the conversation"
	case word == "unauthorized", status == 401, status == 403:
		reason, next = tick.Auth, "run `codex login`, or mend the key"
	case strings.HasSuffix(word, "limit_exceeded"), word == "session_budget_exceeded", status == 429:
		reason, next = tick.RateLimit, "beats go on, less often, until the limit lifts"
	case word == "internal_server_error", word == "server_overloaded", status >= 500:
		reason, next = tick.ServerError, "beats go on, less often, until the service is back"
	}
	line, _, _ := strings.Cut(strings.TrimSpace(e.Message), "\n")
	return &tick.Problem{Reason: reason, Detail: fmt.Sprintf("the turn ended with %.200q; %s", line, next)}
}
