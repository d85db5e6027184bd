// Package proc identifies processes in a way that survives the reuse of a pid.
package proc

import "errors"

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

// Find returns the process with this pid and start, or [ErrGone].
func Find(pid int, started string) (Info, error) {
	info, err := Lookup(pid)
	if err == nil && info.Started != started {
		return Info{}, ErrGone
	}
	return info, err
}
