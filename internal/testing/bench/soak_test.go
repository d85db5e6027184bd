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

// Both daemons are real. The agent is this process, which reads each message from a pipe, replies,
// and asks for the next at once. One in five is a job's run, and every other of those is forwarded.
func BenchmarkSoak(b *testing.B) {
	const beats = 100_000
	f := newFleet(b, 1, `deliver = ["tee", "../inbox"]
on_alert = ["true"]
[[job]]
name = "triage"
every = "1d"
text = "Triage."
forward = "unless-quiet"`)
	a, inbox := f.agents[0], filepath.Join(f.Work, "inbox")
	f.must(syscall.Mkfifo(inbox, 0o600))
	daemons := map[string]*rig.Process{}
	for _, name := range []string{"heartbeat", "watchdog"} {
		daemons[name] = f.Start(name, "run", "--log-file", filepath.Join(f.Work, name+".log"))
	}

	b.ReportMetric(0, "ns/op")
	for n := 1; n <= beats; n++ {
		_, err := a.Update(b.Context(), func(t *agent.Txn) error {
			if n%5 == 0 {
				t.RunByHand("triage", t.Now)
			} else {
				t.Request(tick.CauseRetry, "", t.Now)
			}
			return nil
		})
		f.must(err)
		message, err := os.ReadFile(inbox)
		f.must(err)
		reply := "HEARTBEAT_OK"
		if n%10 == 0 {
			reply = fmt.Sprint("Build ", n, " is red.")
		}
		_, err = a.Report(b.Context(), agent.Report{Message: string(message), Reply: reply})
		f.must(err)

		if n == beats/2 || n == beats {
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
