package agent

import (
	"cmp"
	"context"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// undoRollback returns the state after repairing it, if a backup has been put in
// its place. The store sees through a copy that leaves its mark alone. Against
// one that does not, there is only what this process has seen.
func (a *Agent) undoRollback(ctx context.Context, s tick.State) tick.State {
	last, _ := a.seen.Load(a.Name)
	seen, _ := last.(*tick.State)
	// Load can miss a copy that Update finds, so the first look is a thorough one.
	if seen == nil || s.RolledBack != 0 || s.Predates(seen, a.Now().Instant) {
		saved, err := a.Update(ctx, func(t *Txn) error {
			t.catchUp(seen)
			return nil
		})
		if err != nil && seen != nil {
			return s // it is tried again on the next call
		} else if err == nil {
			s = saved
		}
	}
	a.seen.Store(a.Name, new(s))
	return s
}

func (t *Txn) catchUp(seen *tick.State) {
	from := t.RolledBack
	if seen != nil && t.Predates(seen, t.Now) {
		from = cmp.Or(from, t.Lease.Generation)
		t.CatchUp(*seen)
	}
	if from != 0 {
		t.Note(journal.Entry{Event: journal.Warning, Reason: tick.Restored, Session: t.Lease.Owner.ID, Detail: fmt.Sprintf(
			"the state was replaced by an older copy, of generation %d; the newer generation, owner and numbers were kept", from)})
	}
}
