package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

const refusalFilter = `"promptSubmitEnding"`

// A refusalRecord says that a hook kept a prompt from the model. It has no turn's id.
type refusalRecord struct {
	// Text names the hook's command if that exited with 2, and repeats most prompts.
	Text       string `json:"content"`
	Submission struct {
		Ending struct {
			Kind   string `json:"kind"`
			Reason string `json:"reason"`
		} `json:"ending"`
		// Kept is set if the prompt has a record of its own, just before this one.
		Kept bool `json:"promptKept"`
	} `json:"promptSubmitEnding"`
}

// refusal explains a record that stops our message, and returns "" for any other.
func (t *turnReader) refusal(line []byte) string {
	var r refusalRecord
	if json.Unmarshal(line, &r) != nil {
		return ""
	}
	ending := r.Submission.Ending
	notice, prompt, repeated := strings.Cut(r.Text, "\n\nOriginal prompt: ")
	if ending.Kind == "" || ending.Reason == probeNotice || repeated && !isStamped(prompt) || t.at.Phase == begun && !r.Submission.Kept {
		return ""
	}

	what := "a " + onPrompt + " hook stopped the message"
	if said, _, _ := strings.Cut(strings.TrimSpace(ending.Reason), "\n"); said != "" {
		what += fmt.Sprintf(", saying %.200q", redact.Output(said, cmp.Or(prompt, lastMessage(t.owner.Address[keyLog]))))
	}
	hooks := promptHooks(t.site, t.owner)
	if i := slices.IndexFunc(hooks, func(h otherHook) bool { return strings.Contains(notice, "\n["+h.command+"]: ") }); i >= 0 {
		hooks = hooks[i : i+1]
	}
	switch len(hooks) {
	case 0:
		return what + "; find it with /hooks in the conversation, and fix or remove it"
	case 1:
		return fmt.Sprintf("%s; fix or remove %s", what, hooks[0])
	}
	return what + "; fix or remove it: it may be " + strings.Join(describeHooks(hooks), ", or ")
}

// lastMessage returns the last message of ours that the log shows, since a hook may quote it.
func lastMessage(log string) string {
	for r := range jsonl.Decode[struct{ Content string }](jsonl.Tail(log, shortScan), `"enqueue"`) {
		if isStamped(r.Content) {
			return r.Content
		}
	}
	for r := range jsonl.Decode[turnRecord](jsonl.Tail(log, shortScan), startFilter) {
		return r.text() // one that was typed passes no queue
	}
	return ""
}
