package home

import (
	"os"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// Two files in an agent's state folder say whether it is served without its own.
const (
	// LastGood is the copy of the agent's file that serves while that is bad or out of reach.
	LastGood = "settings.toml"
	// An empty file, left once the agent's file was seen to be deleted.
	removedMark = "removed"
)

// Kept lists the agents that can be served while [Dir.Agents] cannot be read.
func (d Dir) Kept() []string {
	names, _ := list(d.States(), func(name string) (string, bool) { return name, d.Keeps(name) }) // none can, without its state
	return names
}

func (d Dir) keepsAny() bool {
	names, _ := list(d.States(), anyFile)
	return slices.ContainsFunc(names, d.Keeps)
}

// Keeps reports whether an agent has last good settings, and was not removed.
func (d Dir) Keeps(name string) bool {
	return config.CheckName(name) == nil && files.Exists(d.join("state", name, LastGood)) && !files.Exists(d.join("state", name, removedMark))
}

// NoteRemoved records whether an agent's file was deleted, so that the loss of the
// whole folder does not bring the agent back. A failure is made good by the next call.
func (d Dir) NoteRemoved(name string, removed bool) {
	if mark := d.join("state", name, removedMark); !removed {
		_ = os.Remove(mark)
	} else if d.Keeps(name) {
		_ = os.WriteFile(mark, nil, 0o600)
	}
}
