package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Process states, from sys/proc.h.
const stopped, zombie = 4, 5

// Lookup returns the process that has this pid now, or [ErrGone].
func Lookup(pid int) (Info, error) {
	if pid <= 0 || errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return Info{}, ErrGone
	}
	// The slice form tells "no such process" from an error: it is empty.
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Info{}, fmt.Errorf("process %d: %w", pid, err)
	}
	if len(found) == 0 || found[0].Proc.P_stat == zombie {
		return Info{}, ErrGone
	}
	p := found[0]
	return Info{
		PID:     pid,
		Parent:  int(p.Eproc.Ppid),
		Started: fmt.Sprintf("%d.%06d", p.Proc.P_starttime.Sec, p.Proc.P_starttime.Usec),
		Stopped: p.Proc.P_stat == stopped,
	}, nil
}

// StartTime returns when the process started, to the second, or the zero time.
func (p Info) StartTime() time.Time {
	whole, _, _ := strings.Cut(p.Started, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// InForeground reports whether a process is in the group that may read tty.
func InForeground(pid int, tty *os.File) (bool, error) {
	var device unix.Stat_t
	if err := unix.Fstat(int(tty.Fd()), &device); err != nil {
		return false, err
	}
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return false, fmt.Errorf("process %d: %w", pid, err)
	}
	return p.Eproc.Tdev == device.Rdev && p.Eproc.Pgid == p.Eproc.Tpgid, nil
}

// Args returns the command line of a process.
func Args(pid int) ([]string, error) {
	started, err := procArgs(pid)
	return started.args, err
}

// Environ returns the environment that a process started with, as KEY=value.
func Environ(pid int) ([]string, error) {
	started, err := procArgs(pid)
	return started.env, err
}

// PIDs lists the processes that can be seen.
func PIDs() (pids []int) {
	found, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid()) // what cannot be listed is not found
	for _, p := range found {
		pids = append(pids, int(p.Proc.P_pid))
	}
	return pids
}

// Program returns the file that a process runs, or "".
func Program(pid int) string {
	started, _ := procArgs(pid) // the process has ended, or is not ours
	return started.program
}

func procArgs(pid int) (invocation, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return invocation{}, fmt.Errorf("process %d: %w", pid, err)
	}
	return parseProcArgs(raw)
}
