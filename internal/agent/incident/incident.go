// Package incident stores the watchdog's record of one agent. Only the watchdog
// changes it.
package incident

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A Record is what the watchdog keeps about an agent across its own restarts.
type Record struct {
	wake.Record
	// Revived is the process that the last revive started.
	Revived tick.Session `json:"revived,omitzero"`
	// CapReported is the last day on which the human was told of the token cap.
	CapReported string `json:"cap_reported,omitempty"`
	// BranchesReported lists the stale branches that the human was told of.
	BranchesReported []tick.Session `json:"branches_reported,omitempty"`
}

func path(stateDir string) string { return filepath.Join(stateDir, "incident.json") }

// Load reads the record in an agent's state folder. It is empty if there is none.
func Load(stateDir string) (Record, error) {
	var r Record
	if err := tick.ReadFile(path(stateDir), &r); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Record{}, err
	}
	return r, nil
}

// Save replaces the record, unless a later release wrote it.
func Save(stateDir string, r Record) error {
	if _, err := Load(stateDir); errors.As(err, new(*tick.FormatError)) {
		return err
	}
	return tick.WriteFile(path(stateDir), r)
}

// Remove deletes the record.
func Remove(stateDir string) error { return os.RemoveAll(path(stateDir)) }
