package opencode

import (
	"cmp"
	"fmt"
	"strings"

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
	says := func(words string) bool { return strings.Contains(strings.ToLower(e.Message), words) }
	reason, next := tick.APIError, "look at the conversation"
	switch {
	case e.Name == "ProviderAuthError", e.Status == 401, e.Status == 403:
		reason, next = tick.Auth, "run `opencode auth login`, or mend the provider's API key"
	case e.Name == "ContextOverflowError":
		reason, next = tick.TooLong, "run /compact in the conversation"
	case e.Status == 429, says("rate limit"), says("too many requests"), says("usage limit"):
		reason, next = tick.RateLimit, "beats go on, less often, until the limit lifts"
	case e.Status >= 500, e.Name == "":
		reason, next = tick.ServerError, "beats go on, less often, until the provider is back"
	}
	line, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(e.Message), e.Name), "\n")
	return tick.Problem{Reason: reason, Detail: fmt.Sprintf("OpenCode reports %.200q; %s", line, next)}
}

func neverAnswered() tick.Problem {
	return tick.Problem{Reason: unanswered, Detail: "OpenCode stored the beat, and went idle without showing it to the model; look at the conversation"}
}
