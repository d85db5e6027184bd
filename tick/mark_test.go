package tick

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var oldOwner, liveOwner = Owner{Session: Session{ID: "old"}}, Owner{Session: Session{ID: "live"}}

func run(t *testing.T, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", name, err, out)
	}
}

func update(t *testing.T, store Store, change func(*State)) {
	t.Helper()
	must(t, store.Update(t.Context(), func(s *State) error {
		change(s)
		return nil
	}))
}

// handedOver returns a store at generation 3, a backup of it from generation 1,
// and a wake and a beat that are on their way to the new owner.
func handedOver(t *testing.T) (store Store, backup string, inFlight []Stamp) {
	t.Helper()
	store, backup = Store{Dir: filepath.Join(t.TempDir(), "brian")}, filepath.Join(t.TempDir(), "backup")
	rearm(t, store)
	update(t, store, func(s *State) { s.Adopt(oldOwner, Now()) })
	run(t, "cp", "-a", store.Dir, backup)
	rearm(t, store)
	update(t, store, func(s *State) { s.Transfer(liveOwner, Now()) })
	update(t, store, func(s *State) {
		for range 5 {
			s.Admit(s.Issue(Beat, Now()), liveOwner, Now())
			inFlight = []Stamp{s.Issue(Wake, Now()), s.Issue(Beat, Now())}
		}
	})
	return store, backup, inFlight
}

func TestABackupCopiedOverTheStateUndoesNoHandover(t *testing.T) {
	for name, restore := range map[string]string{
		"with its dates":    `cp -a "$0"/. "$1"`,
		"without its dates": `cp -R "$0"/. "$1"`,
		"without its mark":  `cp "$0"/*.json "$1"`,
	} {
		t.Run(name, func(t *testing.T) {
			store, backup, inFlight := handedOver(t)
			run(t, "sh", "-c", restore, backup, store.Dir)
			if s, err := store.Load(); err != nil || s.Lease.Generation != 3 || s.RolledBack != 1 {
				t.Fatalf("a reader finds generation %d, rolled back to %d: %v", s.Lease.Generation, s.RolledBack, err)
			}
			update(t, store, func(s *State) {
				for _, stamp := range append(inFlight, Stamp{Kind: Wake}, Stamp{Kind: Beat}) {
					if stamp.N == 0 {
						stamp = s.Issue(stamp.Kind, Now())
					}
					if r := s.Admit(stamp, liveOwner, Now()); r.Reason != "" {
						t.Errorf("%v in the live conversation is ruled %+v", stamp, r)
					}
				}
			})
			lease, err := store.Lease()
			marks, _, _ := store.marks()
			if err != nil || lease.Generation != 3 || lease.Owner.ID != "live" || len(marks) != 1 {
				t.Errorf("saved generation %d for %q, with the marks %v: %v", lease.Generation, lease.Owner.ID, marks, err)
			}
		})
	}
}

func TestWithAnEmptyMarkABackupGivesTheLeaseToNobody(t *testing.T) {
	store, backup, _ := handedOver(t)
	must(t, os.Truncate(store.markPath(3), 0))
	run(t, "cp", "-a", backup+"/.", store.Dir)
	if s, err := store.Load(); err != nil || s.Lease.Generation != 3 || s.Lease.Owned() {
		t.Errorf("generation %d, owned by %q: %v", s.Lease.Generation, s.Lease.Owner.ID, err)
	}
}

func TestAnArmingThatCrashedIsNoBackup(t *testing.T) {
	store, _, _ := handedOver(t)
	must(t, store.raiseMark(4))
	update(t, store, func(s *State) {
		if s.Lease.Generation != 3 || s.Lease.Owner.ID != "live" || s.RolledBack != 0 {
			t.Errorf("generation %d, owned by %q, rolled back to %d", s.Lease.Generation, s.Lease.Owner.ID, s.RolledBack)
		}
	})
}

func TestAFolderThatWeWroteIsReadWithoutAListing(t *testing.T) {
	if store, _, _ := handedOver(t); store.mayBeCopied(3) {
		t.Error("every reader would list the folder")
	}
}

func TestABeatFromAfterTheBackupTakesTheLeaseBack(t *testing.T) {
	store, backup, inFlight := handedOver(t)
	must(t, os.RemoveAll(store.Dir))
	run(t, "cp", "-a", backup, store.Dir)
	update(t, store, func(s *State) {
		forged := inFlight[1]
		forged.Generation++
		s.Admit(forged, oldOwner, Now())
		if r := s.Admit(inFlight[1], liveOwner, Now()); r.Outcome != Ticked || s.Lease.Generation != 3 || s.Lease.Owner.ID != "live" {
			t.Errorf("ruled %+v, in generation %d of %q", r, s.Lease.Generation, s.Lease.Owner.ID)
		}
	})
}
