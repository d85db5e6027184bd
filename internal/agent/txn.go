package agent

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// Log adds entries to the journal. No decision rests on it, so a failure stops nothing.
func (a *Agent) Log(entries ...journal.Entry) {
	if len(entries) == 0 {
		return
	}
	now := a.Now().Wall
	for i := range entries {
		if entries[i].Agent = a.Name; entries[i].Time.IsZero() {
			entries[i].Time = now
		}
		if a.Echo != nil {
			a.Echo(entries[i])
		}
	}
	_ = a.Journal.Append(entries...)
}

// A Txn is the agent's state under its lock. What it notes goes into the
// journal once the state is saved.
type Txn struct {
	*tick.State
	Agent *Agent
	Now   tick.Instant

	notes []journal.Entry
}

// Note records an event, under the current generation unless it names another.
func (t *Txn) Note(e journal.Entry) {
	if e.Generation == 0 {
		e.Generation, e.Prompt = t.Lease.Generation, t.Lease.Prompt
	}
	e.Time = t.Now.Wall // before anything that the change sets off
	t.notes = append(t.notes, e)
}

// Abandon is [tick.State.AbandonDelivery], with a warning in the journal.
func (t *Txn) Abandon() {
	d := t.Deliveries.Current
	t.AbandonDelivery(t.Agent.Policy(), t.Now)
	t.Note(journal.Entry{Event: journal.Warning, N: d.N, Reason: tick.SendFailed, Detail: d.String() + " was cut short by the end of its sender"})
}

// Update changes the state under the lock, and returns it as saved.
func (a *Agent) Update(ctx context.Context, change func(*Txn) error) (tick.State, error) {
	return transact(a, func(begin func(*tick.State) *Txn) error {
		return a.Store.Update(ctx, func(s *tick.State) error { return change(begin(s)) })
	})
}

// rebuild is Update for a state that may be missing or damaged.
func rebuild(ctx context.Context, a *Agent, change func(t *Txn, whole bool) error) (tick.State, error) {
	return transact(a, func(begin func(*tick.State) *Txn) error {
		return a.Store.Rebuild(ctx, a.Name, func(s *tick.State, whole bool) error { return change(begin(s), whole) })
	})
}

func transact(a *Agent, run func(begin func(*tick.State) *Txn) error) (tick.State, error) {
	var txn *Txn
	err := run(func(s *tick.State) *Txn {
		txn = &Txn{State: s, Agent: a, Now: a.Now().Instant}
		return txn
	})
	if err != nil {
		return tick.State{}, withHint(err, a.Name)
	}
	a.Log(txn.notes...)
	return *txn.State, nil
}
