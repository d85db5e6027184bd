package tick

import (
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const awakeClock, totalClock = unix.CLOCK_MONOTONIC, unix.CLOCK_BOOTTIME

var bootID = sync.OnceValue(func() string {
	// Without an id every boot looks the same, and a reboot reads as a step.
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})
