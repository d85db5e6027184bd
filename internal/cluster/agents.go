package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/heartbeat/heartbeat/tick"
)

// Agents are the agents of this machine.
type Agents interface {
	// Summaries returns them all. One that has yet to be judged has the zero value.
	Summaries() map[string]Summary
	// Shared returns the shared ones, as they were last seen.
	Shared() map[string]Local
	// Look reads one afresh. It returns nil if that is not shared, and false if it cannot tell.
	Look(ctx context.Context, name string) (l *Local, known bool)
	// Apply makes the change of the grant that a step calls for.
	Apply(ctx context.Context, name string, s Situation, step Step) error
}

// serveAgents takes one step for each agent that needs one.
func (m *Member) serveAgents(ctx context.Context, session Session) (err error) {
	locals := m.Agents.Shared()
	ours := func(item Item) bool { return item.Lease == session.Lease }
	names := slices.Concat(slices.Collect(maps.Keys(locals)), slices.Collect(owners.where(&m.seen, ours)), slices.Collect(requests.where(&m.seen, ours)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s := Situation{
			Now: m.Now(), Session: session, TTL: m.TTL, Sleeps: m.Sleeps,
			Record: records.get(&m.seen, name), Owner: owners.get(&m.seen, name), Request: requests.get(&m.seen, name),
		}
		s.Vacant = m.vacancies.since(name, !s.Owner.Exists() && !session.Wary(s.Now), s.Now)
		if l, shared := locals[name]; shared {
			s.Local = &l
		}
		if Decide(s).Action == Rest {
			continue
		}
		var known bool
		if s.Local, known = m.Agents.Look(ctx, name); !known { // its own verdict says why
			continue
		}
		step := Decide(s)
		if txn, needed := m.change(name, s, step); needed {
			done, commitErr := m.commit(ctx, txn)
			if commitErr != nil {
				return errors.Join(err, commitErr)
			}
			if !done {
				continue
			}
		}
		if applyErr := m.Agents.Apply(ctx, name, s, step); applyErr != nil && err == nil {
			err = fmt.Errorf("the grant of %s cannot be saved: %w", name, applyErr)
		}
		m.changed = m.changed || step.Action != Rest
	}
	return err
}

// change returns what a step does to the cluster. It holds only if nothing about the agent has changed since.
func (m *Member) change(name string, s Situation, step Step) (txn Txn, needed bool) {
	me, record := Claim{m.Name, s.Session.Instance}, records.item(name, step.Record, 0)
	txn.If = m.seen.unchanged(records.key(name), owners.key(name), requests.key(name))
	switch step.Action {
	case Rest, Follow, Keep:
		return txn, false
	case Publish, Restore:
		txn.Put = []Item{record}
	case Take, TakeOver:
		txn.Put, txn.Delete = []Item{record, owners.item(name, me, s.Session.Lease)}, []string{requests.key(name)}
	case Release:
		txn.Put, txn.Delete = []Item{record}, []string{owners.key(name)}
	case Ask:
		txn.Put = []Item{requests.item(name, me, s.Session.Lease)}
	case Withdraw:
		txn.Delete = []string{requests.key(name)}
	}
	return txn, true
}

// runsTwice names an agent that another machine owns, and that runs here too because it is not shared here.
func (m *Member) runsTwice(s Session) tick.Problem {
	here := m.Agents.Summaries()
	for _, name := range owners.names(&m.seen) {
		owner, a := owners.get(&m.seen, name), here[name]
		if a.Verdict != "" && a.Verdict != tick.Paused && !a.Shared && a.Reason != tick.BadSettings && owner.Value.Instance != s.Instance {
			return tick.Problem{Reason: NotShared, Detail: fmt.Sprintf(
				"%s runs on %s as a shared agent, and here as one that is not; run `heartbeat add %[1]s --shared` here, or rename one", name, owner.Value.Machine)}
		}
	}
	return tick.Problem{}
}
