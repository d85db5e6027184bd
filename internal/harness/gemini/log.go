package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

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
	Shown   harness.Parts[part] `json:"displayContent"`
	Time    time.Time           `json:"timestamp"`
	Model   string              `json:"model"`
	Calls   []struct {
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	} `json:"toolCalls"`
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

func (r record) text() string { return firstText(r.Content) }

func firstText(parts []part) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[0].Text
}

// isPrompt reports whether the record begins a turn. A tool's result does not, nor
// does a message by which a hook or Gemini CLI prolongs a turn of ours: that one
// is shown as the message that it follows.
func (r record) isPrompt() bool {
	isResult := func(p part) bool { return p.Result != nil }
	if r.Type != "user" || slices.ContainsFunc(slices.Concat(r.Content, r.Shown), isResult) {
		return false
	}
	_, stamped := tick.FindStamp(r.text())
	_, showsStamp := tick.FindStamp(firstText(r.Shown))
	return stamped || !showsStamp
}

// isReply reports whether the record is the model's own, and no copy from a compaction.
func (r record) isReply() bool { return r.Type == "gemini" && (r.Tokens != nil || r.Model != "") }

// isEmptyReply recognises the error with which Gemini CLI gives up on a model that
// answers, and has no text to say.
func (r record) isEmptyReply() bool {
	return r.Type == "error" && strings.HasPrefix(r.text(), "The model returned ")
}

func (r record) cost() tick.Tokens {
	n := r.Tokens
	if n == nil {
		return tick.Tokens{}
	}
	return tick.Tokens{Input: max(n.Input-n.Cached+n.Tool, 0), Cached: max(n.Cached, 0), Output: max(n.Output+n.Thoughts, 0)}
}

// A turn is what the log says about the last turn. Gemini CLI has written all of
// it by the time that it runs AfterAgent.
type turn struct {
	prompt   string
	hasStart bool // the prompt was found
	answered bool // the turn ended with a reply of the model
	err      tick.TurnError
	usage    harness.Usage
}

func lastTurn(log string) (t turn) {
	var (
		counted = map[string]bool{}
		failed  *record
		asked   time.Time
	)
	for r := range jsonl.Decode[record](jsonl.Tail(log, scanSize)) {
		switch {
		case r.isEmptyReply(), r.Type == "gemini":
			t.answered = failed == nil
		case r.Type == "error" && !t.answered && failed == nil:
			failed = &r
		case r.Type == "user" && failed != nil:
			asked = cmp.Or(asked, r.Time)
		}
		if r.Tokens != nil && !counted[r.ID] {
			counted[r.ID] = true
			t.usage.Tokens, t.usage.Context = t.usage.Plus(r.cost()), cmp.Or(t.usage.Context, r.Tokens.Total)
		}
		if r.isPrompt() {
			t.prompt, t.hasStart = r.text(), true
			break
		}
	}
	if failed != nil {
		t.err = failure(*failed, asked)
	}
	return t
}

// noReply stands for the reply in AfterAgent's input, if the turn had no text.
const noReply = "[no response text]"

// failure says whether the turn failed. The hook runs either way, and its reply
// holds whatever the model said before an error, so the log decides if it can.
func (t turn) failure(reply string) (_ tick.TurnError, failed bool) {
	if t.err.Reason != "" {
		return t.err, true
	}
	silence := tick.TurnError{Problem: harness.Problem(tick.APIError, "the turn ended with no reply; look at the conversation")}
	return silence, !t.answered && reply == noReply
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
