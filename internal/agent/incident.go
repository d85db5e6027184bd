package agent

import (
	"errors"
	"io/fs"
	"os"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const incidentFile = "incident.json"

// A Watch is what the watchdog keeps about an agent across its own restarts.
// Only the watchdog writes it.
type Watch struct {
	wake.Record
	// Revived is the process that the last revive started.
	Revived tick.Session `json:"revived,omitzero"`
}

// LoadWatch reads the watchdog's record, which is empty if there is none.
func (a *Agent) LoadWatch() (Watch, error) {
	var w Watch
	if err := tick.ReadFile(a.File(incidentFile), &w); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Watch{}, err
	}
	return w, nil
}

// DropWatch removes the watchdog's record.
func (a *Agent) DropWatch() error { return os.RemoveAll(a.File(incidentFile)) }

// SaveWatch replaces the watchdog's record, unless a later release wrote it.
func (a *Agent) SaveWatch(w Watch) error {
	if _, err := a.LoadWatch(); errors.As(err, new(*tick.FormatError)) {
		return err
	}
	return tick.WriteFile(a.File(incidentFile), w)
}
