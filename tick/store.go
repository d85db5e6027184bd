package tick

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrNotArmed is returned for a folder that holds no heartbeat yet.
var ErrNotArmed = errors.New("the heartbeat is not armed")

// A Store keeps one agent's [State] in a folder. It is safe for any number of
// processes, and for a crash or a power cut at any instant. If an older copy of
// its files is put over them, the newest lease stands; see [State.RolledBack].
//
// After each change it touches its lock file, so one watch on the parent
// folder follows any number of agents.
type Store struct {
	Dir string
	// Membership is the file that holds the machine's [Membership], if the agent is shared.
	Membership string
}

// Load reads the state. It takes no lock.
func (st Store) Load() (State, error) { return st.load(false) }

func (st Store) load(thorough bool) (State, error) {
	s, errs := st.read(thorough)
	if len(errs) > 0 {
		return State{}, errs[0]
	}
	return s, nil
}

// Lease reads the lease alone.
func (st Store) Lease() (Lease, error) {
	var l Lease
	err := ReadFile(st.path(leaseFile), &l)
	return l, err
}

// Update applies change to the state, under the lock, and saves what it changed.
// If change returns an error, nothing is saved. See [ErrLockStuck] for a lock
// that is never released.
func (st Store) Update(ctx context.Context, change func(*State) error) error {
	return st.locked(ctx, func() error {
		s, err := st.load(true)
		if err != nil {
			return err
		}
		return st.apply(s, change, false)
	})
}

// Rebuild is [Store.Update] for a folder that may be new or damaged. It keeps
// what is whole, and sets the generation to the highest ever used. Then, if
// whole is false, change must [State.Arm].
func (st Store) Rebuild(ctx context.Context, agent string, change func(s *State, whole bool) error) error {
	if err := st.makeDir(); err != nil {
		return err
	}
	return st.locked(ctx, func() error {
		s, errs := st.read(true)
		for _, err := range errs {
			if _, damaged := errors.AsType[*DamagedError](err); !damaged && !errors.Is(err, ErrNotArmed) {
				return err
			}
		}
		_, marked, err := st.marks()
		if err != nil {
			return err
		}
		if s.Secret == "" {
			s.Secret = NewSecret()
		}
		whole := len(errs) == 0
		return st.apply(s, func(s *State) error {
			// A crash can leave the mark ahead of a whole lease. That number
			// was never signed, but only an arming may step over it.
			used := max(s.Lease.Generation, s.Tick.Generation, marked)
			kept := s.Lease.Generation
			s.Lease.Agent, s.Lease.Generation = agent, used
			if err := change(s, whole); err != nil {
				return err
			}
			if s.Lease.Generation == used {
				if !whole {
					return ErrNotArmed
				}
				s.Lease.Generation = kept
			}
			return nil
		}, !whole)
	})
}

// apply runs change on s, and writes the files that differ, or all of them.
func (st Store) apply(s State, change func(*State) error, all bool) error {
	generation := s.Lease.Generation
	before, err := s.encode()
	if err != nil {
		return err
	}
	if s.RolledBack != 0 {
		all = true
		s.Restart(Now()) // the ticks since the backup are lost, and were not silence
	}
	if err := change(&s); err != nil {
		return err
	}
	s.RolledBack = 0
	after, err := s.encode()
	if err != nil {
		return err
	}
	if s.Lease.Generation < generation {
		return fmt.Errorf("the generation cannot fall from %d to %d", generation, s.Lease.Generation)
	}
	if s.Lease.Generation > generation {
		if err := st.raiseMark(s.Lease.Generation); err != nil {
			return err
		}
	}

	var drafts []draft
	for i, p := range s.parts() {
		if all || !bytes.Equal(before[i], after[i]) {
			drafts = append(drafts, draft{p.name, after[i]})
		}
	}
	if len(drafts) == 0 {
		return nil
	}
	if err := st.save(drafts); err != nil {
		return err
	}
	if slices.ContainsFunc(drafts, func(d draft) bool { return d.name == leaseFile }) {
		st.fillMark(&s)
	}
	return nil
}
