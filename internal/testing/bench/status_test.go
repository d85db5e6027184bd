package bench

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// The target: status of fleetSize agents takes at most statusTarget times as
// long as cat takes to read the same files.
const fleetSize, statusTarget = 1000, 2

// cloneAgents fills the sandbox with copies of an agent that has had a beat
// every 30 minutes for two days.
func cloneAgents(b *testing.B, s *rig.Sandbox, agents int) {
	b.Helper()
	const model = "agent-model"
	h := statustest.New(b)
	h.Add(model, "de5b56e9", 48*time.Hour).Beats(0)
	err := filepath.WalkDir(string(h.Home), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains(path, model) {
			return err
		}
		text, err := os.ReadFile(path)
		for i := range agents {
			rename := strings.NewReplacer(string(h.Home), s.HeartbeatHome(), model, fmt.Sprintf("agent-%05d", i))
			s.Write(rename.Replace(path), rename.Replace(string(text)))
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
}

// homeFiles returns the files of a home folder that status reads.
func homeFiles(s *rig.Sandbox) (files []string) {
	for _, pattern := range []string{
		"agents/*", "state/*/key.json", "state/*/lease.json", "state/*/tick.json", "state/*/ledger.json", "state/*/journal.jsonl",
	} {
		found, _ := filepath.Glob(filepath.Join(s.HeartbeatHome(), pattern)) // the pattern is valid
		files = append(files, found...)
	}
	return files
}

// timeStatus starts both daemons, and then runs status in turn with cat,
// which reads each file once. Status uses every core, so processor time is
// reported too.
func timeStatus(b *testing.B, s *rig.Sandbox, files []string) {
	b.Helper()
	const rounds = 15
	s.Start("heartbeat", "run")
	s.Start("watchdog", "run")
	s.Eventually("every agent to be alive", func() bool {
		return strings.HasPrefix(s.Run("watchdog", "status").Stdout, fmt.Sprintf("All %d agents are alive", fleetSize))
	})
	for name, args := range map[string][]string{"text": {"status"}, "json": {"status", "--json"}} {
		b.Run(name, func(b *testing.B) {
			var ours, baseline []time.Duration
			var ourCPU, baselineCPU time.Duration
			for range rounds {
				cat, status := s.Command("cat", files...), s.Command("watchdog", args...)
				baseline, ours = append(baseline, Time(b, cat)), append(ours, Time(b, status))
				baselineCPU, ourCPU = baselineCPU+cpuTime(cat), ourCPU+cpuTime(status)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(files)), "files")
			b.ReportMetric(Millis(Median(ours)), "ms")
			b.ReportMetric(Millis(Median(baseline)), "ms-cat")
			b.ReportMetric(float64(Median(ours))/float64(Median(baseline)), "x-cat")
			b.ReportMetric(float64(ourCPU)/float64(baselineCPU), "x-cat-cpu")
			b.ReportMetric(statusTarget, "x-target")
		})
	}
}

func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkStatus times status for agents of the command harness.
func BenchmarkStatus(b *testing.B) {
	s := rig.New(b)
	cloneAgents(b, s, fleetSize)
	timeStatus(b, s, homeFiles(s))
}
