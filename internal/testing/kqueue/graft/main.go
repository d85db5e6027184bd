// Command graft makes a copy of fsnotify that uses its kqueue back end on Linux, and
// a go.mod that builds this module with it. Run it at the top of the module:
//
//	go run ./internal/testing/kqueue/graft FOLDER
//	go test -modfile=FOLDER/go.mod -tags=maclike ./...
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	fsnotify = "github.com/fsnotify/fsnotify"
	shim     = "internal/testing/kqueue"
)

// An edit replaces a pattern in one of fsnotify's files.
type edit struct{ file, pattern, with string }

var edits = []edit{
	{"backend_inotify.go", `//go:build .*`, "//go:build ignore"},
	{"backend_kqueue.go", `//go:build .*`, "//go:build linux"},
	{"backend_kqueue.go", `"golang.org/x/sys/unix"`, `unix "` + fsnotify + `/kqueue"`},
	{"backend_kqueue.go", `internal\.Debug\(.*`, ""}, // on Linux it takes inotify's events
	{"system_bsd.go", `//go:build .*`, "//go:build linux"},
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: graft FOLDER")
		os.Exit(2)
	}
	if err := graft(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "graft:", err)
		os.Exit(1)
	}
}

func graft(folder string) error {
	original, err := goCommand("list", "-m", "-f", "{{.Dir}}", fsnotify)
	if err != nil {
		return err
	}
	fork, err := filepath.Abs(filepath.Join(folder, "fsnotify"))
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(fork), os.CopyFS(fork, os.DirFS(original)), os.CopyFS(filepath.Join(fork, "kqueue"), os.DirFS(shim))); err != nil {
		return err
	}
	for _, e := range edits {
		if err := e.apply(fork); err != nil {
			return err
		}
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o644); err != nil {
			return err
		}
	}
	// The shim is written in today's Go, and fsnotify asks for an older one.
	version, err := goCommand("list", "-m", "-f", "{{.GoVersion}}")
	if err != nil {
		return err
	}
	if _, err := goCommand("mod", "edit", "-go", version, filepath.Join(fork, "go.mod")); err != nil {
		return err
	}
	_, err = goCommand("mod", "edit", "-replace", fsnotify+"="+fork, filepath.Join(folder, "go.mod"))
	return err
}

func (e edit) apply(dir string) error {
	path, pattern := filepath.Join(dir, e.file), regexp.MustCompile(e.pattern)
	text, err := os.ReadFile(path)
	if err != nil || !pattern.Match(text) {
		return fmt.Errorf("this fsnotify has no %s in %s; bring the edits in %s/graft up to date", e.pattern, e.file, shim)
	}
	return os.WriteFile(path, pattern.ReplaceAllLiteral(text, []byte(e.with)), 0o644)
}

func goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return string(bytes.TrimSpace(output)), nil
}
