package tick

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The mark is a file whose name holds the highest generation ever used. A name
// cannot be half written, so it outlasts damage to every other file. No older
// backup has a file of that name, so it outlasts a copy over the folder too.
const markPrefix = "generation-"

// A mark's content is what such a copy must not undo. It is only a second
// record, so it is not synced, and may be missing or torn.
type mark struct {
	Lease   Lease  `json:"lease"`
	Beats   uint64 `json:"beats"`
	Signals uint64 `json:"signals"`
}

func (st Store) markPath(g Generation) string {
	return st.path(markPrefix + strconv.FormatUint(uint64(g), 10))
}

// marks lists the marks in the folder, and the highest. Only a copy leaves more than one.
func (st Store) marks() (all []Generation, highest Generation, err error) {
	entries, err := os.ReadDir(st.Dir)
	for _, e := range entries {
		if digits, ok := strings.CutPrefix(e.Name(), markPrefix); ok {
			g := Generation(number(digits, ""))
			all, highest = append(all, g), max(highest, g)
		}
	}
	return all, highest, err
}

// raiseMark claims a generation, before anything is signed with it.
func (st Store) raiseMark(g Generation) error {
	_, old, err := st.marks()
	if err != nil || old >= g {
		return err
	}
	st.sweep()
	if old == 0 {
		return os.WriteFile(st.markPath(g), nil, 0o600)
	}
	return os.Rename(st.markPath(old), st.markPath(g))
}

// fillMark copies a lease that has just been saved into its mark, and drops the
// lower marks. It writes in place, which [Store.mayBeCopied] relies on.
func (st Store) fillMark(s *State) {
	all, highest, err := st.marks()
	if err != nil || highest > s.Lease.Generation {
		return
	}
	data, err := encode(mark{s.Lease, s.lastBeat(), s.lastSignal()})
	if err != nil || os.WriteFile(st.markPath(s.Lease.Generation), data, 0o600) != nil {
		return
	}
	for _, g := range all {
		if g < s.Lease.Generation {
			_ = os.Remove(st.markPath(g)) // one that stays is outranked
		}
	}
}

// mayBeCopied spares most readers a listing of the folder. A mark that we wrote
// was last changed when it was last written. One that came out of a backup with
// its date was not.
func (st Store) mayBeCopied(g Generation) bool {
	var info unix.Stat_t
	return unix.Stat(st.markPath(g), &info) != nil || info.Ctim != info.Mtim
}

// applyMark undoes the effect on s of an older copy of its files.
func (st Store) applyMark(s *State) {
	all, highest, _ := st.marks() // a folder that cannot be listed shows no copy
	if highest <= s.Lease.Generation {
		return
	}
	var m mark
	if ReadFile(st.markPath(highest), &m) != nil || m.Lease.Generation != highest {
		if !slices.Contains(all, s.Lease.Generation) {
			return // an arming is under way, or crashed before it signed anything
		}
		// Who owns the newer generation is not on record, and the old owner may be a stale branch.
		m = mark{Lease: s.Lease}
		m.Lease.Generation, m.Lease.Owner, m.Lease.Former, m.Lease.Quit = highest, Owner{}, nil, false
	}
	s.RolledBack, s.Lease = s.Lease.Generation, m.Lease
	s.Ledger = Ledger{
		Sent: Attempt{N: max(s.lastBeat(), m.Beats)}, Signals: max(s.lastSignal(), m.Signals),
		Counted: s.Ledger.Counted, Spent: s.Ledger.Spent,
	}
	s.Deliveries, s.Turns = Deliveries{}, Turns{}
	s.DoubtRuns()
}
