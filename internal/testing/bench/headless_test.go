package bench

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A beat counts from `heartbeat now` to the end of its last process. The two
// conversations grow by a turn in each round.
func BenchmarkHeadlessBeat(b *testing.B) {
	const rounds = 41
	s := rig.New(b)
	c := claudetest.New(s)
	s.Must("heartbeat", "add", "night", "--headless")
	var bare struct {
		ID string `json:"session_id"`
	}
	if err := json.Unmarshal([]byte(s.Must("claude", "-p", "hello", "--output-format", "json")), &bare); err != nil {
		b.Fatal(err)
	}
	toTheEnd := func(input, program string, args ...string) time.Duration {
		cmd, start := s.Command(program, args...), time.Now()
		cmd.Stdin = strings.NewReader(input)
		Time(b, cmd)
		for len(s.Processes()) > 0 {
			if time.Sleep(5 * time.Millisecond); time.Since(start) > rig.Patience {
				b.Fatalf("these stay in memory: %v", s.Processes())
			}
		}
		return time.Since(start)
	}
	var ours, theirs []time.Duration
	for range rounds {
		ours = append(ours, toTheEnd("", "heartbeat", "now"))
		theirs = append(theirs, toTheEnd("Nothing is required of this wake.", "claude", "-p", "--resume", bare.ID, "--output-format", "json"))
	}
	if n := len(c.Model.Prompted("[heartbeat night ")); n != rounds || s.StatusOf("night").Verdict != "alive" {
		b.Fatalf("%d beats reached the model: %+v", n, s.StatusOf("night"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Millis(Median(ours)), "ms")
	b.ReportMetric(Millis(Median(theirs)), "ms-bare")
	b.ReportMetric(float64(Median(ours))/float64(Median(theirs)), "x-bare")
	b.ReportMetric(1.3, "x-target")
}
