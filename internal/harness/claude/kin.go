package claude

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// Kinship implements [harness.Host]. A copy made with --fork-session has no log
// until its first prompt, and is unrelated until then.
func (Harness) Kinship(ctx context.Context, owner tick.Owner, e harness.Event) tick.Kinship {
	if to := lastHandover(owner).to; to != "" && to == e.From.ID {
		return tick.Continuation
	}
	if s, err := statusOf(ctx, owner); err == nil && s.Session == owner.ID && s.ParkedJob != "" && strings.HasPrefix(e.From.ID, s.ParkedJob) {
		return tick.Continuation // a job's id is the start of its session's
	}

	theirs := map[string]bool{}
	for r := range messages(ctx, e.From.Address[keyLog]) {
		if r.ForkedFrom.Session == owner.ID && owner.ID != "" {
			return tick.Copy
		}
		theirs[r.UUID] = true
	}
	kinship := tick.Unrelated
	for r := range messages(ctx, owner.Address[keyLog]) {
		// The session that the owner was copied from shares rows with it too.
		if r.ForkedFrom.Session == e.From.ID || r.WrittenBy == e.From.ID {
			return tick.Unrelated
		}
		if theirs[r.UUID] {
			kinship = tick.Copy
		}
	}
	return kinship
}

// messages yields the rows with an identity at both ends of a log. A copy
// starts with the start of the original, unless that was folded away; and then
// it ends, at first, with the original's end.
func messages(ctx context.Context, log string) iter.Seq[row] {
	return func(yield func(row) bool) {
		for _, end := range []iter.Seq2[[]byte, error]{jsonl.Head(log, nearWindow), jsonl.Tail(log, 2*nearWindow)} {
			for r := range rows(end, `"uuid"`) {
				if ctx.Err() != nil || r.UUID != "" && !yield(r) {
					return
				}
			}
		}
	}
}

// Speaker implements [harness.Host]. The log is written a little behind the
// hooks, so after a short turn it waits for the row.
func (Harness) Speaker(ctx context.Context, e harness.Event) harness.Speaker {
	const patience, gap = 1500 * time.Millisecond, 50 * time.Millisecond
	log := e.From.Address[keyLog]
	if e.Turn == "" || log == "" {
		return harness.Untold
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for window := int64(farWindow); ; window = nearWindow {
		for r := range rows(jsonl.Tail(log, window), `"promptSource"`) {
			if r.began(e.Turn) {
				return r.speaker()
			}
		}
		if !clock.Sleep(ctx, gap) {
			return harness.Untold
		}
	}
}

func (r row) began(turn string) bool {
	return r.Type == "user" && r.PromptSource != "" && r.Turn == turn && (r.FirstTurn == "" || r.FirstTurn == turn)
}

func (r row) speaker() harness.Speaker {
	switch cmp.Or(r.TurnOrigin, r.Origin.Kind) {
	case "":
		return harness.Untold
	case "human":
		return harness.Human
	case "scheduled":
		return harness.Scheduled
	}
	return harness.Machine
}
