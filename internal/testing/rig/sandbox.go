package rig

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A Sandbox is a user of its own: scratch folders, and an environment that
// inherits nothing. Its methods end the test when they fail, so they belong on
// the test's goroutine.
type Sandbox struct {
	Root string // holds all the other folders
	Home string // $HOME
	Temp string // $TMPDIR and $XDG_RUNTIME_DIR
	Work string // where programs start

	tb   testing.TB
	bin  string
	env  map[string]string
	tmux *Tmux
}

// New returns a sandbox that is removed when the test ends.
func New(tb testing.TB) *Sandbox {
	tb.Helper()
	s := &Sandbox{tb: tb}
	// Not tb.TempDir: the path of a socket must fit in about 100 bytes.
	root, err := os.MkdirTemp("/tmp", "hb")
	s.must(err)
	s.Root, err = filepath.EvalSymlinks(root)
	s.must(err)
	tb.Cleanup(func() {
		if tb.Failed() {
			s.logJournal()
		}
		os.RemoveAll(root)
	})
	s.Home, s.Temp, s.Work, s.bin = s.Mkdir("home"), s.Mkdir("tmp"), s.Mkdir("work"), s.Mkdir("bin")
	s.env = map[string]string{
		"HOME":            s.Home,
		"TMPDIR":          s.Temp,
		"TMUX_TMPDIR":     s.Temp,
		"XDG_RUNTIME_DIR": s.Temp,
		"PATH":            s.bin + ":/usr/bin:/bin",
		"SHELL":           "/bin/sh",
		"LANG":            "C.UTF-8",
		"TZ":              "UTC",
	}
	return s
}

// TB returns the test that the sandbox belongs to.
func (s *Sandbox) TB() testing.TB { return s.tb }

// HeartbeatHome is the folder in which the two commands keep their files.
func (s *Sandbox) HeartbeatHome() string { return filepath.Join(s.Home, ".heartbeat") }

// Setenv sets a variable for every program and pane that starts from now on.
func (s *Sandbox) Setenv(key, value string) { s.env[key] = value }

// Getenv returns a variable of the sandbox.
func (s *Sandbox) Getenv(key string) string { return s.env[key] }

// Environ returns the whole environment, as KEY=value.
func (s *Sandbox) Environ() []string {
	var env []string
	for _, key := range slices.Sorted(maps.Keys(s.env)) {
		env = append(env, key+"="+s.env[key])
	}
	return env
}

// Mkdir makes a folder under Root and returns its path.
func (s *Sandbox) Mkdir(name string) string {
	s.tb.Helper()
	path := filepath.Join(s.Root, name)
	s.must(os.MkdirAll(path, 0o700))
	return path
}

// Write replaces a file in one step, making its folders, and returns its path.
// A relative path starts at Work.
func (s *Sandbox) Write(path, text string) string {
	s.tb.Helper()
	path = s.abs(path)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	draft := filepath.Join(s.Root, "draft")
	s.must(os.WriteFile(draft, []byte(text), 0o600))
	s.must(os.Rename(draft, path))
	return path
}

// WriteJSON is [Sandbox.Write] for a value.
func (s *Sandbox) WriteJSON(path string, value any) string {
	s.tb.Helper()
	text, err := json.MarshalIndent(value, "", "  ")
	s.must(err)
	return s.Write(path, string(text)+"\n")
}

// Read returns the text of a file. A relative path starts at Work.
func (s *Sandbox) Read(path string) string {
	s.tb.Helper()
	text, err := os.ReadFile(s.abs(path))
	s.must(err)
	return string(text)
}

// Exists reports whether a file is there. A relative path starts at Work.
func (s *Sandbox) Exists(path string) bool {
	_, err := os.Lstat(s.abs(path))
	return err == nil
}

// Eventually waits until cond holds, and otherwise ends the test.
func (s *Sandbox) Eventually(what string, cond func() bool) {
	s.tb.Helper()
	Eventually(s.tb, what, cond)
}

func (s *Sandbox) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Work, path)
}

func (s *Sandbox) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
