package agent

import (
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// Receive is [tick.State.Admit] with the ruling in the journal. It also returns
// what to tell the agent.
func (t *Txn) Receive(stamp tick.Stamp, from tick.Owner, at tick.Instant) (tick.Ruling, string) {
	owned := t.Lease.Owned()
	ruling := t.Admit(stamp, from, at)
	note := journal.Entry{
		Event: journal.Stray, Generation: stamp.Generation, Prompt: stamp.Prompt, N: stamp.N,
		Session: from.ID, Reason: ruling.Reason,
	}
	if stamp.Kind == tick.Job {
		note.Prompt, note.Job = "", stamp.Prompt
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
		if ruling.Reason == tick.NoLease {
			note.Detail, say = "this machine does not hold the agent", writer.NotHeld()
		}
		if stamp.Kind == tick.Job {
			note.Event, note.Detail, say = journal.Warning, "it arrived again, or too late, and the agent was told to leave it", writer.RunOver(stamp)
		}
	case tick.StaleBranch:
		note.Detail, say = "in a stale branch, which was told to stop", writer.StaleBranch(stamp, max(t.Lease.Generation, t.Sharing.Grant.Record.Generation))
	case tick.Outdated, tick.Rejected:
		note.Detail, say = "in the owner", writer.NotCounted(ruling.Reason)
		if t.Agent.OwnTimer() && stamp.N == 0 {
			say += "\n\n" + t.Agent.TimerSteps(t.State)
		}
	}
	t.Note(note)
	return ruling, say
}
