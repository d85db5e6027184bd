package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/cluster/node"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/testing/bench"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

// A crowd is so many agents that are alive, and not shared, on a machine with no human.
type crowd struct {
	cluster.Agents
	cluster.Human
	size int
}

func (crowd) Shared() map[string]cluster.Local { return nil }
func (crowd) Worried(spool.Subject) bool       { return false }

func (c crowd) Summaries() map[string]cluster.Summary {
	all := map[string]cluster.Summary{}
	for i := range c.size {
		all[fmt.Sprint("agent-", i)] = cluster.Summary{Verdict: tick.Alive, Generation: 7}
	}
	return all
}

// simulate has real members join for machines that do not exist, and returns one that does.
func simulate(ctx context.Context, b *testing.B, machines, agents int) *machine {
	b.Helper()
	endpoints := []string{clustertest.StartEtcd(rig.New(b)).URL}
	store := node.Dial(config.Cluster{Endpoints: endpoints})
	defer store.Close()
	for i := range machines {
		m := &cluster.Member{
			Name: fmt.Sprint("machine-", i), TTL: cluster.TTL(time.Hour), Store: store, Agents: crowd{size: agents}, Human: crowd{},
			Now: tick.Now, Save: func(cluster.Session) error { return nil },
		}
		m.Resume(cluster.Session{}, "here", m.Name)
		err := m.Renew(ctx)
		if err == nil {
			_, err = m.Reconcile(ctx)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	viewer := newMachine(b, "viewer", endpoints)
	viewer.Start("watchdog", "run")
	viewer.awaitPeer("viewer", "up")
	if last := viewer.peer(fmt.Sprint("machine-", machines-1)); len(last.Agents) != agents {
		b.Fatal(last)
	}
	return viewer
}

// BenchmarkStatusOfAllMachines compares 100 machines of 100 agents with 10.
func BenchmarkStatusOfAllMachines(b *testing.B) {
	few, many := simulate(b.Context(), b, 10, 100), simulate(b.Context(), b, 100, 100)
	for name, args := range map[string][]string{"text": {"status", "--all"}, "json": {"status", "--all", "--json"}} {
		b.Run(name, func(b *testing.B) {
			var small, large []time.Duration
			for b.Loop() {
				small, large = append(small, bench.Time(b, few.Command("watchdog", args...))), append(large, bench.Time(b, many.Command("watchdog", args...)))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bench.Millis(bench.Median(small)), "ms-10")
			b.ReportMetric(bench.Millis(bench.Median(large)), "ms-100")
			b.ReportMetric(float64(bench.Median(large))/float64(bench.Median(small)), "x")
			b.ReportMetric(10, "x-target")
		})
	}
}

// BenchmarkTrafficToEtcd counts the bytes both ways for a minute, in which each agent
// beats once. One agent in ten is shared.
func BenchmarkTrafficToEtcd(b *testing.B) {
	const window = time.Minute
	sizes, nodes := []int{10, 1000}, map[int]*clustertest.Etcd{}
	for _, size := range sizes {
		nodes[size] = clustertest.StartEtcd(rig.New(b))
		m := newMachine(b, "desk", []string{nodes[size].URL})
		for i := range size {
			m.Write(filepath.Join(m.HeartbeatHome(), "agents", fmt.Sprint("agent-", i, ".toml")), fmt.Sprintf(
				"harness = 'command'\ndeliver = ['heartbeat', 'tick', 'agent-%d']\nevery = '%s'\nshared = %t\nnotify = []", i, window, i%10 == 0))
		}
		m.start().Eventually("every agent to be alive", func() bool {
			return strings.Contains(m.Run("watchdog", "status").Stdout, fmt.Sprintf("All %d agents are alive", size))
		})
	}
	counter := regexp.MustCompile(`(?m)^etcd_network_client_grpc_(?:sent|received)_bytes_total (.*)$`)
	traffic := func(size int) (bytes float64) {
		for _, match := range counter.FindAllStringSubmatch(nodes[size].Get("/metrics"), -1) {
			n, _ := strconv.ParseFloat(match[1], 64) // a ratio of zeros shows
			bytes += n
		}
		return bytes
	}
	time.Sleep(5 * time.Second) // for the last verdicts to be published
	small, large := traffic(sizes[0]), traffic(sizes[1])
	time.Sleep(window)
	small, large = traffic(sizes[0])-small, traffic(sizes[1])-large
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small, "B/min-10")
	b.ReportMetric(large, "B/min-1000")
	b.ReportMetric(large/small, "x")
}
