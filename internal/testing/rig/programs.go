package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Agent puts an agent program on the sandbox's PATH and returns its path
// there. It never takes one from the user's PATH, and never runs one outside
// the namespaces.
func (s *Sandbox) Agent(name string) string {
	s.tb.Helper()
	NeedNamespaces(s.tb)
	dir := os.Getenv(agentsVar)
	if !filepath.IsAbs(dir) {
		Skip(s.tb, "needs %s to be the full path of the agent programs' folder, as `make test` sets it", agentsVar)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Skip(s.tb, "needs the agent program %s", name)
	}
	return s.link(name, path)
}

// Tool puts one of the machine's programs, such as node, on the sandbox's PATH
// and returns its path there.
func (s *Sandbox) Tool(name string) string {
	s.tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(s.tb, "needs %s", name)
	}
	return s.link(name, path)
}

// Binary puts heartbeat and watchdog on the sandbox's PATH, and returns the
// real path of the named one. Running either by name does this too.
func (s *Sandbox) Binary(name string) string {
	s.tb.Helper()
	dir, err := binaries()
	s.must(err)
	s.link("heartbeat", filepath.Join(dir, "heartbeat"))
	s.link("watchdog", filepath.Join(dir, "watchdog"))
	return filepath.Join(dir, name)
}

// Release returns the folder with the two programs of the last release.
func (s *Sandbox) Release() string {
	s.tb.Helper()
	dir := os.Getenv(releaseVar)
	if _, err := os.Stat(filepath.Join(dir, "heartbeat")); err != nil || !filepath.IsAbs(dir) {
		Skip(s.tb, "needs the last release, which `make test` builds in a full clone")
	}
	return dir
}

func (s *Sandbox) link(name, target string) string {
	s.tb.Helper()
	path := filepath.Join(s.bin, name)
	if err := os.Symlink(target, path); err != nil && !errors.Is(err, fs.ErrExist) {
		s.tb.Fatal(err)
	}
	return path
}

// resolve finds a program as the sandbox's PATH would.
func (s *Sandbox) resolve(name string) string {
	s.tb.Helper()
	if name == "heartbeat" || name == "watchdog" {
		return s.Binary(name)
	}
	if filepath.IsAbs(name) {
		return name
	}
	for _, dir := range filepath.SplitList(s.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	s.tb.Fatalf("%s is not on the sandbox's PATH", name)
	return ""
}

var binaries = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv(binVar); dir != "" {
		return filepath.Abs(dir)
	}
	if buildDir == "" {
		return "", errNotIsolated
	}
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(gomod)))
	build := exec.Command("go", "build", "-o", buildDir, "./cmd/heartbeat", "./cmd/watchdog")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the commands: %w\n%shint: tests have no network, so run `go mod download` first", err, output)
	}
	return buildDir, dependOn(root)
})

// dependOn lists every folder of the module. go test sees no source that a
// child process compiles, but drops a cached result when a listed folder changes.
func dependOn(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
