package opencode

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// The variables that OpenCode gives to a command that the agent runs.
const (
	pidVar     = "OPENCODE_PID"
	sessionVar = "HEARTBEAT_OPENCODE_SESSION" // set by the plugin
)

// Conversations implements [harness.Finder]. It lists the session that each
// terminal shows, and the sessions that each server has created or run a prompt
// in.
func (Harness) Conversations(_ context.Context, site harness.Site) ([]tick.Owner, error) {
	var found []tick.Owner
	for _, r := range liveReports(site) {
		for _, id := range slices.Sorted(maps.Keys(r.Sessions)) {
			if r.shows(id) || r.Role == server && r.Sessions[id].Used {
				found = append(found, r.owner(id))
			}
		}
	}
	return found, nil
}

// Caller implements [harness.Finder]. Until the plugin is loaded, it has no id.
func (Harness) Caller() (tick.Owner, bool) {
	for ancestor := range proc.Ancestors(os.Getpid()) {
		if strconv.Itoa(ancestor.PID) == os.Getenv(pidVar) {
			return tick.Owner{Session: ancestor.Session(os.Getenv(sessionVar))}, true
		}
	}
	return tick.Owner{}, false
}

// RunsIn implements [harness.Detector].
func (Harness) RunsIn(dir string) bool { return len(runningIn(dir)) > 0 }

// runningIn returns the OpenCode processes that work in dir, with or without the plugin.
func runningIn(dir string) []proc.Info {
	return slices.DeleteFunc(proc.In(dir), func(p proc.Info) bool {
		return !strings.HasPrefix(strings.TrimPrefix(filepath.Base(proc.Program(p.PID)), "."), name)
	})
}
