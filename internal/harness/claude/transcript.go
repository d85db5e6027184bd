package claude

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// Kinship implements [harness.TranscriptReader].
func (Harness) Kinship(ctx context.Context, owner tick.Owner, e harness.Event) tick.Kinship {
	if to := lastHandover(owner).to; to != "" && to == e.From.ID {
		return tick.Continuation
	}
	if s, err := statusOf(ctx, owner); err == nil && s.Session == owner.ID && s.ParkedJob != "" && strings.HasPrefix(e.From.ID, s.ParkedJob) {
		return tick.Continuation // a job's id is a prefix of its session's id
	}

	theirs := map[string]bool{}
	for r := range messages(ctx, e.From.Address[keyLog]) {
		if r.ForkedFrom.Session == owner.ID && owner.ID != "" {
			return tick.Copy
		}
		theirs[r.UUID] = true
	}
	// A copy made with --fork-session has no log until its first prompt.
	if len(theirs) == 0 && e.Origin == tick.Forked && forkedFrom(owner, e.From) {
		return tick.Copy
	}
	kinship := tick.Unrelated
	for r := range messages(ctx, owner.Address[keyLog]) {
		// The session that the owner was copied from shares records with it too, and is
		// not its copy.
		if r.ForkedFrom.Session == e.From.ID || r.WrittenBy == e.From.ID {
			return tick.Unrelated
		}
		if theirs[r.UUID] {
			kinship = tick.Copy
		}
	}
	return kinship
}

// messages yields the records with a UUID at both ends of a log. A copy starts
// like the original, unless a compaction has removed that start. In that case a
// new copy still ends like the original.
func messages(ctx context.Context, log string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for _, end := range []iter.Seq2[[]byte, error]{jsonl.Head(log, shortScan), jsonl.Tail(log, 2*shortScan)} {
			for r := range jsonl.Decode[record](end, `"uuid"`) {
				if ctx.Err() != nil || r.UUID != "" && !yield(r) {
					return
				}
			}
		}
	}
}

// Speaker implements [harness.TranscriptReader]. After a short turn, it waits for
// the turn's first record.
func (Harness) Speaker(ctx context.Context, e harness.Event) harness.Speaker {
	log := e.From.Address[keyLog]
	if e.Turn == "" || log == "" {
		return harness.Untold
	}
	ctx, cancel := context.WithTimeout(ctx, logDelay)
	defer cancel()
	for size := int64(longScan); ; size = shortScan {
		for r := range jsonl.Decode[record](jsonl.Tail(log, size), startFilter) {
			if r.began(e.Turn) {
				return r.speaker()
			}
		}
		if !clock.Sleep(ctx, logPollInterval) {
			return harness.Untold
		}
	}
}

func (r record) isStart() bool { return r.Type == "user" && r.PromptSource != "" }

func (r record) began(turn string) bool {
	return r.isStart() && r.Turn == turn && (r.FirstTurn == "" || r.FirstTurn == turn)
}

func (r record) speaker() harness.Speaker {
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
