package claude

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/jsonl"
	"github.com/heartbeat/heartbeat/tick"
)

// How much of one end of a log is searched. Most searches stop far sooner.
const (
	nearWindow = 2 << 20  // for what was written moments ago
	farWindow  = 32 << 20 // for the start of a turn, which may have run for hours
)

// A row is one line of a conversation's log.
type row struct {
	Type    string    `json:"type"`
	UUID    string    `json:"uuid"`
	Session string    `json:"sessionId"`
	Time    time.Time `json:"timestamp"`
	Mode    string    `json:"permissionMode"`

	// A copy rewrites Turn on the rows that it takes over, and keeps FirstTurn.
	Turn         string `json:"promptId"`
	FirstTurn    string `json:"turnPromptId"`
	PromptSource string `json:"promptSource"` // only on a row that began a turn
	TurnOrigin   string `json:"turnOrigin"`
	Origin       struct {
		Kind string `json:"kind"`
	} `json:"origin"`

	ContinuedIn string `json:"continuedInSessionId"`
	// On a copied row, one of these names the session that it came from.
	WrittenBy  string `json:"session_id"`
	ForkedFrom struct {
		Session string `json:"sessionId"`
	} `json:"forkedFrom"`
}

// rows decodes the lines that contain hint, which spares decoding the rest. A
// log that cannot be read has no rows: every caller has an answer for that.
func rows(lines iter.Seq2[[]byte, error], hint string) iter.Seq[row] {
	return func(yield func(row) bool) {
		needle := []byte(hint)
		for line := range lines {
			var r row
			if bytes.Contains(line, needle) && json.Unmarshal(line, &r) == nil && !yield(r) {
				return
			}
		}
	}
}

// MemoryFolder implements [harness.MemoryLocator]. It lies beside the logs.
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

// lastHandover returns the handover that ends o's log, or the zero value. One
// that a reply follows is history: the old session was resumed since.
func lastHandover(o tick.Owner) handover {
	for r := range rows(jsonl.Tail(o.Address[keyLog], nearWindow), `"type"`) {
		switch {
		case r.Type == "continued-in" && r.Session == o.ID:
			return handover{r.ContinuedIn, r.Time}
		case r.Type == "assistant":
			return handover{}
		}
	}
	return handover{}
}

// lastMode returns the permission mode that the log told last, or "".
func lastMode(log string) string {
	for r := range rows(jsonl.Tail(log, nearWindow), `"permissionMode"`) {
		if r.Mode != "" {
			return r.Mode
		}
	}
	return ""
}

// lastWrite returns when the log, or that of any of its subagents, last grew.
func lastWrite(log string) time.Time {
	info, err := os.Stat(log)
	if err != nil {
		return time.Time{}
	}
	last := info.ModTime()
	subagents := filepath.Join(strings.TrimSuffix(log, ".jsonl"), "subagents")
	_ = filepath.WalkDir(subagents, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // most conversations have no such folder
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
		return nil
	})
	return last
}
