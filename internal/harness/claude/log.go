package claude

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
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
func (Harness) MemoryFolder(site harness.Site, owner tick.Owner) string {
	log := owner.Address[keyLog]
	if log == "" {
		log = status{Session: owner.ID, Dir: site.Dir}.log(configDir(owner.Address))
	}
	return filepath.Join(filepath.Dir(log), "memory")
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

// lastWork returns when the model last replied or a tool last returned, in the conversation
// or in a subagent. The log also grows with each retry of a call that hangs, and with each
// message that queues up behind it, and neither is work.
func lastWork(log string) time.Time {
	last := lastWorkIn(log)
	for _, path := range subagentLogs(log, last) {
		if worked := lastWorkIn(path); worked.After(last) {
			last = worked
		}
	}
	return last
}

func lastWorkIn(log string) time.Time {
	for r := range jsonl.Decode[record](jsonl.Tail(log, shortScan), replyFilter, userFilter) {
		if r.Type == "assistant" || r.Type == "user" {
			return r.Time
		}
	}
	return files.ModTime(log) // what was written last is too long to read, such as an image
}

func subagentDir(log string) string {
	return filepath.Join(strings.TrimSuffix(log, ".jsonl"), "subagents")
}

// subagentLogs lists the logs of a conversation's subagents that have grown since a time.
func subagentLogs(log string, since time.Time) (paths []string) {
	if log == "" {
		return nil
	}
	_ = filepath.WalkDir(subagentDir(log), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".jsonl" && !files.ModTime(path).Before(since) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
