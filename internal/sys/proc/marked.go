package proc

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// KillMarked kills each process that has inherited a variable, given as KEY=value, and
// returns once none is left. That finds a child which has left its parent's group.
func KillMarked(variable string) {
	const rounds, pause = 100, 10 * time.Millisecond // one that waits for a disk cannot die yet
	for range rounds {
		found := false
		for _, pid := range PIDs() {
			if env, _ := Environ(pid); pid != os.Getpid() && slices.Contains(env, variable) {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
		if !found {
			return
		}
		time.Sleep(pause)
	}
}
