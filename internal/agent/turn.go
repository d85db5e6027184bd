package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// ReadTurn returns what the log shows of the watched turn, if there is one.
func (a *Agent) ReadTurn(ctx context.Context, s *tick.State) tick.Progress {
	reader, ok := a.Harness.(harness.TurnReader)
	if !ok || !s.Watching() {
		return s.Turns.Watch.Progress
	}
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	return reader.ReadTurn(ctx, a.Site(), s.Lease.Owner, s.Turns.Watch)
}

// WatchTurn is [tick.State.WatchTurn], if the harness has a log to follow it in.
func (t *Txn) WatchTurn(stamp tick.Stamp, e harness.Event) {
	if reader, ok := t.Agent.Harness.(harness.TurnReader); ok {
		t.State.WatchTurn(stamp, e.Turn, reader.TurnCursor(t.Agent.Site(), e), t.Now)
	}
}

// EndTask is [tick.State.EndTask], if the harness has a log to follow the turn in.
func (t *Txn) EndTask(task string, e harness.Event) {
	if reader, ok := t.Agent.Harness.(harness.TurnReader); ok {
		t.State.EndTask(task, e.Turn, reader.TurnCursor(t.Agent.Site(), e), t.Now)
	}
}

// EndTurn is [tick.State.EndTurn], with a beat's outcome in the journal.
func (t *Txn) EndTurn(end tick.Ending) {
	if !t.State.EndTurn(end, t.Agent.Policy(), t.Now) {
		return
	}
	if t.Watching() && end.Cost != nil {
		end.Cost = new(t.Turns.Watch.Charged) // the harness may have split the turn, and told only of its last part
	}
	t.NoteEnding(&end)
}

// EndReported is [tick.State.EndReported], with a beat's outcome in the journal.
func (t *Txn) EndReported(stamp tick.Stamp, end tick.Ending) {
	if t.State.EndReported(stamp, end, t.Agent.Policy(), t.Now) {
		t.NoteEnding(&end)
	}
}

// NoteEnding puts the outcome of a beat's turn in the journal, if there is one.
func (t *Txn) NoteEnding(end *tick.Ending) {
	if end == nil || end.Interrupted {
		return
	}
	note := journal.Entry{Event: journal.Answer, N: t.Tick.N, Session: t.Lease.Owner.ID, Tokens: end.Cost}
	if end.Error != nil {
		note.Event, note.Reason, note.Detail = journal.Failed, end.Error.Reason, end.Error.Detail
	}
	t.Note(note)
}

// HowToStop tells the user how to end a turn that is under way.
func (a *Agent) HowToStop() string {
	switch {
	case a.Headless():
		return fmt.Sprintf("`heartbeat interrupt %s` stops the turn", a.Name)
	case a.Settings.Deliver != nil:
		return "to stop the turn, end the program that runs it; deliver is killed at its timeout of " + tick.Span(a.Settings.Timeout)
	}
	return fmt.Sprintf("stop the turn in the conversation; `heartbeat attach %s` may show it", a.Name)
}

// worthSaving reports whether a look has found enough about the watched turn to save.
// Each save has both daemons look again, so mere progress is saved at a steady pace.
func worthSaving(saved tick.Watch, v View, p tick.Policy) bool {
	seen := v.State.Turns.Watch
	return !v.State.Watching() || seen.RanAway != saved.RanAway || seen.Test != saved.Test ||
		seen != saved && v.Now.Since(saved.Active) >= p.Poll()/2
}

// nameHooks adds the likely culprits to the detail of a message that no turn
// followed, where the log did not name one.
func nameHooks(a *Agent, owner tick.Owner, why tick.Problem) tick.Problem {
	lister, ok := a.Harness.(harness.HookLister)
	if !ok || why.Reason != tick.Unanswered || !strings.HasSuffix(why.Detail, tick.NoTurnFollowed) {
		return why
	}
	if hooks := lister.PromptHooks(a.Site(), owner); len(hooks) > 0 {
		why.Detail += ", such as " + strings.Join(hooks, ", or ")
	}
	return why
}

// TestResult returns what the model did with test n, once that is known.
func (a *Agent) TestResult(v View, n uint64) (why tick.Problem, known bool) {
	result := v.State.Turns.Tested
	if _, watched := a.Harness.(harness.TurnReader); !watched && result.N != n { // only a failure is reported
		return tick.Problem{}, true
	}
	return nameHooks(a, v.State.Lease.Owner, result.Problem), result.N >= n
}

// NoTurn explains a message that has arrived, and has had no turn so far.
func (a *Agent) NoTurn(v View) string {
	return nameHooks(a, v.State.Lease.Owner, tick.Problem{Reason: tick.Unanswered, Detail: tick.NoTurnFollowed}).Detail
}
