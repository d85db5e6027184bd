package gemini

import (
	"context"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// scanSize is how far back the start of a turn is looked for.
const scanSize = 8 << 20

// A record is a message in the log. When a message changes, it is appended again whole.
type record struct {
	ID      string              `json:"id"`
	Type    string              `json:"type"`
	Content harness.Parts[part] `json:"content"`
	// Tokens is missing from the copies that a compaction makes.
	Tokens *struct {
		Input    int64 `json:"input"` // with Cached
		Cached   int64 `json:"cached"`
		Tool     int64 `json:"tool"`
		Output   int64 `json:"output"`
		Thoughts int64 `json:"thoughts"`
		Total    int64 `json:"total"`
	} `json:"tokens"`
}

type part struct {
	Text   string    `json:"text"`
	Result *struct{} `json:"functionResponse"`
}

// text returns the first part of the content.
func (r record) text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

// A turn is what the log says about the last turn. Gemini CLI has written all of
// it by the time that it runs AfterAgent.
type turn struct {
	prompt   string
	hasStart bool // the prompt was found
	answered bool // the turn ended with a reply of the model
	err      string
	usage    harness.Usage
}

func lastTurn(log string) (t turn) {
	counted := map[string]bool{}
	for r := range jsonl.Decode[record](jsonl.Tail(log, scanSize)) {
		switch {
		case r.Type == "error" && !t.answered && t.err == "":
			t.err = r.text()
		case r.Type == "user" && !slices.ContainsFunc(r.Content, func(p part) bool { return p.Result != nil }):
			t.prompt, t.hasStart = r.text(), true
			return t
		case r.Type == "gemini" && !counted[r.ID]:
			t.answered = t.err == ""
			if n := r.Tokens; n != nil {
				if len(counted) == 0 {
					t.usage.Context = n.Total
				}
				counted[r.ID] = true
				t.usage.Tokens = t.usage.Plus(tick.Tokens{
					Input: max(n.Input-n.Cached+n.Tool, 0), Cached: max(n.Cached, 0), Output: max(n.Output+n.Thoughts, 0),
				})
			}
		}
	}
	return t
}

// failure says whether the turn failed. The hook runs either way, and its reply
// holds whatever the model said before an error, so the log decides if it can.
func (t turn) failure(reply string) (_ tick.TurnError, failed bool) {
	if t.err == "" {
		noReply := tick.TurnError{Problem: harness.Problem(tick.APIError, "the turn ended with no reply; look at the conversation")}
		return noReply, !t.answered && reply == "[no response text]"
	}
	lower := strings.ToLower(t.err)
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
	// The error is often JSON, whose first line says nothing.
	return harness.ModelFailure(reason, strings.Join(strings.Fields(t.err), " "), fix), true
}

// Usage implements [harness.Meter].
func (Harness) Usage(_ context.Context, e harness.Event) (harness.Usage, bool) {
	t := lastTurn(e.From.Address[keyLog])
	return t.usage, t.hasStart && t.usage.Total() > 0
}

// Speaker implements [harness.TranscriptReader]. Everything is typed, so only a
// stamp tells our messages from a human's.
func (Harness) Speaker(_ context.Context, e harness.Event) harness.Speaker {
	t := lastTurn(e.From.Address[keyLog])
	if !t.hasStart {
		return harness.Untold
	}
	if _, stamped := tick.FindStamp(t.prompt); stamped {
		return harness.Machine
	}
	return harness.Human
}
