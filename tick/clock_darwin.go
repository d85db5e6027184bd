package tick

import (
	"sync"

	"golang.org/x/sys/unix"
)

const awakeClock, totalClock = unix.CLOCK_UPTIME_RAW, unix.CLOCK_MONOTONIC_RAW

var bootID = sync.OnceValue(func() string {
	// Without an id every boot looks the same, and a reboot reads as a step.
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})
