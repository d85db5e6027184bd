package claude

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/proc"
)

// startTicks is when p started, in the kernel's clock ticks since boot.
func startTicks(p proc.Info) string {
	ticks, _, _ := strings.Cut(p.Started, "@")
	return ticks
}

// wrote reports whether s is from p, and not from an earlier holder of its pid.
func wrote(p proc.Info, s status) bool { return s.ProcStart == startTicks(p) }

// startTime returns when p started, or the zero time.
func startTime(p proc.Info) time.Time {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs
	var up unix.Timespec
	ticks, err := strconv.ParseInt(startTicks(p), 10, 64)
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(ticks)*tick - time.Duration(up.Nano()))
}
