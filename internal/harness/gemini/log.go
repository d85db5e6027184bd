package gemini

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// turnWindow is how far back the start of a turn is looked for.
const turnWindow = 8 << 20

// A row is a message in the log. One that changes is appended again, whole.
type row struct {
	ID      string  `json:"id"`
	Type    string  `json:"type"`
	Content content `json:"content"`
	// Tokens is missing from the copies that compression makes.
	Tokens *struct {
		Input    int64 `json:"input"` // with Cached
		Cached   int64 `json:"cached"`
		Tool     int64 `json:"tool"`
		Output   int64 `json:"output"`
		Thoughts int64 `json:"thoughts"`
		Total    int64 `json:"total"`
	} `json:"tokens"`
}

// content is written as a list of parts, or as one string.
type content []part

type part struct {
	Text   string    `json:"text"`
	Result *struct{} `json:"functionResponse"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) text() string {
	if len(c) == 0 {
		return ""
	}
	return c[0].Text
}

// A turn is what the log says of the last one. Gemini CLI has written all of it
// by the time that it runs AfterAgent.
type turn struct {
	prompt   string
	begun    bool // the prompt was found
	answered bool // the model had the last word
	err      string
	usage    harness.Usage
}

func lastTurn(log string) (t turn) {
	counted := map[string]bool{}
	for line, err := range jsonl.Tail(log, turnWindow) {
		var r row
		if err != nil || json.Unmarshal(line, &r) != nil {
			continue
		}
		switch {
		case r.Type == "error" && !t.answered && t.err == "":
			t.err = r.Content.text()
		case r.Type == "user" && !slices.ContainsFunc(r.Content, func(p part) bool { return p.Result != nil }):
			t.prompt, t.begun = r.Content.text(), true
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
func (t turn) failure(reply string) (_ tick.Problem, failed bool) {
	if t.err == "" {
		silent := tick.Problem{Reason: tick.APIError, Detail: "the turn ended with no reply; look at the conversation"}
		return silent, !t.answered && reply == "[no response text]"
	}
	lower := strings.ToLower(t.err)
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) })
	}
	reason, next := tick.APIError, "look at the conversation"
	switch {
	case says(`"code":429`, "resource_exhausted", "quota"):
		reason, next = tick.RateLimit, "beats go on, less often, until the limit lifts"
	case says(`"code":401`, `"code":403`, "api key"):
		reason, next = tick.Auth, "run /auth in the conversation, or mend its API key"
	case says(`"code":5`):
		reason, next = tick.ServerError, "beats go on, less often, until the service is back"
	case says("maximum number of tokens"):
		reason, next = tick.TooLong, "run /compress in the conversation"
	}
	return tick.Problem{Reason: reason, Detail: fmt.Sprintf("the turn ended with %.200q; %s", t.err, next)}, true
}

// Usage implements [harness.Meter].
func (Harness) Usage(_ context.Context, e harness.Event) (harness.Usage, bool) {
	t := lastTurn(e.From.Address[keyLog])
	return t.usage, t.begun && t.usage.Total() > 0
}

// Speaker implements [harness.Host]. Everything is typed, so only a stamp tells
// our messages from a human's.
func (Harness) Speaker(_ context.Context, e harness.Event) harness.Speaker {
	t := lastTurn(e.From.Address[keyLog])
	if !t.begun {
		return harness.Untold
	}
	if _, stamped := tick.FindStamp(t.prompt); stamped {
		return harness.Machine
	}
	return harness.Human
}
