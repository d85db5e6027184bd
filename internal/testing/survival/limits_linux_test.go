package survival

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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

// peak returns the most memory that a running process has had.
func peak(s *rig.Sandbox, p *rig.Process) (bytes int) {
	_, rest, _ := strings.Cut(s.Read(fmt.Sprintf("/proc/%d/status", p.PID)), "VmHWM:")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		s.TB().Fatalf("%v has ended: %s", p, p.Output())
	}
	return bytes << 10
}

// serveBeside has both daemons meet the agent "loop", and then serve another, within the memory cap.
func serveBeside(s *rig.Sandbox, met func() bool) {
	s.TB().Helper()
	daemons := []*rig.Process{s.Start("heartbeat", "run"), s.Start("watchdog", "run")}
	s.Eventually("the daemons to meet the limit", met)
	s.Must("heartbeat", "add", "other", "--", "heartbeat", "tick", "other")
	s.WaitVerdict("other", "alive")
	s.Must("watchdog", "test-wake", "other")
	for _, p := range daemons {
		if used := peak(s, p); used > memoryCap {
			s.TB().Errorf("%v grew to %d MiB", p, used>>20)
		}
	}
}

func TestBothDaemonsOutlastAHugeFile(t *testing.T) {
	for _, file := range []string{
		"agents/loop.toml", "config.toml", "HEARTBEAT.md", "JOB.md", "alerts/agent-loop.json", "alerts/shared.json", "run/cluster.json",
		"state/loop/lease.json", "state/loop/ledger.json", "state/loop/inbox.json", "state/loop/incident.json", "state/loop/settings.toml",
		"state/loop/journal.jsonl", "state/loop/results/journal.jsonl",
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			s := rig.New(t)
			for _, prompt := range []string{"HEARTBEAT.md", "JOB.md"} {
				s.Write(filepath.Join(s.HeartbeatHome(), prompt), "A prompt.")
			}
			s.Must("heartbeat", "add", "loop", "--dir", s.HeartbeatHome(), "--prompt", "HEARTBEAT.md", "--", "heartbeat", "tick", "loop")
			s.Must("heartbeat", "job", "add", "loop", "triage", "--every", "1s", "--prompt", "JOB.md")
			if err := os.Truncate(s.Write(filepath.Join(s.HeartbeatHome(), file), ""), 1<<30); err != nil {
				t.Fatal(err)
			}
			// By then the job has been due, so every file has been wanted.
			due := time.Now().Add(2 * time.Second)
			serveBeside(s, func() bool { return time.Now().After(due) })
		})
	}
}

func TestBothDaemonsOutlastEndlessOutput(t *testing.T) {
	const flood = `["sh", "-c", "[ -e done ] && exit; head -c 200M /dev/zero; head -c 200M /dev/zero >&2; touch done"]`
	for key, rest := range map[string]string{
		"deliver":  "",
		"gate":     `deliver = ["heartbeat", "tick", "loop"]`,
		"on_alert": `deliver = ["heartbeat", "tick", "loop", "--failed", "auth"]`,
	} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			s := rig.New(t)
			s.Write(home.Dir(s.HeartbeatHome()).AgentFile("loop"), fmt.Sprintf("harness = 'command'\ndir = %q\nevery = '1s'\n%s = %s\n%s", s.Work, key, flood, rest))
			serveBeside(s, func() bool { return s.Exists("done") })
		})
	}
}
