package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

// Both daemons are real. The agent is this process, which reads each beat from
// a pipe, ticks, and asks for the next at once.
func BenchmarkSoak(b *testing.B) {
	const beats = 100_000
	f := newFleet(b, 1, `deliver = ["tee", "inbox"]`)
	a, inbox := f.agents[0], filepath.Join(f.Work, "inbox")
	f.must(syscall.Mkfifo(inbox, 0o600))
	daemons := map[string]*rig.Process{}
	for _, name := range []string{"heartbeat", "watchdog"} {
		daemons[name] = f.Start(name, "run", "--log-file", filepath.Join(f.Work, name+".log"))
	}

	b.ReportMetric(0, "ns/op")
	for n := 1; n <= beats; n++ {
		_, err := a.Update(b.Context(), func(t *agent.Txn) error {
			t.Request(tick.CauseRetry, "", t.Now)
			return nil
		})
		f.must(err)
		message, err := os.ReadFile(inbox)
		f.must(err)
		_, err = a.Report(b.Context(), agent.Report{Message: string(message)})
		f.must(err)

		if n == beats/4 || n == beats {
			for name, p := range daemons {
				u := f.usage(p)
				b.ReportMetric(u.mib, fmt.Sprintf("MiB-%s-%d", name, n))
				b.ReportMetric(float64(u.descriptors), fmt.Sprintf("descriptors-%s-%d", name, n))
			}
			b.ReportMetric(diskMiB(f.HeartbeatHome()), fmt.Sprint("MiB-disk-", n))
		}
	}
}

func diskMiB(dir string) (mib float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // a temporary file may have gone
			mib += float64(info.Size()) / (1 << 20)
		}
		return nil
	})
	return mib
}
