//go:build !maclike

package cmd

import (
	"fmt"
	"strconv"
	"testing"
	"time"
)

func TestIdleDaemonsDoNotWakeUp(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	owner := box.Start("sleep", "600")
	box.Write("HEARTBEAT.md", "Water the plants.")
	box.Must("heartbeat", "add", "brian", "--prompt", "HEARTBEAT.md", "--pid", strconv.Itoa(owner.PID), "--", "answer")
	// Nor do jobs, a reminder and a report wake them before their time.
	later := time.Now().UTC().Add(6 * time.Hour).Format("15:04")
	box.Must("heartbeat", "add", "brian", "--report", later)
	box.Must("heartbeat", "job", "add", "triage", "--every", "1d", "--text", "Sort the mail.")
	box.Must("heartbeat", "job", "add", "mail", "--watch", "mail/", "--text", "File it.")
	box.Must("heartbeat", "send", "Check in", "--at", later)
	scheduler, watchdog := box.Start("heartbeat", "run"), box.Start("watchdog", "run")
	box.WaitVerdict("brian", "alive")
	box.Eventually("both daemons", func() bool { return box.Status().ExitStatus == 0 })

	// It is longer than any pace at which the daemons look at a troubled agent.
	const quiet = 12 * time.Second
	last, since := 0, time.Now()
	box.Eventually(fmt.Sprintf("%v in which neither daemon wakes", quiet), func() bool {
		if now := scheduler.WakeUps() + watchdog.WakeUps(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > quiet
	})
	if last == 0 || box.Status().ExitStatus != 0 {
		t.Errorf("after %d wake-ups, the daemons are quiet because they are not there", last)
	}
}
