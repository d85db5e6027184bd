// Package proc identifies processes in a way that survives the reuse of a pid.
package proc

import (
	"errors"
	"os"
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

// In returns the processes that can be seen to work in a folder. On macOS these
// are the ones that a shell started there.
func In(dir string) []Info {
	var found []Info
	for _, pid := range PIDs() {
		if !SameFile(WorkingDir(pid), dir) {
			continue
		}
		if info, err := Lookup(pid); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// SameFile reports whether two paths lead to one file or folder, which exists.
// A process need not spell its folder or its program as we do.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Find returns the process with this pid and start, or [ErrGone].
func Find(pid int, started string) (Info, error) {
	info, err := Lookup(pid)
	if err == nil && info.Started != started {
		return Info{}, ErrGone
	}
	return info, err
}
