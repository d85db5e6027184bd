// Package proc identifies processes in a way that survives the reuse of a pid.
package proc

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// ErrGone is returned for a process that does not exist, or is a zombie.
var ErrGone = errors.New("no such process")

// Info describes a live process.
type Info struct {
	PID, Parent int
	// Started is opaque. It differs between any two processes that have had
	// this pid, also across a reboot.
	Started string
	Stopped bool // by SIGSTOP or a debugger
}

// Session returns the session with this id in the process.
func (p Info) Session(id string) tick.Session {
	return tick.Session{ID: id, PID: p.PID, Started: p.Started}
}

// In returns the visible processes whose working folder is dir. On macOS these are
// the ones that a shell started there.
func In(dir string) []Info {
	var found []Info
	for _, pid := range PIDs() {
		if !files.Same(WorkingDir(pid), dir) {
			continue
		}
		if info, err := Lookup(pid); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// Find returns the process with this pid and start, or [ErrGone].
func Find(pid int, started string) (Info, error) {
	info, err := Lookup(pid)
	if err == nil && info.Started != started {
		return Info{}, ErrGone
	}
	return info, err
}

// Ended reports whether the process with this pid and start is known to be gone.
// It is false for one that cannot be checked.
func Ended(pid int, started string) bool {
	_, err := Find(pid, started)
	return errors.Is(err, ErrGone)
}

// WithFileIn returns the live processes for which dir holds a file PID.json. A
// missing folder holds none. The file may be left from an earlier use of the pid.
func WithFileIn(dir string) (live []Info, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			if info, err := Lookup(pid); err == nil {
				live = append(live, info)
			}
		}
	}
	return live, nil
}

// Ancestors yields the parent of pid, then its parent, and so on, for as long
// as they can be looked up. It does not yield pid itself.
func Ancestors(pid int) iter.Seq[Info] {
	return func(yield func(Info) bool) {
		// Pids can be reused while we walk, so the chain could be a loop.
		const maxDepth = 256
		info, err := Lookup(pid)
		for depth := 0; err == nil && depth < maxDepth; depth++ {
			if info, err = Lookup(info.Parent); err == nil && !yield(info) {
				return
			}
		}
	}
}

// Self returns the path by which this program was called. On Linux,
// os.Executable gives the file at the end of any links instead, which the next
// upgrade may remove.
func Self() (string, error) {
	resolved, err := os.Executable()
	if err != nil {
		return "", err
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil && files.Same(called, resolved) {
		return filepath.Abs(called)
	}
	return resolved, nil
}
