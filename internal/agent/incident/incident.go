// Package incident stores the watchdog's record of one agent. Only the watchdog
// changes it.
package incident

import (
	"encoding/json"
	"errors"
	"fmt"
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
	// RunawayReported is the start of the last run of looping or overlong turns
	// that the human was told of.
	RunawayReported tick.Instant `json:"runaway_reported,omitzero"`

	// Owner is who had the heartbeat at the last alert.
	Owner tick.Session `json:"owner,omitzero"`
	// Unqueued holds the alerts that the outbox may not have yet. They are saved with
	// the decision to raise them, so that a crash can neither lose nor repeat one.
	Unqueued []Alert `json:"unqueued,omitempty"`
}

// An Alert is one for the outbox, which takes each id once.
type Alert struct {
	ID    string          `json:"id"`
	Alert json.RawMessage `json:"alert"`
}

// AlertID returns the id of the open incident's latest alert, or "" if it has none.
func (r Record) AlertID() string {
	i := r.Incident
	switch {
	case i.Alerted.IsZero():
		return ""
	case i.GaveUp && r.Told.At.IsZero(): // as the first release named it
		return fmt.Sprintf("%d-gave-up", i.Opened.Wall.UnixMilli())
	case i.Repeats > 0:
		return fmt.Sprintf("%d-trouble-%d", i.Opened.Wall.UnixMilli(), i.Repeats+1)
	}
	return fmt.Sprintf("%d-trouble", i.Opened.Wall.UnixMilli())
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
