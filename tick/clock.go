package tick

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime splits the time since boot. One clock stops in sleep; the other does not.
func uptime() (awake, asleep time.Duration) {
	awake = readClock(awakeClock)
	return awake, max(0, readClock(totalClock)-awake)
}

func readClock(id int32) time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(id, &ts) // fails only for a clock that the system lacks
	return time.Duration(ts.Nano())
}
