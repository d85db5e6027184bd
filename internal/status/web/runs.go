package web

import (
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// These bound the table of an agent's day. `watchdog log --replies` has the rest.
const maxRuns, maxShown = 100, 2000

// A runRow is one row of that table. Its detail, being outside text, is not shown.
type runRow struct {
	Time    time.Time
	Name    string
	Outcome tick.RunOutcome
	Reason  tick.Reason
	Tone    status.Tone
	Tokens  string
	// Fate says what became of the reply.
	Fate, Reply string
}

// readRuns returns the runs of the last day, newest first, with the other replies
// that are worth a row.
func readRuns(results inbox.Results, now time.Time, showReplies bool) (runs []runRow, more bool) {
	for r := range results.Backward() {
		switch {
		case now.Sub(r.Time) > 24*time.Hour:
			return runs, false
		case r.Kind != tick.Job && !r.ForHuman && (r.Quiet || !showReplies):
		case len(runs) == maxRuns:
			return runs, true
		default:
			runs = append(runs, newRun(r, showReplies))
		}
	}
	return runs, false
}

func newRun(r inbox.Record, showReply bool) runRow {
	row := runRow{Time: r.Time, Name: r.Source(), Outcome: r.Outcome, Reason: r.Reason, Tone: status.Neutral}
	if r.IsSetback() {
		row.Tone = status.Bad
	} else if r.Outcome == tick.RunAnswered {
		row.Tone = status.Good
	}
	if r.Tokens != nil {
		row.Tokens = status.Compact(r.Tokens.Total())
	}
	switch {
	case r.Reply == "":
	case r.ForHuman:
		row.Fate = "for your channels"
	case r.Quiet:
		row.Fate = "quiet"
	case r.Repeat:
		row.Fate = "a repeat"
	}
	if showReply && !r.Quiet {
		row.Reply = ansi.Truncate(plain.Lines(r.Reply), maxShown, "…")
	}
	return row
}
