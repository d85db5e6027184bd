package scenario

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
)

// watched pokes the daemons when the state changes, as a file event would.
type watched struct {
	agent.Store
	world *world
}

func (w watched) Update(ctx context.Context, change func(*tick.State) error) error {
	return w.Store.Update(ctx, func(s *tick.State) error {
		before := clone(*s)
		err := change(s)
		if s.Tick != before.Tick || s.Turns != before.Turns || s.Deliveries != before.Deliveries || !reflect.DeepEqual(&s.Ledger, &before.Ledger) || !reflect.DeepEqual(&s.Lease, &before.Lease) ||
			!reflect.DeepEqual(&s.Inbox, &before.Inbox) {
			w.world.pokeAll()
		}
		return err
	})
}

func (w watched) Rebuild(ctx context.Context, name string, change func(*tick.State, bool) error) error {
	w.world.pokeAll()
	return w.Store.Rebuild(ctx, name, change)
}

// memory is a store with no files, which makes a simulated year take a second.
type memory struct {
	state tick.State
	// dies has the next writer of a result die before it saves the state.
	dies bool
}

func (m *memory) Load() (tick.State, error)  { return m.state, nil }
func (m *memory) Lease() (tick.Lease, error) { return m.state.Lease, nil }
func (*memory) Touch()                       {}

func (m *memory) Update(_ context.Context, change func(*tick.State) error) error {
	s := clone(m.state)
	err := change(&s)
	if m.dies && len(s.Inbox.Runs) < len(m.state.Inbox.Runs) {
		m.dies = false
	} else if err == nil {
		m.state = s
	}
	return err
}

func (m *memory) Rebuild(ctx context.Context, _ string, change func(*tick.State, bool) error) error {
	return m.Update(ctx, func(s *tick.State) error { return change(s, true) })
}

func clone(s tick.State) tick.State {
	s.Lease.Owner.Address = maps.Clone(s.Lease.Owner.Address)
	s.Requests = slices.Clone(s.Requests)
	s.Lease.Former = slices.Clone(s.Lease.Former)
	s.Ledger.Flying = slices.Clone(s.Ledger.Flying)
	s.Ledger.Strays = slices.Clone(s.Ledger.Strays)
	s.Ledger.Copies = slices.Clone(s.Ledger.Copies)
	s.Ledger.Timer.Recent = slices.Clone(s.Ledger.Timer.Recent)
	return s
}
