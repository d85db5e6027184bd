package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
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

// prompt returns the prompt, if the record repeats it.
func (r refusalRecord) prompt() string {
	_, prompt, _ := strings.Cut(r.Text, "\n\nOriginal prompt: ")
	return prompt
}

// mayBeOurs reports whether another tool has stopped what may be a message of ours.
func (r refusalRecord) mayBeOurs() bool {
	ending := r.Submission.Ending
	return ending.Kind != "" && ending.Reason != probeNotice && (r.prompt() == "" || isStamped(r.prompt()))
}

// lastRefusal returns the record of the last prompt in owner's log, if that was ours and was stopped.
func lastRefusal(owner tick.Owner) (r refusalRecord, found bool) {
	for r := range jsonl.Decode[refusalRecord](jsonl.Tail(owner.Address[keyLog], shortScan), refusalFilter, startFilter) {
		return r, r.mayBeOurs()
	}
	return r, false
}

// said returns the start of what the hook said, in quotes, or "".
func (r refusalRecord) said(owner tick.Owner) string {
	line, _, _ := strings.Cut(strings.TrimSpace(r.Submission.Ending.Reason), "\n")
	if line == "" {
		return ""
	}
	return fmt.Sprintf("%.200q", redact.Output(line, cmp.Or(r.prompt(), lastMessage(owner.Address[keyLog]))))
}

// culprits returns the one of hooks that the record names, or else all.
func (r refusalRecord) culprits(hooks []otherHook) []otherHook {
	if i := slices.IndexFunc(hooks, func(h otherHook) bool { return strings.Contains(r.Text, "\n["+h.command+"]: ") }); i >= 0 {
		return hooks[i : i+1]
	}
	return hooks
}

// explain says what the hook said, and which hook it was or may have been.
func (r refusalRecord) explain(site harness.Site, owner tick.Owner) string {
	what := "a " + onPrompt + " hook stopped the message"
	if said := r.said(owner); said != "" {
		what += ", saying " + said
	}
	hooks := r.culprits(promptHooks(site, owner))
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
