package wake

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TCGETS

// inForeground reports whether a process is in the group that may read tty.
func inForeground(pid int, tty *os.File) (bool, error) {
	var device unix.Stat_t
	if err := unix.Fstat(int(tty.Fd()), &device); err != nil {
		return false, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return false, err
	}
	var (
		skipped           string
		group, foreground int
		terminal          int32
	)
	afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
	if _, err := fmt.Sscan(afterName, &skipped, &skipped, &group, &skipped, &terminal, &foreground); err != nil {
		return false, fmt.Errorf("process %d: %w", pid, err)
	}
	return terminal == int32(device.Rdev) && group == foreground, nil
}
