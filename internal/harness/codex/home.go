package codex

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// The keys of an address. A changed value rewrites the lease, so no value may
// differ between two ordinary events.
const (
	keyHome     = "home"
	keyLog      = "log"
	keyProgram  = "program"
	keyReplaced = "follows" // the thread whose place this one took in its terminal
)

const homeVar = "CODEX_HOME"

// A home is the folder of Codex's own files.
type home string

// homeOf returns the recorded home, or else the one that Codex would use with our
// environment. Links are resolved, so that it matches the paths of a process's
// open files.
func homeOf(a tick.Address) home {
	user, _ := os.UserHomeDir() // without one, reading fails and names the path
	return home(canonical(cmp.Or(a[keyHome], os.Getenv(homeVar), filepath.Join(user, ".codex"))))
}

func (h home) path(parts ...string) string { return filepath.Join(string(h), filepath.Join(parts...)) }

func (h home) socket() string     { return h.path("app-server-control", "app-server-control.sock") }
func (h home) configFile() string { return h.path("config.toml") }

// locks holds a file for each loaded thread, which its host keeps open.
func (h home) locks() string { return h.path("thread-writer-locks") }

// log returns the newest of a thread's logs, or "". A rewind starts a new one.
func (h home) log(id string) string {
	if !isThreadID(id) {
		return ""
	}
	found, _ := fs.Glob(os.DirFS(h.path("sessions")), "*/*/*/rollout-*"+id+"*.jsonl") // the pattern is valid
	if len(found) == 0 {
		return ""
	}
	return h.path("sessions", found[len(found)-1])
}

// settings is what we read of the user's config.toml.
type settings struct {
	UnloadSeconds *int `toml:"thread_unload_delay_secs"`
	Features      struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
	Hooks struct {
		State map[string]trustState `toml:"state"`
	} `toml:"hooks"`
}

func (h home) settings() (s settings, err error) {
	err = readTOML(h.configFile(), &s)
	return s, err
}

// readTOML takes a missing file for an empty one.
func readTOML(path string, into any) error {
	const maxSize = 4 << 20
	text, err := textfile.Bytes(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return toml.Unmarshal(text, into)
}

// unloadDelay is how long a host keeps an idle thread that no terminal holds.
func (s settings) unloadDelay() time.Duration {
	if s.UnloadSeconds == nil {
		return time.Minute
	}
	return time.Duration(*s.UnloadSeconds) * time.Second
}

// isThreadID reports whether id is written like a UUID, and so is safe in a
// path, a pattern or a command line.
func isThreadID(id string) bool {
	return len(id) == 36 && id[0] != '-' && strings.Trim(id, "0123456789abcdef-") == ""
}

// createdAt returns when a thread or a turn began. Their ids are version 7 UUIDs,
// which start with the time. It is zero for any other id.
func createdAt(id string) time.Time {
	if !isThreadID(id) || id[14] != '7' {
		return time.Time{}
	}
	milliseconds, err := strconv.ParseUint(id[:8]+id[9:13], 16, 48)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(milliseconds))
}

func canonical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
