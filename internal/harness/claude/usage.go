package claude

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// A costRow is a row that begins a turn, or holds one block of a model's reply.
type costRow struct {
	row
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
func (r costRow) tokens() tick.Tokens {
	u := r.Message.Usage
	return tick.Tokens{Input: u.Input + u.Written, Cached: u.Cached, Output: u.Output}
}

// costRows yields the newest first. Each block of a reply has a row that
// repeats the reply's usage so far, so only the last of them is yielded.
func costRows(ctx context.Context, log string) iter.Seq[costRow] {
	return func(yield func(costRow) bool) {
		seen := map[string]bool{}
		for line := range jsonl.Tail(log, farWindow) {
			if ctx.Err() != nil {
				return
			}
			var r costRow
			if !bytes.Contains(line, []byte(`"usage"`)) && !bytes.Contains(line, []byte(`"promptSource"`)) || json.Unmarshal(line, &r) != nil {
				continue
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

// Usage implements [harness.Meter]. The last reply reaches the log a little
// after the hook starts, so it waits for that row.
func (Harness) Usage(ctx context.Context, e harness.Event) (harness.Usage, bool) {
	const patience, gap = 1500 * time.Millisecond, 25 * time.Millisecond
	log := e.From.Address[keyLog]
	if e.Turn == "" || log == "" {
		return harness.Usage{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if t, ok := readTurn(ctx, log, e.Turn); ok && (t.ended || e.Kind == harness.Interrupted) {
			t.Tokens = t.Plus(subagentTokens(ctx, log, t.began))
			t.Window = foldPoint(e, t.model)
			return t.Usage, true
		}
		if !clock.Sleep(ctx, gap) {
			return harness.Usage{}, false
		}
	}
}

// A turn is what the log holds of one so far.
type turn struct {
	harness.Usage
	began   time.Time
	model   string
	replies int
	ended   bool
}

// readTurn reports false if the log does not hold the turn's start.
func readTurn(ctx context.Context, log, id string) (t turn, ok bool) {
	for r := range costRows(ctx, log) {
		switch {
		case r.began(id):
			t.began = r.Time
			return t, true
		case r.Type == "user":
			t = turn{} // what came after this row was a later turn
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
	folder := filepath.Join(strings.TrimSuffix(log, ".jsonl"), "subagents")
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err != nil || filepath.Ext(path) != ".jsonl" || info.ModTime().Before(since) {
			return nil // most conversations have no such folder
		}
		for r := range costRows(ctx, path) {
			if r.Time.Before(since) {
				break
			}
			sum = sum.Plus(r.tokens())
		}
		return nil
	})
	return sum
}
