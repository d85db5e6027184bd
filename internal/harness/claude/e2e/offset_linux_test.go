package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// bytesRead returns how much a process has read in its life, from files of any kind.
func (w *world) bytesRead(pid int) (n int) {
	w.t.Helper()
	if _, err := fmt.Sscanf(w.Read(fmt.Sprintf("/proc/%d/io", pid)), "rchar: %d", &n); err != nil {
		w.t.Fatal(err)
	}
	return n
}

func TestAnOpenTurnsLogIsReadFromAnOffsetAndAnIdleAgentsNotAtAll(t *testing.T) {
	const (
		history = 32 << 20
		growth  = 6 << 20
		// It is longer than the pace at which an open turn is read.
		quiet = 12 * time.Second
	)
	w := newWorld(t)
	w.add(hourly)
	session := w.claude.Start()
	session.Say("hello")
	session.WaitSaved()
	logs, _ := filepath.Glob(filepath.Join(w.claude.Config, "projects", "*", session.SessionID()+".jsonl"))
	grow := func(size int) {
		t.Helper()
		f, err := os.OpenFile(logs[0], os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		line := fmt.Sprintf(`{"type":"user","timestamp":%q,"filler":%q}`+"\n", time.Now().Format(time.RFC3339), strings.Repeat("x", 4<<10))
		if _, err := f.WriteString(strings.Repeat(line, size/len(line))); err != nil {
			t.Fatal(err)
		}
	}
	grow(history)

	w.model.Hold()
	w.Must("heartbeat", "now")
	w.model.WaitPrompt(beatMark)
	grow(growth)
	watchdog := w.Start("watchdog", "run").PID
	readsAtMost := func(most int) {
		t.Helper()
		last, since := w.bytesRead(watchdog), time.Now()
		w.Eventually(fmt.Sprintf("%v in which the watchdog reads at most %d bytes", quiet, most), func() bool {
			if n := w.bytesRead(watchdog); n > last+most {
				last, since = n, time.Now()
			}
			return time.Since(since) > quiet
		})
	}
	w.Eventually("the turn's records to be read", func() bool { return w.bytesRead(watchdog) > growth })
	readsAtMost(growth / 10)
	if n := w.bytesRead(watchdog); n > history {
		t.Errorf("the watchdog has read %d bytes, and the turn has only %d", n, growth)
	}

	w.model.Release()
	w.await(0, entry{Event: "answer"})
	readsAtMost(0)
}
