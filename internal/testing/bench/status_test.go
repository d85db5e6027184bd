package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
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

// BenchmarkStatusOfClaudeCode times status for 1,000 idle conversations, each with
// its own folder, hooks and process. The processes only sleep.
func BenchmarkStatusOfClaudeCode(b *testing.B) {
	const agents = 1000
	f := newFleet(b, 0, "")
	config := filepath.Join(f.Home, ".claude")
	for i := range agents {
		name := fmt.Sprint("agent-", i)
		f.Write(f.registry.Home.AgentFile(name), fmt.Sprintf("harness = \"claude-code\"\ndir = %q\n", f.Mkdir(name)))
		a, err := f.registry.Open(name)
		f.must(err)
		_, err = a.Wire(f.Binary("heartbeat"))
		f.must(err)
		process, err := proc.Lookup(f.Start("sleep", "3600").PID)
		f.must(err)
		_, err = a.Arm(b.Context(), agent.Arming{Owner: &tick.Owner{
			Session: tick.Session{ID: name, PID: process.PID, Started: process.Started},
			Address: tick.Address{"config": config, "log": f.Write(name+".jsonl", `{"permissionMode":"default"}`+"\n")},
		}})
		f.must(err)
		f.tick(a, tick.Now())
		ticks, _, _ := strings.Cut(process.Started, "@")
		f.WriteJSON(filepath.Join(config, "sessions", fmt.Sprint(process.PID, ".json")), map[string]any{
			"pid": process.PID, "procStart": ticks, "sessionId": name, "status": "idle", "messagingSocketPath": "inbox",
		})
	}
	f.Start("heartbeat", "run")
	f.Start("watchdog", "run")
	f.Eventually("every agent to be alive", func() bool {
		return strings.HasPrefix(f.Run("watchdog", "status").Stdout, fmt.Sprintf("All %d agents are alive", agents))
	})
	var times []time.Duration
	for b.Loop() {
		times = append(times, Time(b, f.Command("watchdog", "status")))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Millis(Median(times)), "ms")
	b.ReportMetric(200, "ms-target")
}
