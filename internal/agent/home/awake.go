package home

import (
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/tick"
)

// Awake is what came of the "keep_awake" setting, while the watchdog runs: the
// program that holds the machine, or why none does. It is zero if that is not set.
type Awake struct {
	HeldBy string `json:"held_by,omitempty"`
	Fault  string `json:"fault,omitempty"`
}

func (d Dir) awakeFile() string { return filepath.Join(d.Run(), "awake.json") }

// Awake returns what the watchdog last published.
func (d Dir) Awake() (a Awake) {
	_ = tick.ReadFile(d.awakeFile(), &a) // absent unless "keep_awake" is set
	return a
}

// PublishAwake leaves a for status and doctor to show.
func (d Dir) PublishAwake(a Awake) error {
	if a == (Awake{}) {
		return os.RemoveAll(d.awakeFile())
	}
	return tick.WriteFile(d.awakeFile(), a)
}
