package wake

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const getTermios = unix.TIOCGETA

// inForeground reports whether a process is in the group that may read tty.
func inForeground(pid int, tty *os.File) (bool, error) {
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
