package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/launch"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// A job is Claude Code's record of a conversation that runs, or once ran, under
// its background service.
type job struct {
	id string

	Session string    `json:"resumeSessionId"`
	Dir     string    `json:"cwd"`
	State   string    `json:"state"`
	Updated time.Time `json:"updatedAt"`
	// Flags are not on the command line of the job's process, which was started as a
	// spare before the job existed.
	Flags launch.Args `json:"respawnFlags"`
}

// readJob returns the zero value if there is no readable record.
func readJob(config, id string) job {
	if !filepath.IsLocal(id) {
		return job{}
	}
	j := job{id: id}
	data, err := textfile.Bytes(filepath.Join(config, "jobs", id, "state.json"), maxStatus)
	if err != nil || json.Unmarshal(data, &j) != nil {
		return job{}
	}
	return j
}

// jobOf returns the job that holds o's conversation.
func jobOf(o tick.Owner) (job, bool) {
	config := configDir(o.Address)
	entries, _ := os.ReadDir(filepath.Join(config, "jobs")) // absent until the first job
	for _, entry := range entries {
		if j := readJob(config, entry.Name()); j.Session == o.ID {
			return j, true
		}
	}
	return job{}, false
}

// jobToRespawn is [jobOf] for a conversation that last ran in the background. The
// record of a job outlasts the conversation's return to a terminal.
func jobToRespawn(o tick.Owner) (job, bool) {
	if o.Address[keyKind] == interactiveKind {
		return job{}, false
	}
	return jobOf(o)
}

// mode returns the permission mode in which the job would start again.
func (j job) mode(config string) string {
	if j.Flags.Has("--dangerously-skip-permissions") {
		return bypassMode
	}
	if modes := j.Flags.Values("--permission-mode"); len(modes) > 0 {
		return modes[len(modes)-1]
	}
	mode := "auto" // Claude Code's default
	if j.Flags.Has("--setting-sources", "--restricted") {
		return mode // it may not read the files that name another
	}
	for _, l := range layers(config, j.Dir, j.Flags) {
		if l.err == nil {
			mode = cmp.Or(l.Permissions.DefaultMode, mode)
		}
	}
	return mode
}
