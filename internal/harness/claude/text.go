package claude

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/tick"
)

// unwrap takes off what Claude Code puts around a message. A wrapper counts
// only at the very start: further in, it is part of what someone wrote.
func unwrap(prompt string) string {
	const (
		pasted = "<pasted_content"
		peer   = "Another Claude session sent a message:\n"
		rewake = "<task-notification>\n<summary>Stop hook feedback</summary>\n</task-notification>\n<system-reminder>\n"
	)
	text := strings.TrimLeft(prompt, " \t\r\n")
	if rest, ok := strings.CutPrefix(text, pasted); ok {
		_, body, _ := strings.Cut(rest, ">\n")
		return before(body, "\n</pasted_content")
	}
	if body, ok := strings.CutPrefix(text, peer); ok {
		return before(body, "\n\nThis came from another Claude session")
	}
	if rest, ok := strings.CutPrefix(text, rewake); ok {
		if body, ok := strings.CutPrefix(rest, `Stop hook blocking error from command "FileChanged": `); ok {
			return strings.TrimRight(before(body, "</system-reminder>"), "\n")
		}
	}
	return prompt
}

// before returns text up to its last closing, or all of it.
func before(text, closing string) string {
	if i := strings.LastIndex(text, closing); i >= 0 {
		return text[:i]
	}
	return text
}

// failure explains a turn that ended in an error, from Claude Code's code for
// it and the message that it showed.
func failure(code, message string) tick.Problem {
	reason, next := tick.APIError, "look at the conversation"
	switch {
	case code == "rate_limit":
		reason, next = tick.RateLimit, "beats go on, less often, until the limit lifts"
	case code == "authentication_failed", code == "oauth_org_not_allowed", code == "cloud_credential_error":
		reason, next = tick.Auth, "run /login in the conversation, or mend its API key"
	case code == "billing_error":
		reason, next = tick.Auth, "check the account's billing"
	case code == "server_error", code == "overloaded":
		reason, next = tick.ServerError, "beats go on, less often, until the service is back"
	case strings.Contains(strings.ToLower(message), "prompt is too long"):
		reason, next = tick.TooLong, "run /compact in the conversation"
	}
	line, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(message), code), "\n")
	return tick.Problem{Reason: reason, Detail: fmt.Sprintf("the turn ended with %.200q; %s", line, next)}
}
