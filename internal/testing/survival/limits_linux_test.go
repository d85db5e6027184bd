package survival

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestAnAgentIsFoundAfterFileEventsOverflow(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if err != nil {
		t.Fatal(err)
	}
	s := rig.New(t)
	s.Must("heartbeat", "add", "first", "--", "heartbeat", "tick", "first")
	scheduler := s.Start("heartbeat", "run")
	s.WaitVerdict("first", "alive")

	scheduler.Signal(syscall.SIGSTOP)
	// Like events in a row are merged, so two files take turns.
	agents := home.Dir(s.HeartbeatHome()).Agents()
	noise := []string{s.Write(filepath.Join(agents, "a"), ""), s.Write(filepath.Join(agents, "b"), "")}
	queued, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	for i := range 2 * queued {
		if err := os.Chmod(noise[i%2], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.Write(filepath.Join(agents, "second.toml"), "harness = 'command'\ndeliver = ['heartbeat', 'tick', 'second']")
	scheduler.Signal(syscall.SIGCONT)

	s.WaitVerdict("second", "alive")
	s.Eventually("the loss to be logged", func() bool { return strings.Contains(scheduler.Output(), "file events were lost") })
}
