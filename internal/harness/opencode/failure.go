package opencode

import (
	"cmp"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A turnError is an error as OpenCode names it. A call that is being retried
// has only a message.
type turnError struct {
	Name    string `json:"name"`
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (e turnError) problem() tick.Problem {
	mentions := func(phrase string) bool { return strings.Contains(strings.ToLower(e.Message), phrase) }
	reason, fix := tick.APIError, ""
	switch {
	case e.Name == "ProviderAuthError", e.Status == 401, e.Status == 403:
		reason, fix = tick.Auth, "run `opencode auth login`, or fix the provider's API key"
	case e.Name == "ContextOverflowError":
		reason = tick.TooLong
	case e.Status == 429, mentions("rate limit"), mentions("too many requests"), mentions("usage limit"):
		reason = tick.RateLimit
	case e.Status >= 500, e.Name == "":
		reason = tick.ServerError
	}
	return harness.ModelFailure(reason, cmp.Or(strings.TrimSpace(e.Message), e.Name), fix)
}

func neverAnswered() tick.Problem {
	return tick.Problem{Reason: unanswered, Detail: "OpenCode stored the beat, and went idle without showing it to the model; look at the conversation"}
}
