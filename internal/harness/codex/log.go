package codex

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// scanSize is how much of a log's end is searched. A turn may have run for hours,
// but most searches stop within a few records.
const scanSize = 32 << 20

// A record is one line of a thread's log.
type record struct {
	Time    time.Time `json:"timestamp"`
	Type    string
	Payload struct {
		Type string
		Turn string `json:"turn_id"`

		// Of the first record.
		Dir        string `json:"cwd"`
		ForkedFrom string `json:"forked_from_id"`
		Parent     string `json:"parent_thread_id"`

		// Of a turn's first and last records.
		Attribution struct {
			Trigger string `json:"turn_trigger"`
		} `json:"turn_attribution"`
		Window int64 `json:"model_context_window"`
		Error  *turnError

		// Of a model call.
		Call   tokens `json:"usage"`
		Total  tokens `json:"turn_token_usage"`
		Limits limits `json:"rate_limits"`

		// Of what the model says and is told.
		Role, Name               string
		CallID                   string `json:"call_id"`
		Arguments, Input, Action json.RawMessage
	}
}

// The types of payload that begin and end a turn.
const (
	turnStarted  = "task_started"
	turnComplete = "task_complete"
	turnAborted  = "turn_aborted"
)

// The types of record or payload that come with a call to the model.
const (
	modelItem  = "response_item"
	callUsage  = "token_usage_record"
	limitsSeen = "token_count"
)

type tokens struct {
	Input  int64 `json:"input_tokens"` // includes Cached
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (t tokens) cost() tick.Tokens {
	return tick.Tokens{Input: max(t.Input-t.Cached, 0), Cached: t.Cached, Output: t.Output}
}

func (r record) byHuman() bool { return r.Payload.Attribution.Trigger == "user" }

// records decodes the lines whose type, or whose payload's type, is one of types.
func records(lines iter.Seq2[[]byte, error], types ...string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for r := range jsonl.Decode[record](lines, types...) {
			if (slices.Contains(types, r.Type) || slices.Contains(types, r.Payload.Type)) && !yield(r) {
				return
			}
		}
	}
}

// latest yields the records of the given types, newest first.
func latest(log string, types ...string) iter.Seq[record] {
	return records(jsonl.Tail(log, scanSize), types...)
}

// readThread describes a thread from the first record of its log. A thread has no
// log before its first prompt, unless it is a fork.
func readThread(id, log string) thread {
	for r := range records(jsonl.Head(log, jsonl.MaxLine), "session_meta") {
		return thread{ID: id, Log: log, Dir: r.Payload.Dir, ForkedFrom: r.Payload.ForkedFrom, Parent: r.Payload.Parent}
	}
	return thread{ID: id}
}

// lastTurn returns the last record that began or ended a turn, or the zero value.
func lastTurn(log string) record {
	for r := range latest(log, turnStarted, turnComplete, turnAborted) {
		return r
	}
	return record{}
}

// lastUserPrompt returns when the user last began a turn in a thread, or created it.
func lastUserPrompt(id, log string) time.Time {
	for r := range latest(log, turnStarted) {
		if r.byHuman() {
			return r.Time
		}
	}
	return createdAt(id)
}

// Kinship implements [harness.TranscriptReader]. It follows the chain of forks
// upwards, since the user may fork a fork before sending a prompt in either.
func (Harness) Kinship(ctx context.Context, owner tick.Owner, e harness.Event) tick.Kinship {
	const maxForks = 8
	h, t := homeOf(e.From.Address), readThread(e.From.ID, e.From.Address[keyLog])
	for range maxForks {
		switch {
		case t.ForkedFrom == "", ctx.Err() != nil:
			return tick.Unrelated
		case t.ForkedFrom == owner.ID:
			return tick.Copy
		}
		t = readThread(t.ForkedFrom, h.log(t.ForkedFrom))
	}
	return tick.Unrelated
}

// Speaker implements [harness.TranscriptReader]. The record is written before the
// turn's first hook runs, so there is nothing to wait for.
func (Harness) Speaker(_ context.Context, e harness.Event) harness.Speaker {
	for r := range latest(e.From.Address[keyLog], turnStarted) {
		switch {
		case r.Payload.Turn != e.Turn:
		case r.byHuman():
			return harness.Human
		case r.Payload.Attribution.Trigger != "":
			return harness.Machine
		default:
			return harness.Untold
		}
	}
	return harness.Untold
}

// Usage implements [harness.Meter]. Each model call is logged with the running
// total of its turn, before the turn goes on.
func (Harness) Usage(_ context.Context, e harness.Event) (u harness.Usage, found bool) {
	for r := range latest(e.From.Address[keyLog], callUsage, turnStarted) {
		switch p := r.Payload; {
		case p.Turn != e.Turn:
		case p.Type == turnStarted:
			u.Window = p.Window
			return u, found
		case !found:
			u.Tokens = p.Total.cost()
			u.Context, found = p.Call.Input+p.Call.Output, true
		}
	}
	return u, found
}
