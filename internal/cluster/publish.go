package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// namesShown is how many of a lost machine's agents the alert names.
const namesShown = 5

func (m *Member) describe() Machine {
	names := slices.Sorted(maps.Keys(m.Agents.Summaries()))
	return Machine{TTL: time.Duration(m.TTL), Sleeps: m.Sleeps, Agents: len(names), Names: strings.Join(names[:min(len(names), namesShown)], ", ")}
}

// publish sends the summaries that have changed.
func (m *Member) publish(ctx context.Context, s Session) error {
	table, wanted := summaries(m.Name), m.Agents.Summaries()
	if m.sent == nil {
		var there snapshot
		if _, err := there.refresh(ctx, m.Store, string(table)); err != nil {
			return err
		}
		m.sent = map[string]Summary{}
		for _, name := range table.names(&there) {
			if e := table.get(&there, name); e.Lease == s.Lease {
				m.sent[name] = e.Value
			}
		}
	}
	var changed []string
	for name, summary := range wanted {
		if summary != m.sent[name] && summary != (Summary{}) {
			changed = append(changed, name)
		}
	}
	for name := range m.sent {
		if _, kept := wanted[name]; !kept {
			changed = append(changed, name)
		}
	}
	for names := range slices.Chunk(changed, maxChanges) {
		var txn Txn
		for _, name := range names {
			if summary, kept := wanted[name]; kept {
				txn.Put, m.sent[name] = append(txn.Put, table.item(name, summary, s.Lease)), summary
			} else {
				txn.Delete = append(txn.Delete, table.key(name))
				delete(m.sent, name)
			}
		}
		if _, err := m.Store.Commit(ctx, txn); err != nil {
			m.sent = nil
			return err
		}
	}
	return nil
}
