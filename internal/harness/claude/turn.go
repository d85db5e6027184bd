package claude

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// readLimit is how much one call reads, over all the logs of a turn.
	readLimit = 8 << 20
	// maxSubagents bounds the cursor. The cost of any more is added when the turn ends.
	maxSubagents = 256
)

// How the records begin that Claude Code writes in the user's name.
const (
	interruption = "[Request interrupted by user"
	// An empty reply has no record of its own. This request for another is its only trace.
	emptyReply = "[Your previous response had no visible output"
)

// A cursor is what one reading of a turn leaves for the next.
type cursor struct {
	Main      place            `json:"main"`
	Subagents map[string]place `json:"subagents,omitempty"` // by path, without the folder that all share
	Phase     phase            `json:"phase,omitempty"`
	Pending   []string         `json:"pending,omitempty"` // the subagents that have yet to report
}

// A place is how far one log has been read.
type place struct {
	jsonl.Position
	// Reply is the last reply, which may go on in the next reading, and Counted its usage so far.
	Reply   string      `json:"reply,omitempty"`
	Counted tick.Tokens `json:"counted,omitzero"`
	// Run is kept for each log, so that work elsewhere does not hide a loop.
	Run tick.Repetition `json:"run,omitzero"`
}

// A phase says where the log stands in relation to our message. Messages that have
// queued up begin one turn together, each with a record and an id of its own.
type phase string

const (
	awaited  phase = ""         // it has no record yet, and gets none if it joins a running turn
	preceded phase = "preceded" // the same, and another message has one
	begun    phase = "begun"    // it has its record, and others may still join it
	underWay phase = "under-way"
)

// TurnCursor implements [harness.TurnReader].
func (Harness) TurnCursor(_ harness.Site, e harness.Event) string {
	end, _ := jsonl.End(e.From.Address[keyLog]) // a log that does not exist yet is read from its start
	return cursor{Main: place{Position: end}}.String()
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // none of its types can fail
	return string(text)
}

// ReadTurn implements [harness.TurnReader].
func (Harness) ReadTurn(ctx context.Context, site harness.Site, owner tick.Owner, w tick.Watch) tick.Progress {
	t := turnReader{Progress: w.Progress, site: site, owner: owner, id: w.ID, kind: w.Kind, since: w.Began.Wall.Truncate(time.Millisecond), left: readLimit}
	log := owner.Address[keyLog]
	if json.Unmarshal([]byte(t.Cursor), &t.at) != nil || t.Over || t.Refusal != "" {
		return w.Progress
	}
	err := t.read(ctx, log, &t.at.Main, t.take)
	t.Blind = err != nil && (t.at.Main.Offset > 0 || !errors.Is(err, fs.ErrNotExist)) // the log is made with the first turn
	for _, path := range subagentLogs(log, t.since) {
		name := strings.TrimPrefix(path, subagentDir(log))
		at, known := t.at.Subagents[name]
		if t.Replies == 0 || !known && len(t.at.Subagents) >= maxSubagents {
			continue
		}
		_ = t.read(ctx, path, &at, func(r turnRecord, _ []byte) bool { // only its cost would be missed
			if r.isReply() && !r.Time.Before(t.since) && (!t.Over || r.Time.Before(t.last)) {
				t.count(r, &at)
			}
			return true
		})
		if t.at.Subagents == nil {
			t.at.Subagents = map[string]place{}
		}
		t.at.Subagents[name] = at
	}
	t.Cursor, t.Pending = t.at.String(), len(t.at.Pending) > 0
	return t.Progress
}

// A turnReader adds records to the progress of one turn.
type turnReader struct {
	tick.Progress
	site  harness.Site
	owner tick.Owner
	id    string
	kind  tick.Kind
	since time.Time // when our message arrived
	last  time.Time // of the last record taken, which begins a later turn if Over is set
	at    cursor
	left  int64 // of readLimit
}

// read passes the new records of one log to take, until that returns false.
func (t *turnReader) read(ctx context.Context, log string, at *place, take func(turnRecord, []byte) bool) error {
	matters := jsonl.Filter(replyFilter, startFilter, refusalFilter, `"turn_duration"`, interruption, emptyReply, subagentFilter, commandFilter, reportFilter)
	next, err := jsonl.From(log, at.Position, t.left, func(line []byte) bool {
		var r turnRecord
		return ctx.Err() == nil && (!matters(line) || json.Unmarshal(line, &r) != nil || take(r, line))
	})
	t.left -= max(next.Offset-at.Offset, 0)
	at.Position = next
	return err
}

// take adds one record of the conversation's own log, and reports whether the turn may go on.
func (t *turnReader) take(r turnRecord, line []byte) bool {
	t.last = r.Time
	if t.collect(r) {
		return true // Claude Code begins a new turn for it, which is the rest of ours
	}
	switch phase := &t.at.Phase; {
	case t.kind == tick.FollowUp && t.isAnothers(r):
		t.Over = true
	case r.began(t.id):
		*phase = begun
	case r.isStart() && *phase == awaited:
		*phase = preceded
	case r.isStart():
		t.Over = *phase == underWay
	case r.Time.Before(t.since) && (*phase == awaited || *phase == preceded):
		// The log lags behind the hook, so the end of the turn before comes after the cursor.
	case r.Subtype == "informational":
		var no refusalRecord
		if json.Unmarshal(line, &no) == nil && no.mayBeOurs() && *phase != underWay && (*phase != begun || no.Submission.Kept) {
			t.Refusal = no.explain(t.site, t.owner)
		}
	case *phase == preceded:
		t.Over = r.Type == "assistant" // the model has the other message without ours
	case r.Subtype == "turn_duration":
		*phase = underWay
	case r.Failed:
		*phase, t.Error = underWay, r.failure()
	case r.isReply():
		if *phase, t.Error = underWay, (tick.TurnError{}); t.count(r, &t.at.Main) {
			t.Replies++
		}
	case r.Type == "user" && strings.HasPrefix(r.text(), emptyReply):
		*phase, t.Replies = underWay, max(t.Replies, 1)
	case r.Type == "user" && strings.HasPrefix(r.text(), interruption):
		*phase, t.Interrupted = underWay, true
	case r.Type == "user":
		t.noteLaunch(line)
	}
	return !t.Over && t.Refusal == ""
}

// count adds the cost and the tool calls of a record, and reports whether it begins a reply.
func (t *turnReader) count(r turnRecord, at *place) (first bool) {
	if first = r.Message.ID != at.Reply; first {
		at.Reply, at.Counted = r.Message.ID, tick.Tokens{}
	}
	now, before := r.tokens(), at.Counted
	t.Tokens = t.Tokens.Plus(tick.Tokens{Input: now.Input - before.Input, Cached: now.Cached - before.Cached, Output: now.Output - before.Output})
	at.Counted = now

	for _, call := range slices.DeleteFunc(r.Message.Content, func(b block) bool { return b.Type != "tool_use" }) {
		t.Run = at.Run
		t.Called(call.Tool, call.Input)
		at.Run = t.Run
	}
	return first
}
