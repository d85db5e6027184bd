package claude

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

const sessionVar = "CLAUDE_CODE_SESSION_ID"

// Conversations implements [harness.Finder].
func (Harness) Conversations(_ context.Context, site harness.Site) ([]tick.Owner, error) {
	open, err := openIn(site.Dir)
	var found []tick.Owner
	for _, s := range open {
		if !isHeadless(s.Entrypoint) {
			found = append(found, s.owner(localAddress()))
		}
	}
	return found, err
}

// openIn returns the processes that keep a conversation open in dir.
func openIn(dir string) ([]status, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	live, err := liveStatuses(configDir(nil))
	return slices.DeleteFunc(live, func(s status) bool {
		return s.Spare || s.ParkedJob != "" || s.Kind != interactiveKind && s.Kind != backgroundKind || !files.Same(s.Dir, dir) || !s.lasts()
	}), err
}

// Caller implements [harness.Finder].
func (Harness) Caller() (tick.Owner, bool) {
	o := parentSession(os.Getenv(sessionVar))
	if o.ID == "" || o.Started == "" || isHeadless(os.Getenv("CLAUDE_CODE_ENTRYPOINT")) {
		return tick.Owner{}, false
	}
	// A long-lived shell keeps the id from before a /clear, so the status file wins.
	if s, err := statusOf(context.Background(), o); err == nil {
		return s.owner(o.Address), true
	}
	recordLaunch(o)
	return o, true
}

// owner describes the conversation that s runs, adding to what known holds.
func (s status) owner(known tick.Address) tick.Owner {
	o := tick.Owner{Session: s.process.Session(s.Session), Address: known}
	harness.Fill(o.Address, tick.Address{keyLog: s.log(configDir(known)), keySocket: s.Socket})
	maps.Copy(o.Address, pane.Of(s.PID))
	recordLaunch(o)
	return o
}

// successor describes s as the process that took over from old. It inherits old's
// permissions, but not its terminal.
func (s status) successor(old tick.Owner) tick.Owner {
	known := tick.Address{keyConfig: configDir(old.Address)}
	for _, key := range []string{keyConfigFrom, keyMode, keyLimits, keyProgram} {
		harness.Fill(known, tick.Address{key: old.Address[key]})
	}
	return s.owner(known)
}

// log returns the path of the conversation's log, which does not exist before the
// first prompt. Its folder is named after the working folder. Claude Code shortens
// a long name in an undocumented way, so the other folders are searched too.
func (s status) log(config string) string {
	projects, file := filepath.Join(config, "projects"), s.Session+".jsonl"
	usual := filepath.Join(projects, strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, s.Dir), file)
	if files.Exists(usual) {
		return usual
	}
	entries, _ := os.ReadDir(projects)
	for _, entry := range entries {
		if path := filepath.Join(projects, entry.Name(), file); files.Exists(path) {
			return path
		}
	}
	return usual
}
