package tick

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func armed(t *testing.T) Store {
	t.Helper()
	store := Store{Dir: filepath.Join(t.TempDir(), "brian")}
	for range 3 {
		rearm(t, store)
	}
	must(t, store.Update(t.Context(), func(s *State) error {
		s.Admit(s.Issue(Beat, Now()), Owner{Session: Session{ID: "a"}}, Now())
		return nil
	}))
	rearm(t, store) // the tick is now of generation 3, and the lease of 4
	return store
}

func rearm(t *testing.T, store Store) {
	t.Helper()
	must(t, store.Rebuild(t.Context(), "brian", func(s *State, _ bool) error {
		s.Arm("amber-owl", Now())
		return nil
	}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestArmingRepairsDamageAndReusesNoGeneration(t *testing.T) {
	all := []string{keyFile, leaseFile, tickFile, ledgerFile}
	for _, files := range [][]string{all[:1], all[1:2], all[2:3], all[3:], all} {
		for _, damage := range []string{"", "\x00\x00", `{"format":1,"generat`, `{}`, `[1]`, `{"format":1,"secret":1,"generation":"x","sent":2}`} {
			store := armed(t)
			for _, file := range files {
				must(t, os.WriteFile(store.path(file), []byte(damage), 0o600))
			}
			if _, err := store.Load(); !errors.As(err, new(*DamagedError)) {
				t.Fatalf("%s as %q: Load gave %v, want damage", files, damage, err)
			}
			rearm(t, store)
			if s, err := store.Load(); err != nil || s.Lease.Generation != 5 {
				t.Errorf("%s as %q: repaired to generation %d, %v; want 5", files, damage, s.Lease.Generation, err)
			}
		}
	}
}

func TestAMissingOrOlderLeaseIsDamage(t *testing.T) {
	store := armed(t)
	lease, err := os.ReadFile(store.path(leaseFile))
	must(t, err)
	must(t, os.Truncate(store.markPath(4), 0)) // or it would stand in
	must(t, os.WriteFile(store.path(leaseFile), []byte(strings.Replace(string(lease), `"generation":4`, `"generation":2`, 1)), 0o600))
	if _, err := store.Load(); !errors.As(err, new(*DamagedError)) {
		t.Errorf("a lease older than the tick gave %v", err)
	}
	must(t, os.Remove(store.path(leaseFile)))
	if _, err := store.Load(); !errors.As(err, new(*DamagedError)) {
		t.Errorf("a tick with no lease gave %v", err)
	}
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	const future = `{"format":2,"generation":{"now":"an object"}}`
	for _, file := range []string{keyFile, leaseFile, tickFile, ledgerFile, waitingFile, deliveryFile} {
		store := armed(t)
		must(t, os.WriteFile(store.path(file), []byte(future), 0o600))
		err := store.Rebuild(t.Context(), "brian", func(s *State, _ bool) error {
			s.Arm("amber-owl", Now())
			return nil
		})
		left, _ := os.ReadFile(store.path(file))
		if !errors.As(err, new(*FormatError)) || !strings.Contains(err.Error(), file) || string(left) != future {
			t.Errorf("%s: arming gave %v, and left %s", file, err, left)
		}
	}
}

func TestStampsOfADeletedFolderFail(t *testing.T) {
	store := Store{Dir: filepath.Join(t.TempDir(), "brian")}
	rearm(t, store)
	old, err := store.Load()
	must(t, err)
	must(t, os.RemoveAll(store.Dir))
	rearm(t, store)
	s, err := store.Load()
	must(t, err)
	if r := s.Rule(old.TimerStamp(), Session{}); s.Lease.Generation != 1 || r.Reason != BadKey {
		t.Errorf("generation %d rules %+v on the old stamp", s.Lease.Generation, r)
	}
}

func TestAFailedChangeSavesNothing(t *testing.T) {
	store := armed(t)
	for name, refusal := range map[string]error{"an error": errors.New("no"), "a lower generation": nil} {
		change := func(s *State) error {
			s.Lease.Generation--
			if refusal != nil {
				s.Lease.Generation += 2
			}
			return refusal
		}
		err := store.Update(t.Context(), change)
		if lease, _ := store.Lease(); err == nil || lease.Generation != 4 {
			t.Errorf("%s: got %v and generation %d", name, err, lease.Generation)
		}
	}
}

func TestDeletingTheTickLetsNoOldBeatCount(t *testing.T) {
	store := armed(t)
	var beat Stamp
	owner := Owner{Session: Session{ID: "a"}}
	must(t, store.Update(t.Context(), func(s *State) error {
		beat = s.Issue(Beat, Now())
		s.Admit(beat, owner, Now())
		return nil
	}))
	must(t, os.Remove(store.path(tickFile)))
	s, err := store.Load()
	must(t, err)
	if r := s.Rule(beat, owner.Session); r.Reason != Replay {
		t.Errorf("the beat is ruled %+v", r)
	}
}

func TestATornDeliveryRecordIsNoDamage(t *testing.T) {
	store := armed(t)
	must(t, store.Update(t.Context(), func(s *State) error {
		s.GateOpened("mail", Now())
		s.BeginDelivery(s.Issue(Beat, Now()), Session{PID: 1}, time.Hour, Now())
		return nil
	}))
	for _, want := range []bool{true, false} {
		s, err := store.Load()
		if _, underWay := s.Delivering(Now()); err != nil || underWay != want || len(s.Waiting()) != 1 {
			t.Errorf("under way: %v, want %v; waiting: %v; error: %v", underWay, want, s.Waiting(), err)
		}
		must(t, os.Truncate(store.path(deliveryFile), 0))
	}
}
