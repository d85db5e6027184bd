package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/rig"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

// crowd fills the sandbox with copies of an agent that has had a beat every
// 30 minutes for two days. It returns the files that status has to read.
func crowd(b *testing.B, s *rig.Sandbox, agents int) (needed []string) {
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
			copied := s.Write(rename.Replace(path), rename.Replace(string(text)))
			if strings.Contains(filepath.Ext(path), ".json") || filepath.Dir(path) == h.Home.Agents() {
				needed = append(needed, copied)
			}
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return needed
}

// BenchmarkStatus times status for 1,000 agents, with both daemons running. Its
// yardstick is cat, on the same files.
func BenchmarkStatus(b *testing.B) {
	const agents, target = 1000, 200 * time.Millisecond
	s := rig.New(b)
	files := crowd(b, s, agents)
	s.Start("heartbeat", "run")
	s.Start("watchdog", "run")
	s.Eventually("every agent to be alive", func() bool {
		return strings.HasPrefix(s.Run("watchdog", "status").Stdout, fmt.Sprintf("All %d agents are alive", agents))
	})
	for name, args := range map[string][]string{"text": {"status"}, "json": {"status", "--json"}} {
		b.Run(name, func(b *testing.B) {
			var ours, yardstick []time.Duration
			for b.Loop() {
				yardstick = append(yardstick, Time(b, s.Command("cat", files...)))
				ours = append(ours, Time(b, s.Command("watchdog", args...)))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(Millis(Median(ours)), "ms")
			b.ReportMetric(Millis(target), "ms-target")
			b.ReportMetric(Millis(Median(yardstick)), "ms-cat")
			b.ReportMetric(float64(Median(ours))/float64(Median(yardstick)), "x-cat")
		})
	}
}
