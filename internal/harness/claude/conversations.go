package claude

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

const sessionVar = "CLAUDE_CODE_SESSION_ID"

// Conversations implements [harness.Host].
func (Harness) Conversations(_ context.Context, site harness.Site) ([]tick.Owner, error) {
	if _, err := os.Stat(site.Dir); err != nil {
		return nil, err
	}
	live, err := running(configDir(nil))
	var found []tick.Owner
	for _, s := range live {
		if s.Spare || s.ParkedJob != "" || isHeadless(s.Entrypoint) || s.Kind != "interactive" && s.Kind != "bg" {
			continue
		}
		if proc.SameFile(s.Dir, site.Dir) {
			found = append(found, s.owner(localAddress()))
		}
	}
	return found, err
}

// Caller implements [harness.Host].
func (Harness) Caller() (tick.Owner, bool) {
	o := parent(os.Getenv(sessionVar))
	if o.ID == "" || o.Started == "" || isHeadless(os.Getenv("CLAUDE_CODE_ENTRYPOINT")) {
		return tick.Owner{}, false
	}
	// A long-lived shell keeps the id from before a /clear; the status follows it.
	if s, err := statusOf(context.Background(), o); err == nil {
		return s.owner(o.Address), true
	}
	noteLaunch(o)
	return o, true
}

// owner describes the conversation that s runs, adding to what known holds.
func (s status) owner(known tick.Address) tick.Owner {
	o := tick.Owner{Session: tick.Session{ID: s.Session, PID: s.PID, Started: s.process.Started}, Address: known}
	merge(o.Address, tick.Address{keyLog: s.log(configDir(known)), keySocket: s.Socket})
	merge(o.Address, pane.Of(s.PID))
	noteLaunch(o)
	return o
}

// successor describes s as the process that took over from old. It has old's
// permissions, and not its terminal.
func (s status) successor(old tick.Owner) tick.Owner {
	known := tick.Address{keyConfig: configDir(old.Address)}
	for _, key := range []string{keyConfigFrom, keyMode, keyLimits, keyProgram} {
		merge(known, tick.Address{key: old.Address[key]})
	}
	return s.owner(known)
}

// log returns the path of the conversation's log, which does not exist before
// the first prompt. Its folder is named after the working folder, but a long
// name is shortened in a way of Claude Code's own, so a file that exists wins.
func (s status) log(config string) string {
	projects, file := filepath.Join(config, "projects"), s.Session+".jsonl"
	usual := filepath.Join(projects, strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, s.Dir), file)
	if exists(usual) {
		return usual
	}
	entries, _ := os.ReadDir(projects)
	for _, entry := range entries {
		if path := filepath.Join(projects, entry.Name(), file); exists(path) {
			return path
		}
	}
	return usual
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
