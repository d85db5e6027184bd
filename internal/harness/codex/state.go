package codex

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// A threadState is what the hooks have recorded about a thread's terminal. Codex
// reports every end of a thread in the same way, and this tells a quit from a
// crash.
type threadState struct {
	// Terminals lists all terminals that were open in the folder, because the daemon
	// does not say which of them shows the thread.
	Terminals []terminal `json:"terminals,omitempty"`
	// Closed is when the host last shut the thread down, unless it has begun a
	// turn since.
	Closed time.Time `json:"closed,omitzero"`
	// Crashed is set if a terminal had crashed by then. It is saved because the next
	// Codex to start deletes the evidence.
	Crashed bool `json:"crashed,omitempty"`
}

// stateRetention is how long the state of a closed thread is kept. It is normally
// read within seconds, unless both daemons are down.
const stateRetention = 30 * 24 * time.Hour

func stateDir(site harness.Site) string { return filepath.Join(site.State, "threads") }

func statePath(site harness.Site, id string) string { return filepath.Join(stateDir(site), id+".json") }

// readState treats a file that cannot be read as missing. The next hook writes it
// again, and until then an end counts as a crash.
func readState(site harness.Site, id string) (s threadState, found bool) {
	if !isThreadID(id) || tick.ReadFile(statePath(site, id), &s) != nil {
		return threadState{}, false
	}
	return s, true
}

// stateOf returns the state of owner's thread. A thread in which no hook has run
// yet inherits the state of the one that it replaced.
func stateOf(site harness.Site, owner tick.Owner) (threadState, bool) {
	if s, found := readState(site, owner.ID); found {
		return s, true
	}
	return readState(site, owner.Address[keyReplaced])
}

func (s threadState) write(site harness.Site, id string) error {
	if err := os.MkdirAll(stateDir(site), 0o700); err != nil {
		return err
	}
	return tick.WriteFile(statePath(site, id), s)
}

func (s threadState) crashed() bool {
	return s.Crashed || slices.ContainsFunc(s.Terminals, terminal.crashed)
}

func (s threadState) hasTerminal() bool {
	return slices.ContainsFunc(s.Terminals, terminal.alive)
}

// lostTerminal reports whether the thread had a terminal, and has none now.
func (s threadState) lostTerminal() bool { return len(s.Terminals) > 0 && !s.hasTerminal() }

// recordOpen records that a thread is in use while these terminals are open. A
// terminal that has ended stays on the list until a new one appears. Otherwise a
// turn that outlived the terminal would erase the evidence of how it ended.
func recordOpen(site harness.Site, id string, open []terminal) error {
	s, found := readState(site, id)
	isNew := func(t terminal) bool { return !slices.Contains(s.Terminals, t) }
	switch {
	case slices.ContainsFunc(open, isNew):
		s.Terminals = open
	case found && s.Closed.IsZero():
		return nil
	}
	return threadState{Terminals: s.Terminals}.write(site, id)
}

// recordClosed records the end of a thread, and deletes the states that are too old.
func recordClosed(site harness.Site, id string, now time.Time) error {
	entries, _ := os.ReadDir(stateDir(site))
	for _, entry := range entries {
		var old threadState
		if path := filepath.Join(stateDir(site), entry.Name()); tick.ReadFile(path, &old) == nil && !old.Closed.IsZero() && now.Sub(old.Closed) > stateRetention {
			os.Remove(path)
		}
	}
	s, found := readState(site, id)
	if !found {
		return nil
	}
	s.Closed, s.Crashed = now, s.crashed()
	return s.write(site, id)
}
