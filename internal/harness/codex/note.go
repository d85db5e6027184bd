package codex

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A note is what the hooks have seen of a thread's terminal. Codex gives the
// same word for every end of a thread, and the note is how they are told apart.
type note struct {
	// Terminals holds the thread's terminal. The daemon does not say which it
	// is, so all that were open in the folder are listed.
	Terminals []terminal `json:"terminals,omitempty"`
	// Closed is when the host last shut the thread down, unless it has begun a
	// turn since.
	Closed time.Time `json:"closed,omitzero"`
	// Crashed is set if a terminal had crashed by then. The next Codex to start
	// clears the evidence away.
	Crashed bool `json:"crashed,omitempty"`
}

// keepNotes is how long the note of a closed thread is kept. It is read within
// seconds, unless both daemons are down.
const keepNotes = 30 * 24 * time.Hour

func notes(site harness.Site) string { return filepath.Join(site.State, "threads") }

func notePath(site harness.Site, id string) string { return filepath.Join(notes(site), id+".json") }

// readNote takes a note that cannot be read for a missing one: the next hook
// writes it again, and until then an end reads as a crash.
func readNote(site harness.Site, id string) (n note, found bool) {
	if !isThreadID(id) || tick.ReadFile(notePath(site, id), &n) != nil {
		return note{}, false
	}
	return n, true
}

// noteOf returns owner's note. A thread that no hook has run in yet has the
// terminal of the one whose place it took.
func noteOf(site harness.Site, owner tick.Owner) (note, bool) {
	if n, found := readNote(site, owner.ID); found {
		return n, true
	}
	return readNote(site, owner.Address[keyFollows])
}

func (n note) write(site harness.Site, id string) error {
	if err := os.MkdirAll(notes(site), 0o700); err != nil {
		return err
	}
	return tick.WriteFile(notePath(site, id), n)
}

func (n note) crashed() bool  { return n.Crashed || slices.ContainsFunc(n.Terminals, terminal.crashed) }
func (n note) attended() bool { return slices.ContainsFunc(n.Terminals, terminal.lives) }

// deserted reports whether the thread had a terminal, and has none now.
func (n note) deserted() bool { return len(n.Terminals) > 0 && !n.attended() }

// noteOpen records that a thread is in use while these terminals are open. One
// that has ended stays on the list until a new one may have taken its place, or
// a turn that ran on after it would hide how it ended.
func noteOpen(site harness.Site, id string, open []terminal) error {
	n, found := readNote(site, id)
	isNew := func(t terminal) bool { return !slices.Contains(n.Terminals, t) }
	switch {
	case slices.ContainsFunc(open, isNew):
		n.Terminals = open
	case found && n.Closed.IsZero():
		return nil
	}
	return note{Terminals: n.Terminals}.write(site, id)
}

// noteClosed records the end of a thread, and drops the notes that are too old.
func noteClosed(site harness.Site, id string, now time.Time) error {
	entries, _ := os.ReadDir(notes(site))
	for _, entry := range entries {
		var old note
		if path := filepath.Join(notes(site), entry.Name()); tick.ReadFile(path, &old) == nil && !old.Closed.IsZero() && now.Sub(old.Closed) > keepNotes {
			os.Remove(path)
		}
	}
	n, found := readNote(site, id)
	if !found {
		return nil
	}
	n.Closed, n.Crashed = now, n.crashed()
	return n.write(site, id)
}
