package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// wakeUps counts how often the threads of a process have gone to sleep.
func wakeUps(pid int) (total int) {
	count := regexp.MustCompile(`(?m)^voluntary_ctxt_switches:\s+(\d+)`)
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, thread := range threads {
		status, _ := os.ReadFile(thread) // it may have just ended
		if match := count.FindSubmatch(status); match != nil {
			n, _ := strconv.Atoi(string(match[1]))
			total += n
		}
	}
	return total
}

func TestIdleDaemonsDoNotWakeUp(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	owner := box.Start("sleep", "600")
	box.Write("HEARTBEAT.md", "Water the plants.")
	box.Must("heartbeat", "add", "brian", "--prompt", "HEARTBEAT.md", "--pid", strconv.Itoa(owner.PID), "--", "answer")
	scheduler, watchdog := box.Start("heartbeat", "run"), box.Start("watchdog", "run")
	box.WaitVerdict("brian", "alive")
	box.Eventually("both daemons", func() bool { return box.Status().ExitStatus == 0 })

	// It is longer than any pace at which the daemons look at a troubled agent.
	const quiet = 12 * time.Second
	last, since := 0, time.Now()
	box.Eventually(fmt.Sprintf("%v in which neither daemon wakes", quiet), func() bool {
		if now := wakeUps(scheduler.PID) + wakeUps(watchdog.PID); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > quiet
	})
	if last == 0 || box.Status().ExitStatus != 0 {
		t.Errorf("after %d wake-ups, the daemons are quiet because they are not there", last)
	}
}
