package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/tick"
)

// The indexes of fields in the result of [stat].
const state, parent, group, terminal, foreground, startTicks = 0, 1, 2, 4, 5, 19

// Lookup returns the process that has this pid now, or [ErrGone].
func Lookup(pid int) (Info, error) {
	fields, err := stat(pid)
	if err != nil {
		return Info{}, err
	}
	if fields[state] == "Z" || fields[state] == "X" {
		return Info{}, ErrGone
	}
	ppid, err := strconv.Atoi(fields[parent])
	if err != nil {
		return Info{}, fmt.Errorf("process %d: %w", pid, err)
	}
	return Info{
		PID:     pid,
		Parent:  ppid,
		Started: fields[startTicks] + "@" + tick.Now().Boot,
		Stopped: strings.EqualFold(fields[state], "T"),
	}, nil
}

// StartTicks is when the process started, in the kernel's clock ticks since boot.
func (p Info) StartTicks() string {
	ticks, _, _ := strings.Cut(p.Started, "@")
	return ticks
}

// StartTime returns when the process started, or the zero time.
func (p Info) StartTime() time.Time {
	const clockTick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs
	var up unix.Timespec
	ticks, err := strconv.ParseInt(p.StartTicks(), 10, 64)
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(ticks)*clockTick - time.Duration(up.Nano()))
}

// InForeground reports whether a process is in the group that may read tty.
func InForeground(pid int, tty *os.File) (bool, error) {
	var device unix.Stat_t
	if err := unix.Fstat(int(tty.Fd()), &device); err != nil {
		return false, err
	}
	fields, err := stat(pid)
	if err != nil {
		return false, err
	}
	return fields[terminal] == strconv.Itoa(int(int32(device.Rdev))) && fields[group] == fields[foreground], nil
}

// Args returns the command line of a process.
func Args(pid int) ([]string, error) {
	line, err := read(pid, "cmdline")
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimRight(string(line), "\x00"), "\x00"), nil
}

// Environ returns the environment that a process started with, as KEY=value.
func Environ(pid int) ([]string, error) {
	raw, err := read(pid, "environ")
	return strings.FieldsFunc(string(raw), func(r rune) bool { return r == 0 }), err
}

// PIDs lists the processes that can be seen.
func PIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc") // what cannot be listed is not found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Program returns the file that a process runs, or "".
func Program(pid int) string {
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // the process has ended, or is not ours
	return program
}

// stat returns the fields after the program's name, which may hold anything.
func stat(pid int) ([]string, error) {
	line, err := read(pid, "stat")
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= startTicks {
		return nil, fmt.Errorf("process %d: short stat file", pid)
	}
	return fields, nil
}

func read(pid int, name string) ([]byte, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return nil, ErrGone
	}
	return data, err
}
