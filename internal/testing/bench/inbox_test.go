package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func BenchmarkSendToRoute(b *testing.B) {
	const rounds = 41
	for _, daemons := range [][]string{{"heartbeat", "watchdog"}, nil} {
		b.Run(fmt.Sprint(len(daemons), "-daemons"), func(b *testing.B) {
			f := newFleet(b, 1, `deliver = ["../route"]`)
			path, arrivals := f.stopwatch("route")
			f.must(os.WriteFile(path, []byte(stopwatch+"exec heartbeat tick\n"), 0o700))
			for _, name := range daemons {
				f.settled(f.Start(name, "run"))
			}
			toRoute := func(args ...string) time.Duration {
				cmd, start := f.Command("heartbeat", args...), time.Now()
				Time(b, cmd)
				return await(start, arrivals).Sub(start)
			}
			var send, now []time.Duration
			for range rounds {
				now, send = append(now, toRoute("now")), append(send, toRoute("send", "CI failed"))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(Millis(Median(send)), "ms")
			b.ReportMetric(Millis(Median(now)), "ms-now")
			b.ReportMetric(float64(Median(send))/float64(Median(now)), "x-now")
			b.ReportMetric(3, "x-target")
		})
	}
}

// The window falls between the start-up's last garbage and the collection that Go makes unasked after two minutes.
func BenchmarkTenThousandIdleJobs(b *testing.B) {
	const agents, jobs, settle, window = 100, 100, 30 * time.Second, time.Minute
	var tables strings.Builder
	for n := range jobs {
		triggers := []string{`every = "1d"`, fmt.Sprintf(`cron = "%d %d * * *"`, n%60, (time.Now().UTC().Hour()+12)%24)}
		fmt.Fprintf(&tables, "\n[[job]]\nname = 'j%d'\ntext = 'Look.'\n%s\n", n, triggers[n%2])
	}
	fleets := map[string]*fleet{"jobs": newFleet(b, agents, answering+tables.String()), "none": newFleet(b, agents, answering)}
	daemons := map[string][]*rig.Process{}
	for name, f := range fleets {
		for _, program := range []string{"heartbeat", "watchdog"} {
			daemons[name] = append(daemons[name], f.Start(program, "run"))
			f.settled(daemons[name][len(daemons[name])-1])
		}
	}
	if listed := strings.Count(fleets["jobs"].Must("watchdog", "status", "--json"), `"trigger"`); listed != agents*jobs {
		b.Fatalf("status lists %d jobs", listed)
	}
	time.Sleep(settle)
	count := func(name string) (wakeUps int, mib float64) {
		for _, p := range daemons[name] {
			wakeUps, mib = wakeUps+p.WakeUps(), mib+fleets[name].usage(p).mib
		}
		return wakeUps, mib
	}
	before := map[string]int{}
	for name := range fleets {
		before[name], _ = count(name)
	}
	time.Sleep(window)
	b.ReportMetric(0, "ns/op")
	for name := range fleets {
		wakeUps, mib := count(name)
		b.ReportMetric(float64(wakeUps-before[name]), "wake-ups-"+name)
		b.ReportMetric(mib, "MiB-both-"+name)
	}
}
