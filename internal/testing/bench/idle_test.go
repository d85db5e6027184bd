package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

const quietAgent = `deliver = ["true"]`

// The window is longer than the two minutes after which Go collects garbage unasked.
func BenchmarkIdle(b *testing.B) {
	const window = 130 * time.Second
	type setup struct {
		*fleet
		programs map[string]*rig.Process
		before   map[string]usage
	}
	var setups []setup
	for _, n := range []int{1, 1000} {
		f := newFleet(b, n, quietAgent)
		var files []string
		for _, a := range f.agents {
			files = append(files, filepath.Join(a.Folder, "tick.json"))
		}
		s := setup{f, map[string]*rig.Process{"monit": f.monit(90*time.Minute, "/bin/true", files...)}, map[string]usage{}}
		for _, name := range []string{"heartbeat", "watchdog"} {
			s.programs[name] = f.Start(name, "run")
			f.settled(s.programs[name])
		}
		setups = append(setups, s)
	}
	for _, s := range setups {
		for name, p := range s.programs {
			s.before[name] = s.usage(p)
		}
	}
	time.Sleep(window)

	b.ReportMetric(0, "ns/op")
	for _, s := range setups {
		cpu, n := map[string]float64{}, len(s.agents)
		for name, p := range s.programs {
			u := s.usage(p)
			cpu[name] = Millis(u.cpu-s.before[name].cpu) / window.Minutes()
			b.ReportMetric(u.mib, fmt.Sprintf("MiB-%s-%d", name, n))
		}
		ours := cpu["heartbeat"] + cpu["watchdog"]
		b.ReportMetric(ours, fmt.Sprint("cpu-ms/min-both-", n))
		b.ReportMetric(cpu["monit"], fmt.Sprint("cpu-ms/min-monit-", n))
		b.ReportMetric(cpu["monit"]/ours, fmt.Sprint("x-less-cpu-", n))
	}
}

func BenchmarkTenTimesTheAgents(b *testing.B) {
	measure := func(n int) map[string]float64 {
		f, got := newFleet(b, n, quietAgent), map[string]float64{}
		for _, name := range []string{"heartbeat", "watchdog"} {
			u := f.settled(f.Start(name, "run"))
			got[name+"-start"], got[name+"-memory"] = Millis(u.cpu), u.mib
			got[name+"-descriptors"], got[name+"-watches"] = float64(u.descriptors), float64(u.watches)
		}
		var status []time.Duration
		for range 7 {
			status = append(status, Time(b, f.Command("watchdog", "status", "--json")))
		}
		got["status"] = Millis(Median(status))
		b.Logf("%d agents, in ms and MiB: %v", n, got)
		return got
	}
	small, large := measure(1000), measure(10_000)
	b.ReportMetric(0, "ns/op")
	for what := range small {
		b.ReportMetric(large[what]/small[what], "x-"+what)
	}
}
