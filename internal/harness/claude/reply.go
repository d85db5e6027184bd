package claude

import (
	"encoding/json"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A turnRecord is a record with what it says of a turn's course and cost. Each block
// of a reply has a record of its own, which repeats the reply's usage so far.
type turnRecord struct {
	record
	Subtype string `json:"subtype"`
	Message struct {
		ID      string               `json:"id"`
		Model   string               `json:"model"`
		Stop    string               `json:"stop_reason"`
		Content harness.Parts[block] `json:"content"`
		Usage   usage                `json:"usage"`
	} `json:"message"`

	Failed    bool            `json:"isApiErrorMessage"`
	ErrorCode json.RawMessage `json:"error"` // a string if Failed is set
	Quota     struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"` // in Unix seconds
	} `json:"quotaLimits"`

	// Attachment is a message that was slipped into a running turn, if it has a prompt.
	Attachment struct {
		Prompt harness.Parts[block] `json:"prompt"`
	} `json:"attachment"`
}

// A block is one part of a message.
type block struct {
	Type  string          `json:"type"`
	Text  string          `json:"text"`
	ID    string          `json:"id"`
	Tool  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	// Answers is the ID of the tool call whose result this is.
	Answers string `json:"tool_use_id"`
}

// Filters for the lines of a log, which spare decoding the others.
const (
	replyFilter = `"type":"assistant"`
	userFilter  = `"type":"user"`
	startFilter = `"promptSource"`
)

// isReply tells the model's words from those that Claude Code puts in its mouth.
func (r turnRecord) isReply() bool {
	return r.Type == "assistant" && !r.Failed && r.Message.Model != "<synthetic>"
}

func (r turnRecord) tokens() tick.Tokens { return r.Message.Usage.tokens() }

type usage struct {
	Input   int64 `json:"input_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
	Cached  int64 `json:"cache_read_input_tokens"`
	Output  int64 `json:"output_tokens"`
}

// tokens counts what was written to the cache as input, since it is paid in full.
func (u usage) tokens() tick.Tokens {
	return tick.Tokens{Input: u.Input + u.Written, Cached: u.Cached, Output: u.Output}
}

func (r turnRecord) text() string {
	var text strings.Builder
	for _, b := range append(r.Message.Content, r.Attachment.Prompt...) {
		text.WriteString(b.Text)
	}
	return text.String()
}

// isStamped reports whether a prompt is a message of ours.
func isStamped(prompt string) bool {
	_, ok := tick.FindStamp(unwrap(prompt))
	return ok
}
