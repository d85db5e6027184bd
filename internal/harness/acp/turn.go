package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A turn gathers the updates of one prompt. Those before it replay the history, and are ignored.
type turn struct {
	mu      sync.Mutex
	session acp.SessionId
	report  func(harness.Work) // nil unless the prompt is open
	work    harness.Work
	reply   strings.Builder // what was said since the last tool call
	calls   map[acp.ToolCallId]call

	// The protocol gives a turn's cost only at its end. Until then, each response that
	// calls tools is taken to cost the size of the context.
	context, rounds int64
	// A program that gives that size with each response also shows where one ends.
	sized, counted bool
}

// A call is a tool call that has not ended.
type call struct{ tool, input string }

// maxReply is above what is kept of one.
const maxReply = 1 << 20

func (t *turn) begin(session acp.SessionId, context int64, report func(harness.Work)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.session, t.context, t.report, t.calls = session, context, report, map[acp.ToolCallId]call{}
}

func (t *turn) update(n acp.SessionNotification) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.report == nil || n.SessionId != t.session {
		return
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil: // only the end shows whether these are the model's words
		if text := u.AgentMessageChunk.Content.Text; text != nil && t.reply.Len() < maxReply {
			t.reply.WriteString(text.Text)
		}
	case u.UsageUpdate != nil && u.UsageUpdate.Used > 0:
		t.context, t.sized, t.counted = u.UsageUpdate.Used, true, false
	case u.ToolCall != nil:
		t.beginCall(u.ToolCall)
	case u.ToolCallUpdate != nil:
		input, _ := u.ToolCallUpdate.RawInput.Value()
		status, _ := u.ToolCallUpdate.Status.Value()
		t.advanceCall(u.ToolCallUpdate.ToolCallId, input, status)
	}
	t.report(t.work)
}

func (t *turn) beginCall(c *acp.SessionUpdateToolCall) {
	if !t.counted && (t.sized || len(t.calls) == 0) {
		t.work.Replies++
		t.rounds++
		t.work.Spending += t.context
		t.counted = t.sized
	}
	t.reply.Reset()
	shown, _ := json.Marshal([]any{c.Title, c.Content, c.Locations}) // it has just been decoded
	t.calls[c.ToolCallId] = call{tool: cmp.Or(*cmp.Or(c.Name, new("")), string(c.Kind), "tool"), input: string(shown)}
	t.advanceCall(c.ToolCallId, c.RawInput, c.Status)
}

// advanceCall counts a call at its end, because its input may come in parts.
func (t *turn) advanceCall(id acp.ToolCallId, input json.RawMessage, status acp.ToolCallStatus) {
	c, open := t.calls[id]
	if !open {
		return
	}
	if len(input) > len("{}") {
		c.input = string(input)
	}
	if t.calls[id] = c; status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed {
		t.work.Called(c.tool, []byte(c.input))
		delete(t.calls, id)
	}
}

func (t *turn) refuse(c acp.ToolCallUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	title, _ := c.Title.Value()
	raw, _ := c.RawInput.Value()
	var input struct{ Command string } // a title may be only the model's own account of it
	_ = json.Unmarshal(raw, &input)    // each tool has its own shape
	t.work.Refused = append(t.work.Refused, cmp.Or(input.Command, title, t.calls[c.ToolCallId].tool, "a tool"))
}

// end returns what the turn came to, and the size of the context. With metered, the
// program is known to give the cost of a turn that has one.
func (t *turn) end(r acp.PromptResponse, metered bool) (_ harness.Work, context int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.work
	t.report, w.Reply = nil, t.reply.String()
	if u := r.Usage; u != nil {
		// Programs differ on whether the input includes what was cached, and agree on the total.
		cached := *cmp.Or(u.CachedReadTokens, new(int64))
		w.Tokens = tick.Tokens{Input: max(u.TotalTokens-cached-u.OutputTokens, 0), Cached: cached, Output: u.OutputTokens}
	}
	w.Tokens.Input += t.unreported(w.Tokens.Total())
	w.Metered = r.Usage != nil || w.Tokens.Total() > 0

	// A program may end a turn as usual although its model call failed, and even give the
	// error as the reply. Then the turn has used no tokens.
	switch free := r.Usage != nil && r.Usage.TotalTokens == 0 || r.Usage == nil && metered; {
	case w.Tokens.Total() > 0, (w.Replies > 0 || w.Reply != "") && !free:
		w.Replies = max(w.Replies, 1)
	case w.Reply != "":
		w.Replies, w.Error = 0, failure(errors.New(w.Reply))
	default:
		w.Error.Problem = tick.Problem{Reason: tick.Unanswered, Detail: fmt.Sprintf(
			"the turn ended as %q with no reply and no tokens, so look for a limit, or a hook that stops prompts", r.StopReason)}
	}
	return w, t.context
}

// unreported returns what the turn's other responses have cost, for a program whose
// total is only that of the last, or that gives none.
func (t *turn) unreported(total int64) int64 {
	const slack = 1.5 // two responses cost nearly twice the context
	if float64(total) > slack*float64(t.context) {
		return 0
	}
	earlier := t.rounds
	if total > 0 && t.reply.Len() == 0 { // the last was one of them
		earlier--
	}
	return max(earlier, 0) * t.context
}
