package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

// answering is an agent that reports each message at once.
const answering = `deliver = ["heartbeat", "tick", "NAME"]`

var daemonNames = []string{"heartbeat", "watchdog"}

// stagger spreads the agents' last beats evenly over the default cadence, which starts now.
func (f *fleet) stagger() {
	const cadence = 30 * time.Minute
	now := tick.Now()
	for i, a := range f.agents {
		last := now.Add(-cadence * time.Duration(i) / time.Duration(len(f.agents)))
		f.must(a.Store.Update(f.b.Context(), func(s *tick.State) error {
			s.Lease.Restarted, s.Ledger.Sent.At, s.Ledger.Slot, s.Ledger.Answered, s.Tick.At = last.Add(-cadence), last, last, last, last
			return nil
		}))
	}
}

// startBesideMonit starts both daemons, and monit with a check of each tick file.
func (f *fleet) startBesideMonit() map[string]*rig.Process {
	var files []string
	for _, a := range f.agents {
		files = append(files, filepath.Join(a.Folder, "tick.json"))
	}
	programs := map[string]*rig.Process{"monit": f.monit(90*time.Minute, "/bin/true", files...)}
	for _, name := range daemonNames {
		programs[name] = f.Start(name, "run", "--log-file", filepath.Join(f.Work, name+".log"))
	}
	return programs
}

func (f *fleet) ticks() (total uint64) {
	for _, a := range f.agents {
		s, err := a.Store.Load()
		f.must(err)
		total += s.Tick.N
	}
	return total
}

// beat has the scheduler send an agent a beat, and waits for its tick.
func (f *fleet) beat(a *agent.Agent) {
	before, err := a.Update(f.b.Context(), func(t *agent.Txn) error {
		t.Request(tick.CauseRetry, "", t.Now)
		return nil
	})
	f.must(err)
	f.Eventually("a tick", func() bool {
		s, _ := a.Store.Load()
		return s.Tick.N > before.Tick.N
	})
}

// BenchmarkProcessorTimeAtWork counts the daemons' own time, and not that of the agents' commands.
// The window is longer than the two minutes after which Go collects garbage unasked.
func BenchmarkProcessorTimeAtWork(b *testing.B) {
	const warmUp, window = 20 * time.Second, 130 * time.Second
	f := newFleet(b, fleetSize, answering)
	f.stagger()
	programs, cpu := f.startBesideMonit(), map[string]time.Duration{}
	time.Sleep(warmUp)
	ticks := f.ticks()
	for name, p := range programs {
		cpu[name] = -f.usage(p).cpu
	}
	time.Sleep(window)
	for name, p := range programs {
		cpu[name] += f.usage(p).cpu
		b.ReportMetric(Millis(cpu[name])/window.Minutes(), "cpu-ms/min-"+name)
	}
	ticks = f.ticks() - ticks
	ours := cpu["heartbeat"] + cpu["watchdog"]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ticks), "beats")
	b.ReportMetric(Millis(ours)/float64(ticks), "cpu-ms/beat")
	b.ReportMetric(float64(cpu["monit"])/float64(ours), "x-less-cpu")
	b.ReportMetric(10, "x-target")
}

// BenchmarkMemoryAtWork measures just after the last of 1,000 beats.
func BenchmarkMemoryAtWork(b *testing.B) {
	const beats = 1000
	for _, n := range []int{1, fleetSize} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			f := newFleet(b, n, answering)
			programs := f.startBesideMonit()
			for i := range beats {
				f.beat(f.agents[i%n])
			}
			monit := f.usage(programs["monit"])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(monit.mib, "MiB-monit")
			for _, name := range daemonNames {
				u := f.usage(programs[name])
				b.ReportMetric(u.mib, "MiB-"+name)
				b.ReportMetric(u.private, "MiB-anon-"+name)
				b.ReportMetric(u.mib/monit.mib, "x-"+name)
			}
			b.ReportMetric(3, "x-target")
		})
	}
}

// BenchmarkTenTimesTheAgents has each daemon start, and then serve a beat to one agent in ten.
func BenchmarkTenTimesTheAgents(b *testing.B) {
	measure := func(n int) map[string]float64 {
		f, got, daemons := newFleet(b, n, answering), map[string]float64{}, map[string]*rig.Process{}
		for _, name := range daemonNames {
			daemons[name] = f.Start(name, "run")
			got[name+"-start"] = Millis(f.settled(daemons[name]).cpu)
		}
		for _, a := range f.agents[:n/10] {
			f.beat(a)
		}
		for name, p := range daemons {
			u := f.usage(p)
			got[name+"-beats"], got[name+"-memory"] = Millis(u.cpu)-got[name+"-start"], u.mib
			got[name+"-descriptors"], got[name+"-watches"] = float64(u.descriptors), float64(u.watches)
		}
		var status []time.Duration
		for range 5 {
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

// BenchmarkTooManyAgents starts each daemon on one agent more than it serves. They keep their own timers.
func BenchmarkTooManyAgents(b *testing.B) {
	f := newFleet(b, 0, "")
	for i := range home.MaxAgents + 1 {
		f.must(os.WriteFile(f.registry.Home.AgentFile(fmt.Sprint("agent-", i)), []byte("harness = 'command'\ndeliver = ['true']\ntimer = 'agent'"), 0o600))
	}
	b.ReportMetric(0, "ns/op")
	for _, name := range daemonNames {
		p := f.Start(name, "run")
		u := f.settled(p)
		if !strings.Contains(p.Output(), fmt.Sprint(home.MaxAgents, " agents")) {
			b.Errorf("%s does not name the limit", name)
		}
		b.ReportMetric(u.cpu.Seconds(), "cpu-s-"+name)
		b.ReportMetric(u.mib, "MiB-"+name)
	}
}
