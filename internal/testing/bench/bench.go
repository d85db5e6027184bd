// Package bench holds the benchmarks of the two real programs. Run them with
// "make bench". Each reports its figure beside a baseline from the same run,
// so that the result means something on any machine.
package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// Ratio runs the command that next returns in turn with an empty Go program,
// and reports the ratio of their median times beside the target. Next is not
// timed, and the command must succeed.
func Ratio(b *testing.B, target float64, next func() *exec.Cmd) {
	b.Helper()
	empty := filepath.Join(os.Getenv("HEARTBEAT_TEST_BIN"), "empty")
	if _, err := os.Stat(empty); err != nil {
		rig.Skip(b, "needs the programs that `make bench` builds")
	}
	var ours, baseline []time.Duration
	for b.Loop() {
		cmd := next()
		// The same files and environment, so that only the program differs.
		control := exec.Command(empty)
		control.Env, control.Dir = cmd.Env, cmd.Dir
		baseline = append(baseline, Time(b, control))
		ours = append(ours, Time(b, cmd))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Millis(Median(ours)), "ms")
	b.ReportMetric(Millis(Median(baseline)), "ms-empty")
	b.ReportMetric(float64(Median(ours))/float64(Median(baseline)), "x-empty")
	b.ReportMetric(target, "x-target")
}

// Time returns how long a command takes from start to exit. It must succeed.
func Time(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v", cmd, err)
	}
	return time.Since(start)
}

// Median returns the middle of some times.
func Median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// Millis returns d in milliseconds.
func Millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
