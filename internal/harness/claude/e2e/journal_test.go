package e2e

import (
	"cmp"
	"fmt"
	"slices"
)

// An entry is a line of `watchdog log --json`. As a pattern, it matches on the
// fields that are set.
type entry struct {
	Event, Session, Reason string
	Generation, N          int
}

func (pattern entry) matches(e entry) bool {
	return e == entry{
		cmp.Or(pattern.Event, e.Event), cmp.Or(pattern.Session, e.Session),
		cmp.Or(pattern.Reason, e.Reason), cmp.Or(pattern.Generation, e.Generation), cmp.Or(pattern.N, e.N),
	}
}

func (w *world) journal() []entry {
	w.t.Helper()
	return decodeAll[entry](w.Must("watchdog", "log", name, "--json", "--since", "1h"))
}

// mark returns the present place in the journal.
func (w *world) mark() int {
	w.t.Helper()
	return len(w.journal())
}

// await waits for a matching entry from mark on, and returns the place after it.
func (w *world) await(mark int, pattern entry) int {
	w.t.Helper()
	var i int
	w.Eventually(fmt.Sprintf("%+v in the journal, after %d entries", pattern, mark), func() bool {
		i = slices.IndexFunc(w.journal()[mark:], pattern.matches)
		return i >= 0
	})
	return mark + i + 1
}

// count returns how many entries from mark on match.
func (w *world) count(mark int, pattern entry) int {
	w.t.Helper()
	return len(slices.DeleteFunc(w.journal()[mark:], func(e entry) bool { return !pattern.matches(e) }))
}

// none fails if any of these events is in the journal from mark on.
func (w *world) none(mark int, events ...string) {
	w.t.Helper()
	for _, e := range w.journal()[mark:] {
		if slices.Contains(events, e.Event) {
			w.t.Fatalf("the journal has %+v, after %d entries", e, mark)
		}
	}
}
