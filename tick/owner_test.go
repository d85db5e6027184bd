package tick

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// branches is a family of conversations around one real state folder.
type branches struct {
	store   Store
	now     Instant
	all     []Session
	ended   map[int]bool
	stamps  []Stamp // every one that was ever sent
	counted map[Stamp]bool
	highest Generation
}

func TestOwnershipHoldsThroughAnyHistory(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	root := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		b := &branches{
			store: Store{Dir: filepath.Join(dir, "brian")},
			now:   Instant{Wall: time.Unix(1e9, 0).UTC(), Boot: "b"},
			ended: map[int]bool{}, counted: map[Stamp]bool{},
		}
		b.spawn("s0", 0)
		b.arm(rt)
		rt.Repeat(map[string]func(*rapid.T){
			"": b.check, "arm": b.arm, "send": b.send, "arrive": b.arrive, "arrive at once": b.deliver,
			"move or fork": b.start, "speak": b.speak, "exit": b.exit, "crash": b.crash,
		})
	})
}

func (b *branches) spawn(id string, pid int) Owner {
	if pid == 0 {
		pid = len(b.all) + 1
	}
	b.all = append(b.all, Session{ID: id, PID: pid, Started: "t"})
	return Owner{Session: b.all[len(b.all)-1]}
}

func (b *branches) pick(t *rapid.T) Owner {
	return Owner{Session: rapid.SampledFrom(b.all).Draw(t, "session")}
}

// update also checks that only a counted beat moves the tick, and that the
// generation rises whenever the lease passes between two branches.
func (b *branches) update(t *rapid.T, change func(*State) (Change, bool)) {
	b.now = b.now.Add(time.Minute)
	err := b.store.Update(t.Context(), func(s *State) error {
		before := *s
		what, ticked := change(s)
		if (s.Tick != before.Tick) != ticked {
			t.Fatalf("the tick went from %+v to %+v", before.Tick, s.Tick)
		}
		rose := s.Lease.Generation > before.Lease.Generation
		if rose != (what == HandedOver || what == Returned) {
			t.Fatalf("change %d took the generation from %d to %d", what, before.Lease.Generation, s.Lease.Generation)
		}
		if before.Lease.Owned() && what == Unchanged && s.Lease.Owner.Session != before.Lease.Owner.Session {
			t.Fatalf("the owner went from %v to %v unannounced", before.Lease.Owner, s.Lease.Owner)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (b *branches) arm(t *rapid.T) {
	to, transfer := b.pick(t), rapid.Bool().Draw(t, "transfer")
	err := b.store.Rebuild(t.Context(), "brian", func(s *State, _ bool) error {
		if s.Lease.Prompt = "amber-owl"; transfer {
			s.Transfer(to, b.now)
		} else {
			s.Arm(s.Lease.Prompt, b.now)
		}
		if s.Lease.Generation <= b.highest {
			t.Fatalf("generation %d is used again", s.Lease.Generation)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (b *branches) send(t *rapid.T) {
	b.update(t, func(s *State) (Change, bool) {
		b.stamps = append(b.stamps, s.TimerStamp(), s.Issue(rapid.SampledFrom([]Kind{Beat, Beat, Wake}).Draw(t, "kind"), b.now))
		return Unchanged, false
	})
}

func (b *branches) arrive(t *rapid.T) {
	if len(b.stamps) == 0 {
		t.Skip("nothing was sent")
	}
	b.admit(t, rapid.SampledFrom(b.stamps).Draw(t, "stamp"))
}

func (b *branches) deliver(t *rapid.T) {
	b.send(t)
	b.admit(t, b.stamps[len(b.stamps)-1])
}

func (b *branches) admit(t *rapid.T, stamp Stamp) {
	from := b.pick(t)
	b.update(t, func(s *State) (Change, bool) {
		lease := s.Lease
		ticked := s.Admit(stamp, from, b.now).Outcome == Ticked
		stray := stamp.Kind != Beat || stamp.Generation != lease.Generation ||
			lease.Owned() && lease.Owner.Session != from.Session || stamp.N != 0 && b.counted[stamp]
		if ticked && stray {
			t.Fatalf("%v counted in %v under %+v", stamp, from, lease)
		}
		b.counted[stamp] = b.counted[stamp] || ticked
		return Unchanged, ticked
	})
}

func (b *branches) start(t *rapid.T) {
	parent, id := b.pick(t), fmt.Sprint("s", len(b.all))
	var m Meeting
	switch rapid.SampledFrom([]string{"clear", "fork", "background", "resume"}).Draw(t, "how") {
	case "clear":
		m = Meeting{From: b.spawn(id, parent.PID), Origin: Cleared}
	case "fork":
		m = Meeting{From: b.spawn(id, 0), Origin: Forked, Kinship: Copy}
	case "background":
		m = Meeting{From: b.spawn(id, 0), Origin: Forked, Kinship: Continuation}
	case "resume":
		m = Meeting{From: b.spawn(parent.ID, 0), Origin: Resumed}
	}
	b.meet(t, m)
}

func (b *branches) speak(t *rapid.T) {
	b.meet(t, Meeting{From: b.pick(t), Kinship: Copy, HumanSpoke: true})
}

func (b *branches) meet(t *rapid.T, m Meeting) {
	b.update(t, func(s *State) (Change, bool) {
		m.OwnerEnded = b.ended[s.Lease.Owner.PID]
		stale := slices.ContainsFunc(s.Lease.Former, func(f Former) bool { return f.Session == m.From.Session })
		change := s.Meet(m, b.now)
		if stale && change != Unchanged {
			t.Fatalf("the stale branch %v won by talking", m.From)
		}
		return change, false
	})
}

func (b *branches) exit(t *rapid.T) {
	gone := b.pick(t)
	b.ended[gone.PID] = true
	b.update(t, func(s *State) (Change, bool) {
		return s.Return(gone.Session, func(o Owner) bool { return !b.ended[o.PID] }, b.now), false
	})
}

// crash loses a file, which is worse than any real crash, and repairs it.
func (b *branches) crash(t *rapid.T) {
	file := rapid.SampledFrom([]string{keyFile, leaseFile, tickFile, ledgerFile}).Draw(t, "file")
	if err := os.WriteFile(b.store.path(file), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.arm(t)
}

func (b *branches) check(t *rapid.T) {
	s, err := b.store.Load()
	if err != nil || s.Lease.Generation < b.highest {
		t.Fatalf("generation %d after %d, %v", s.Lease.Generation, b.highest, err)
	}
	b.highest = s.Lease.Generation
	owners := slices.DeleteFunc(slices.Clone(b.all), func(o Session) bool { return s.Rule(s.TimerStamp(), o).Outcome != Ticked })
	if s.Lease.Owned() && len(owners) != 1 {
		t.Fatalf("a current beat would count in %v", owners)
	}
}

func TestComingBackFromRestRestartsNoCountAndLeavesNoFormerOwner(t *testing.T) {
	var s State
	began := Instant{Wall: time.Unix(1e9, 0).UTC(), Boot: "b"}
	s.Adopt(Owner{Session: Session{ID: "a", PID: 1}}, began)
	next := Owner{Session: Session{ID: "a", PID: 2}}
	change := s.Meet(Meeting{From: next, Origin: Resumed, OwnerEnded: true, OwnerRests: true}, began.Add(2*time.Hour))
	if lease := s.Lease; change != Moved || lease.Owner.Session != next.Session || lease.Restarted != began || lease.Former != nil {
		t.Errorf("change %d leaves %+v", change, lease)
	}
}
