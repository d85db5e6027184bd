package gemini

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A registry is a folder with one file for each process that has run our hooks,
// which says what conversation it holds. Gemini CLI keeps no such record.
type registry string

func registryOf(site harness.Site) registry { return registry(filepath.Join(site.State, "processes")) }

func (r registry) file(pid int) string { return filepath.Join(string(r), strconv.Itoa(pid)+".json") }

type entry struct {
	Owner tick.Owner `json:"owner"`
}

// lookup returns the zero value for a process that is not registered.
func (r registry) lookup(s tick.Session) tick.Owner {
	var e entry
	if tick.ReadFile(r.file(s.PID), &e) != nil || !e.Owner.SharesProcess(s) {
		return tick.Owner{}
	}
	return e.Owner
}

// add records a conversation, and forgets the processes that have ended.
func (r registry) add(o tick.Owner) error {
	if err := os.Mkdir(string(r), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_, ended, err := r.list()
	for _, file := range ended {
		_ = os.Remove(file) // another hook may have been first
	}
	return errors.Join(err, tick.WriteFile(r.file(o.PID), entry{o}))
}

// touch notes that a process has just taken a prompt.
func (r registry) touch(pid int) {
	now := time.Now()
	_ = os.Chtimes(r.file(pid), now, now) // it may not be registered
}

func (r registry) list() (live []tick.Owner, ended []string, err error) {
	entries, err := os.ReadDir(string(r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, file := range entries {
		var e entry
		path := filepath.Join(string(r), file.Name())
		if filepath.Ext(path) != ".json" || tick.ReadFile(path, &e) != nil {
			continue
		}
		if proc.Ended(e.Owner.PID, e.Owner.Started) {
			ended = append(ended, path)
		} else {
			live = append(live, e.Owner)
		}
	}
	return live, ended, err
}

// Conversations implements [harness.Finder]. It leaves out a process that is older
// than the hooks, in which no beat could be recorded.
func (Harness) Conversations(_ context.Context, site harness.Site) ([]tick.Owner, error) {
	if site.State == "" {
		return nil, nil
	}
	live, _, err := registryOf(site).list()
	return live, err
}

// RunsIn implements [harness.Detector].
func (Harness) RunsIn(dir string) bool { return len(processesIn(dir)) > 0 }

// Caller implements [harness.Finder]. A tool is not told the conversation's id.
func (Harness) Caller() (tick.Owner, bool) {
	p, ok := parentGemini()
	if !ok || p.headless() {
		return tick.Owner{}, false
	}
	return tick.Owner{Session: p.Session("")}, true
}
