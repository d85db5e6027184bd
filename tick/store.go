package tick

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrNotArmed is returned for a folder that holds no heartbeat yet.
var ErrNotArmed = errors.New("the heartbeat is not armed")

// A Store keeps one agent's [State] in a folder. It is safe for any number of
// processes, and for a crash at any instant.
//
// After each change it touches its lock file, so one watch on the parent
// folder follows any number of agents.
type Store struct {
	Dir string
}

// Load reads the state. It takes no lock.
func (st Store) Load() (State, error) {
	s, errs := st.read()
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
		s, err := st.Load()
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
	if err := os.MkdirAll(st.Dir, 0o700); err != nil {
		return err
	}
	return st.locked(ctx, func() error {
		s, errs := st.read()
		for _, err := range errs {
			if _, damaged := errors.AsType[*DamagedError](err); !damaged && !errors.Is(err, ErrNotArmed) {
				return err
			}
		}
		marked, err := st.marked()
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
	if err := change(&s); err != nil {
		return err
	}
	after, err := s.encode()
	if err != nil {
		return err
	}
	if s.Lease.Generation < generation {
		return fmt.Errorf("the generation cannot fall from %d to %d", generation, s.Lease.Generation)
	}
	if s.Lease.Generation > generation {
		if err := st.mark(s.Lease.Generation); err != nil {
			return err
		}
	}

	changed := false
	for i, p := range s.parts() {
		switch {
		case !all && bytes.Equal(before[i], after[i]):
			continue
		case p.empty:
			err = os.RemoveAll(st.path(p.name))
		default:
			err = overwrite(st.path(p.name), after[i])
		}
		if err != nil {
			break
		}
		changed = true
	}
	if changed {
		st.Touch()
	}
	return err
}

// overwrite is replace for a place that damage may have left a folder in.
func overwrite(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if dir, name := filepath.Split(path); name == deliveryFile || name == turnsFile {
		// A power cut ends every delivery and turn, so no wake or prompt need wait for the disk.
		draft := filepath.Join(dir, "."+name)
		if err := os.WriteFile(draft, data, 0o600); err != nil {
			return err
		}
		return os.Rename(draft, path)
	}
	return replace(path, data)
}
