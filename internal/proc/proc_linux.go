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

	"github.com/heartbeat/heartbeat/tick"
)

// Lookup returns the process that has this pid now, or [ErrGone].
func Lookup(pid int) (Info, error) {
	stat, err := read(pid, "stat")
	if err != nil {
		return Info{}, err
	}
	// The program's name may hold anything, so count fields from its end.
	const state, parent, startTicks = 0, 1, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTicks {
		return Info{}, fmt.Errorf("process %d: short stat file", pid)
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

func all() (pids []int) {
	entries, _ := os.ReadDir("/proc") // what cannot be listed is not found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func workingDir(pid int) string { return fmt.Sprintf("/proc/%d/cwd", pid) }

func read(pid int, name string) ([]byte, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return nil, ErrGone
	}
	return data, err
}
