package agent

import (
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// Receive admits a stamped message that arrived at an instant, and returns the
// ruling with what to tell the agent.
func (t *Txn) Receive(stamp tick.Stamp, from tick.Owner, at tick.Instant) (tick.Ruling, string) {
	owned := t.Lease.Owned()
	ruling := t.Admit(stamp, from, at)
	note := journal.Entry{
		Event: journal.Stray, Generation: stamp.Generation, Prompt: stamp.Prompt, N: stamp.N,
		Session: from.ID, Reason: ruling.Reason,
	}
	writer, say := t.Agent.Writer(), ""
	switch ruling.Outcome {
	case tick.Ticked:
		note.Event = journal.Tick
		if !owned && t.Lease.Owned() {
			t.Note(journal.Entry{Event: journal.Handover, Session: from.ID, Reason: "adopted", Detail: "the first owner"})
		}
	case tick.Received:
		note.Event, note.Detail = journal.Receipt, "for the "+string(stamp.Kind)
	case tick.Overtaken:
		note.Event, note.Detail = journal.Overtaken, "a newer "+string(stamp.Kind)+" or generation came first"
	case tick.StaleBranch:
		note.Detail, say = "in a stale branch, which was told to stop", writer.StaleBranch(stamp, t.Lease.Generation)
	case tick.Outdated, tick.Rejected:
		note.Detail, say = "in the owner", writer.NotCounted(ruling.Reason)
		if t.Agent.OwnTimer() && stamp.N == 0 {
			say += "\n\n" + t.Agent.TimerSteps(t.State)
		}
	}
	t.Note(note)
	return ruling, say
}

// EndTurn records how a turn in the owner ended. Failure is nil for a reply,
// and cost is nil if the harness does not say.
func (t *Txn) EndTurn(failure *tick.Problem, cost *tick.Tokens) {
	note := journal.Entry{Event: journal.Answer, N: t.Tick.N, Session: t.Lease.Owner.ID, Tokens: cost}
	switch {
	case failure == nil && t.Ledger.Answer(t.Now):
	case failure != nil && t.Ledger.Fail(*failure):
		note.Event, note.Reason, note.Detail = journal.Failed, failure.Reason, failure.Detail
	default:
		return // it was not a beat's
	}
	t.Spend(cost)
	t.Note(note)
}

// Spend adds the cost of a beat, which is nil if unknown, to the day's.
func (t *Txn) Spend(cost *tick.Tokens) {
	spent := t.Agent.Spent(t.Ledger, t.Now)
	if cost == nil {
		spent.Untold++
	} else {
		spent.Tokens = spent.Plus(*cost)
	}
	t.Ledger.Spent = spent
}
