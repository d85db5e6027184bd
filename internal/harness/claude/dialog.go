package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

// describeDialog says what an open dialog asks, as far as the log shows. The status
// file gives only its kind.
func describeDialog(kind, log string) string {
	const answer = "; answer it in the conversation"
	last, call := pendingCall(log)
	for _, path := range subagentLogs(log, last.Time) {
		if theirs, theirCall := pendingCall(path); theirCall.Tool != "" && theirs.Time.After(last.Time) {
			last, call = theirs, theirCall
		}
	}
	switch {
	case kind == "permission prompt" && call.Tool != "":
		return "Claude Code asks for permission to use " + call.summary() + answer
	case kind == "input needed" && call.Tool != "":
		return "Claude Code asks a question through " + call.summary() + answer
	case kind == "dialog open" && last.Quota.Status == "rejected":
		return fmt.Sprintf("Claude Code has a dialog open after %.120q, and takes no message until it is closed", last.text()) + answer
	}
	return fmt.Sprintf("Claude Code waits for an answer (%.80q); give it in the conversation", cmp.Or(kind, "dialog"))
}

// pendingCall returns the last record of the last reply in a log, and the first of
// that reply's tool calls that has no result. Either may be zero.
func pendingCall(log string) (last turnRecord, call block) {
	answered := map[string]bool{}
	for r := range jsonl.Decode[turnRecord](jsonl.Tail(log, shortScan), replyFilter, userFilter) {
		if r.Type == "assistant" && last.Type == "" {
			last = r
		}
		if r.isStart() || r.Type == "assistant" && r.Message.ID != last.Message.ID {
			break
		}
		for _, b := range slices.Backward(r.Message.Content) {
			if answered[b.Answers] = true; b.Type == "tool_use" && !answered[b.ID] {
				call = b
			}
		}
	}
	return last, call
}

// summary names a call's tool and what it acts on. Other input, such as the text
// for a file, is left out.
func (b block) summary() string {
	var input struct {
		Command, URL, Query, Path string
		File                      string `json:"file_path"`
		Questions                 []struct{ Question string }
	}
	_ = json.Unmarshal(b.Input, &input) // a field of another type is left out
	subject := cmp.Or(input.Command, input.File, input.URL, input.Query, input.Path)
	if len(input.Questions) > 0 {
		subject = input.Questions[0].Question
	}
	if subject == "" {
		return redact.Command(b.Tool)
	}
	return fmt.Sprintf("%s: %q", redact.Command(b.Tool), redact.Command(subject))
}
