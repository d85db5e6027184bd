package claude

import (
	"context"
	"iter"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// A usageRecord begins a turn, or holds one block of a model's reply.
type usageRecord struct {
	record
	Error   bool `json:"isApiErrorMessage"`
	Message struct {
		ID    string `json:"id"`
		Model string `json:"model"`
		Stop  string `json:"stop_reason"`
		Usage struct {
			Input   int64 `json:"input_tokens"`
			Written int64 `json:"cache_creation_input_tokens"`
			Cached  int64 `json:"cache_read_input_tokens"`
			Output  int64 `json:"output_tokens"`
		} `json:"usage"`
	} `json:"message"`
}

// tokens counts what was written to the cache as input, since it is paid in full.
func (r usageRecord) tokens() tick.Tokens {
	u := r.Message.Usage
	return tick.Tokens{Input: u.Input + u.Written, Cached: u.Cached, Output: u.Output}
}

// usageRecords yields the newest record first. Each block of a reply has a record
// that repeats the reply's usage so far, so only the last of them is yielded.
func usageRecords(ctx context.Context, log string) iter.Seq[usageRecord] {
	return func(yield func(usageRecord) bool) {
		seen := map[string]bool{}
		for r := range jsonl.Decode[usageRecord](jsonl.Tail(log, longScan), `"usage"`, `"promptSource"`) {
			if ctx.Err() != nil {
				return
			}
			reply := r.Type == "assistant" && !seen[r.Message.ID]
			if reply {
				seen[r.Message.ID] = true
			}
			if (reply || r.Type == "user" && r.PromptSource != "") && !yield(r) {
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

// readTurn reports false if the log does not hold the turn's start.
func readTurn(ctx context.Context, log, id string) (t turn, ok bool) {
	for r := range usageRecords(ctx, log) {
		switch {
		case r.began(id):
			t.began = r.Time
			return t, true
		case r.Type == "user":
			t = turn{} // the records counted so far belong to a later turn
			continue
		case t.replies == 0:
			t.ended = r.Error || r.Message.Stop != "" && r.Message.Stop != "tool_use"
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
	for _, path := range subagentFiles(log) {
		if filepath.Ext(path) != ".jsonl" || files.ModTime(path).Before(since) {
			continue
		}
		for r := range usageRecords(ctx, path) {
			if r.Time.Before(since) {
				break
			}
			sum = sum.Plus(r.tokens())
		}
	}
	return sum
}
