package agent

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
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
	told  []inbox.Record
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
func (t *Txn) Abandon() { t.AbandonFor("the end of its sender") }

// AbandonFor is Abandon with another cause.
func (t *Txn) AbandonFor(cause string) {
	d := t.Deliveries.Current
	t.AbandonDelivery(t.Agent.Policy(), t.Now)
	t.Note(journal.Entry{Event: journal.Warning, N: d.N, Reason: tick.SendFailed, Detail: d.String() + " was cut short by " + cause})
}

// Update changes the state under the lock, and returns it as saved.
func (a *Agent) Update(ctx context.Context, change func(*Txn) error) (tick.State, error) {
	t := &Txn{Agent: a}
	return t.done(a.Store.Update(ctx, func(s *tick.State) error { return t.run(s, change) }))
}

// rebuild is Update for a state that may be missing or damaged.
func rebuild(ctx context.Context, a *Agent, change func(t *Txn, whole bool) error) (tick.State, error) {
	t := &Txn{Agent: a}
	return t.done(a.Store.Rebuild(ctx, a.Name, func(s *tick.State, whole bool) error {
		return t.run(s, func(t *Txn) error {
			if !whole {
				t.recoverMessages()
			}
			return change(t, whole)
		})
	}))
}

func (t *Txn) run(s *tick.State, change func(*Txn) error) error {
	t.State, t.Now = s, t.Agent.Now().Instant
	t.replayResults()
	before := t.Inbox
	if err := change(t); err != nil {
		return err
	}
	return t.fileResults(before)
}

func (t *Txn) done(err error) (tick.State, error) {
	if err != nil {
		return tick.State{}, withHint(err, t.Agent.Name)
	}
	t.Agent.Log(t.notes...)
	return *t.State, nil
}
