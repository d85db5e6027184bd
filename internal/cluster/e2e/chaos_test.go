package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

var (
	faultCount = flag.Int("faults", 5, "how many faults TestFaults injects; the kinds take turns")
	faultSeed  = flag.Uint64("seed", 1, "chooses their victims and lengths")
)

const chaosTTL, jobPeriod = 4 * time.Second, 2 * time.Second

// A site is three etcd nodes and three machines, each on a host of its own, with one shared agent.
type site struct {
	*rig.Sandbox
	rand      *rand.Rand
	nodes     []*clustertest.Etcd
	nodeHosts []*clustertest.Host
	machines  []*machine
}

func newSite(tb testing.TB, ttl time.Duration) *site {
	tb.Helper()
	s := &site{Sandbox: rig.New(tb), rand: rand.New(rand.NewPCG(*faultSeed, 0))}
	network, certs := clustertest.NewNetwork(s.Sandbox), clustertest.NewCerts(s.Sandbox, "ca")
	s.nodeHosts = []*clustertest.Host{network.AddHost(), network.AddHost(), network.AddHost()}
	s.nodes = clustertest.StartCluster(s.Sandbox, s.nodeHosts, certs)
	for i, name := range []string{"desk", "laptop", "server"} {
		cert, key := certs.Issue(name)
		// Each machine begins with the node of its own number, as if they shared a site.
		m := newMachine(tb, name, []string{s.nodes[i].URL, s.nodes[(i+1)%3].URL, s.nodes[(i+2)%3].URL},
			fmt.Sprintf("cluster_ttl = '%s'\ncluster_ca = %q\ncluster_cert = %q\ncluster_key = %q", ttl, certs.CA, cert, key))
		m.host = network.AddHost()
		m.add(answers, "every = '1s'", "grace = '1h'", "[[job]]", "name = 'triage'", fmt.Sprintf("every = '%s'", jobPeriod), "text = 'Triage.'")
		s.machines = append(s.machines, m.start())
	}
	return s
}

// ticker waits for a tick on a machine other than the one numbered not, and returns its number.
func (s *site) ticker(not int) (owner int) {
	since := time.Now()
	s.Eventually("a beat to arrive", func() bool {
		owner = slices.IndexFunc(s.machines, func(m *machine) bool { return slices.Index(s.machines, m) != not && m.load().Tick.At.Wall.After(since) })
		return owner >= 0
	})
	return owner
}

// A fault begins on the machine with this number, which owns the agent, and returns its repair.
type fault struct {
	name  string
	begin func(s *site, owner int) (repair func())
	// moves is set if the other machines must take over while it lasts.
	moves bool
}

var faults = []fault{
	{"the owner is cut off with one node", func(s *site, i int) func() { return plug(clustertest.Island, s.machines[i].host, s.nodeHosts[i]) }, true},
	{"the owner is frozen", func(s *site, i int) func() {
		s.machines[i].host.Signal(syscall.SIGSTOP)
		return func() { s.machines[i].host.Signal(syscall.SIGCONT) }
	}, true},
	{"the owner is killed with one node", func(s *site, i int) func() {
		s.machines[i].host.Signal(syscall.SIGKILL)
		s.machines[i].kill()
		s.nodes[i].Kill()
		return func() { s.nodes[i].Start(); s.machines[i].start() }
	}, true},
	{"the quorum is lost", func(s *site, _ int) func() {
		i := s.rand.IntN(3)
		repair := plug(clustertest.Unplugged, s.nodeHosts[(i+1)%3])
		s.nodes[i].Kill()
		return func() { s.nodes[i].Start(); repair() }
	}, false},
	{"the agent is moved by hand", func(s *site, i int) func() {
		m := s.machines[(i+1+s.rand.IntN(2))%3]
		s.Eventually("a move to "+m.name, func() bool { return m.Run("heartbeat", "arm", "--here").Status == 0 })
		return func() {}
	}, false},
	{"the owner is cut off", func(s *site, i int) func() { return plug(clustertest.Unplugged, s.machines[i].host) }, true},
	{"only the owner's watchdog is frozen", func(s *site, i int) func() {
		s.machines[i].watchdog.Signal(syscall.SIGSTOP)
		return func() { s.machines[i].watchdog.Signal(syscall.SIGCONT) }
	}, true},
	{"a node is cut off", func(s *site, _ int) func() { return plug(clustertest.Unplugged, s.nodeHosts[s.rand.IntN(3)]) }, false},
}

func plug(into string, hosts ...*clustertest.Host) (repair func()) {
	for _, h := range hosts {
		h.Plug(into)
	}
	return func() {
		for _, h := range hosts {
			h.Plug(clustertest.Main)
		}
	}
}

func TestFaultsLeaveOneOwnerRisingGenerationsAndNoJobRunTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t, chaosTTL)
	overlaps := watchGrants(t.Context(), s.machines)
	for n := range *faultCount {
		f, owner := faults[n%len(faults)], s.ticker(-1)
		if s.rand.IntN(2) == 0 {
			s.machines[owner].Must("heartbeat", "arm")
		}
		time.Sleep(time.Duration(s.rand.Int64N(int64(jobPeriod))))
		t.Logf("%s: %s, on %s", time.Now().Format(time.StampMilli), f.name, s.machines[owner].name)
		repair := f.begin(s, owner)
		// Some faults end around the moment at which the lease does, where a race would be.
		if length := time.Duration(s.rand.Int64N(int64(chaosTTL * 3 / 2))); !f.moves || n >= len(faults) && s.rand.IntN(3) == 0 {
			time.Sleep(length)
		} else {
			s.ticker(owner)
		}
		repair()
	}
	s.ticker(-1)
	for _, m := range s.machines {
		m.kill()
	}

	h := merge(s.machines)
	for _, broken := range slices.Concat(overlaps(), h.check()) {
		t.Error(broken)
	}
	t.Logf("%d faults, %d changes of owner, %d beats and ticks, %d runs answered", *faultCount, h.moves(), len(h.acts), len(h.runs))
	if h.moves() == 0 || len(h.runs) == 0 {
		t.Error("nothing happened that could be checked")
	}
}

// BenchmarkTakeover kills the owner together with an etcd node, and times the first tick elsewhere.
func BenchmarkTakeover(b *testing.B) {
	const ttl, allowance, rounds = 30 * time.Second, 10 * time.Second, 4
	s := newSite(b, ttl)
	var slowest time.Duration
	for range rounds {
		owner := s.ticker(-1)
		time.Sleep(time.Duration(s.rand.Int64N(int64(3 * time.Second))))
		began, repair := time.Now(), faults[2].begin(s, owner)
		s.ticker(owner)
		slowest = max(slowest, time.Since(began))
		repair()
		time.Sleep(allowance) // for the node to rejoin
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "s-slowest")
	b.ReportMetric(float64(slowest)/float64(ttl+allowance), "x-ttl+10s")
}
