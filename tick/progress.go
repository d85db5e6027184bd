package tick

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// A TurnError is why a turn failed.
type TurnError struct {
	Problem
	// RetryAt is when the limit behind the failure lifts, if it says so.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Progress is what a harness's log shows of one turn so far. The reader is given
// the last Progress, adds what the log has gained since, and returns it.
type Progress struct {
	// Cursor is where the reader left off. Only the reader knows its meaning.
	Cursor string `json:"cursor,omitempty"`
	// Replies counts the model's responses, errors aside, and Tokens is their cost.
	Replies int    `json:"replies,omitempty"`
	Tokens  Tokens `json:"tokens,omitzero"`
	// Run is the latest run of equal tool calls, and Longest the longest so far.
	Run     Repetition `json:"run,omitzero"`
	Longest Repetition `json:"longest,omitzero"`
	// Refusal is a sentence that says what kept the message from the model.
	Refusal string `json:"refusal,omitempty"`
	// Error is set if the last call to the model failed for good.
	Error TurnError `json:"error,omitzero"`
	// Interrupted is set if the human cut the turn short.
	Interrupted bool `json:"interrupted,omitempty"`
	// Pending is set while a subagent of the turn has yet to report, so that another reply will follow.
	Pending bool `json:"pending,omitempty"`
	// Tasks has the ID of each [Task] that the turn has started, with spaces between.
	Tasks string `json:"tasks,omitempty"`
	// Over is set once the turn can gain nothing more, as when another has begun.
	Over bool `json:"over,omitempty"`
	// Blind is set while the reader cannot see the turn, so that a lack of replies
	// proves nothing.
	Blind bool `json:"blind,omitempty"`
}

// A Repetition is one tool call, made some times in a row.
type Repetition struct {
	Tool string `json:"tool"`
	// Input is a digest, because the input itself may be large or secret.
	Input string `json:"input"`
	Calls int    `json:"calls"`
}

// Called adds a tool call.
func (p *Progress) Called(tool string, input []byte) {
	const longestName = 100
	call := Repetition{Tool: fmt.Sprintf("%.*s", longestName, tool), Input: fmt.Sprintf("%.8x", sha256.Sum256(input))}
	if p.Run.Tool != call.Tool || p.Run.Input != call.Input {
		p.Run = call
	}
	if p.Run.Calls++; p.Run.Calls > p.Longest.Calls {
		p.Longest = p.Run
	}
}
