package claude

import (
	"context"
	"iter"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// usageRecords yields the prompts in a log, and the last record of each reply, newest first.
func usageRecords(ctx context.Context, log string) iter.Seq[turnRecord] {
	return func(yield func(turnRecord) bool) {
		seen := map[string]bool{}
		for r := range jsonl.Decode[turnRecord](jsonl.Tail(log, longScan), replyFilter, startFilter, `"queued_command"`) {
			if ctx.Err() != nil {
				return
			}
			reply := r.Type == "assistant" && !seen[r.Message.ID]
			if reply {
				seen[r.Message.ID] = true
			}
			if (reply || r.isStart() || r.Attachment.Prompt != nil) && !yield(r) {
				return
			}
		}
	}
}

// Usage implements [harness.Meter]. It waits for the last reply to reach the log.
func (Harness) Usage(ctx context.Context, e harness.Event) (harness.Usage, bool) {
	log := e.From.Address[keyLog]
	if e.Turn == "" || log == "" {
		return harness.Usage{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, logDelay)
	defer cancel()
	for {
		if t, ok := readTurn(ctx, log, e.Turn); ok && (t.ended || e.Kind == harness.Interrupted) {
			t.Tokens = t.Plus(subagentTokens(ctx, log, t.began))
			t.Window = compactionThreshold(e, t.model)
			return t.Usage, true
		}
		if !clock.Sleep(ctx, logPollInterval) {
			return harness.Usage{}, false
		}
	}
}

// A turn sums up the records of one turn that the log holds so far.
type turn struct {
	harness.Usage
	began   time.Time
	model   string
	replies int
	ended   bool
}

// readTurn reports false if the log does not hold the turn's start. Of a turn that
// someone else began, and that a message of ours joined, only the rest is our cost.
func readTurn(ctx context.Context, log, id string) (t turn, ok bool) {
	var rest *turn
	for r := range usageRecords(ctx, log) {
		switch {
		case r.began(id) && rest != nil && !isStamped(r.text()):
			return *rest, true
		case r.began(id):
			t.began = r.Time
			return t, true
		case r.isStart():
			t, rest = turn{}, nil // the records counted so far belong to a later turn
			continue
		case r.Type != "assistant":
			if isStamped(r.text()) {
				t.began = r.Time
				rest = new(t)
			}
			continue
		case t.replies == 0:
			t.ended = r.Failed || r.Message.Stop != "" && r.Message.Stop != "tool_use"
		}
		t.replies++
		t.Tokens = t.Plus(r.tokens())
		if t.Context == 0 {
			t.Context, t.model = r.tokens().Total(), r.Message.Model
		}
	}
	return turn{}, false
}

// subagentTokens adds up what the conversation's subagents have used since a time.
func subagentTokens(ctx context.Context, log string, since time.Time) (sum tick.Tokens) {
	for _, path := range subagentLogs(log, since) {
		for r := range usageRecords(ctx, path) {
			if r.Time.Before(since) {
				break
			}
			sum = sum.Plus(r.tokens())
		}
	}
	return sum
}
