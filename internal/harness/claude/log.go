package claude

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// How much of one end of a log is searched. Most searches stop far sooner.
const (
	shortScan = 2 << 20  // for what was written moments ago
	longScan  = 32 << 20 // for the start of a turn, which may have run for hours
)

// The log is written up to logDelay after the hook for the same event starts.
const logDelay, logPollInterval = 1500 * time.Millisecond, 25 * time.Millisecond

// A record is one line of a conversation's log.
type record struct {
	Type    string    `json:"type"`
	UUID    string    `json:"uuid"`
	Session string    `json:"sessionId"`
	Time    time.Time `json:"timestamp"`
	Mode    string    `json:"permissionMode"`

	// A copy rewrites Turn in the records that it takes over, and keeps FirstTurn.
	Turn         string `json:"promptId"`
	FirstTurn    string `json:"turnPromptId"`
	PromptSource string `json:"promptSource"` // only in the first record of a turn
	TurnOrigin   string `json:"turnOrigin"`
	Origin       struct {
		Kind string `json:"kind"`
	} `json:"origin"`

	ContinuedIn string `json:"continuedInSessionId"`
	// In a copied record, one of these names the session that it came from.
	WrittenBy  string `json:"session_id"`
	ForkedFrom struct {
		Session string `json:"sessionId"`
	} `json:"forkedFrom"`
}

// MemoryFolder implements [harness.MemoryLocator].
func (Harness) MemoryFolder(owner tick.Owner) string {
	if log := owner.Address[keyLog]; log != "" {
		return filepath.Join(filepath.Dir(log), "memory")
	}
	return ""
}

// A handover is a conversation's move to a new session in the background.
type handover struct {
	to string
	at time.Time
}

// lastHandover returns the handover that ends o's log, or the zero value. A
// handover that is followed by a reply does not count, because the old session has
// been resumed since.
func lastHandover(o tick.Owner) handover {
	for r := range jsonl.Decode[record](jsonl.Tail(o.Address[keyLog], shortScan), `"type"`) {
		switch {
		case r.Type == "continued-in" && r.Session == o.ID:
			return handover{r.ContinuedIn, r.Time}
		case r.Type == "assistant":
			return handover{}
		}
	}
	return handover{}
}

// lastMode returns the last permission mode in the log, or "".
func lastMode(log string) string {
	for r := range jsonl.Decode[record](jsonl.Tail(log, shortScan), `"permissionMode"`) {
		if r.Mode != "" {
			return r.Mode
		}
	}
	return ""
}

// lastWrite returns when the log, or that of any of its subagents, last grew.
func lastWrite(log string) time.Time {
	last := files.ModTime(log)
	for _, path := range subagentFiles(log) {
		if written := files.ModTime(path); written.After(last) {
			last = written
		}
	}
	return last
}

// subagentFiles lists the files of a conversation's subagents, if it has any.
func subagentFiles(log string) (paths []string) {
	if log == "" {
		return nil
	}
	dir := filepath.Join(strings.TrimSuffix(log, ".jsonl"), "subagents")
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
