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
	"github.com/heartbeat/heartbeat/internal/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// What a command that the agent runs finds in its environment.
const (
	pidVar     = "OPENCODE_PID"
	sessionVar = "HEARTBEAT_OPENCODE_SESSION" // set by the plugin
)

// Conversations implements [harness.Host]. It lists what each terminal shows,
// and what each server has been used for.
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

// Caller implements [harness.Host]. Until the plugin is loaded, it has no id.
func (Harness) Caller() (tick.Owner, bool) {
	for ancestor := range proc.Ancestors(os.Getpid()) {
		if strconv.Itoa(ancestor.PID) == os.Getenv(pidVar) {
			return tick.Owner{Session: tick.Session{ID: os.Getenv(sessionVar), PID: ancestor.PID, Started: ancestor.Started}}, true
		}
	}
	return tick.Owner{}, false
}

// RunsIn implements [harness.Spotter].
func (Harness) RunsIn(dir string) bool {
	pids, _ := runningIn(dir)
	return len(pids) > 0
}

// runningIn returns the OpenCode processes whose working folder is dir, with or
// without the plugin. It reports false on a system that has no /proc.
func runningIn(dir string) (pids []int, known bool) {
	folder, err := os.Stat(dir)
	links, _ := filepath.Glob("/proc/[0-9]*/exe") // the pattern is well formed
	if err != nil || len(links) == 0 {
		return nil, false
	}
	for _, link := range links {
		process := filepath.Dir(link)
		if program, _ := os.Readlink(link); !strings.HasPrefix(strings.TrimPrefix(filepath.Base(program), "."), name) {
			continue
		}
		if cwd, err := os.Stat(filepath.Join(process, "cwd")); err == nil && os.SameFile(cwd, folder) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			pids = append(pids, pid)
		}
	}
	return pids, true
}
