package claude

import (
	"cmp"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// unwrap removes the text that Claude Code puts around a message. A wrapper counts
// only at the very start. Anywhere else it is part of what someone wrote.
func unwrap(prompt string) string {
	const (
		pasted = "<pasted_content"
		peer   = "Another Claude session sent a message:\n"
		rewake = "<task-notification>\n<summary>Stop hook feedback</summary>\n</task-notification>\n<system-reminder>\n"
	)
	text := strings.TrimLeft(prompt, " \t\r\n")
	if rest, ok := strings.CutPrefix(text, pasted); ok {
		_, body, _ := strings.Cut(rest, ">\n")
		return cutLast(body, "\n</pasted_content")
	}
	if body, ok := strings.CutPrefix(text, peer); ok {
		return cutLast(body, "\n\nThis came from another Claude session")
	}
	if rest, ok := strings.CutPrefix(text, rewake); ok {
		if body, ok := strings.CutPrefix(rest, `Stop hook blocking error from command "FileChanged": `); ok {
			return strings.TrimRight(cutLast(body, "</system-reminder>"), "\n")
		}
	}
	return prompt
}

// cutLast returns text up to the last occurrence of closing, or all of it.
func cutLast(text, closing string) string {
	if i := strings.LastIndex(text, closing); i >= 0 {
		return text[:i]
	}
	return text
}

// failure explains a turn that ended in an error, from Claude Code's code for
// it and the message that it showed.
func failure(code, message string) tick.TurnError {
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
	return harness.ModelFailure(reason, cmp.Or(strings.TrimSpace(message), code), fix)
}
