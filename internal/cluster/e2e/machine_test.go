// Package e2e tests several machines, each a sandbox with both daemons, against a real etcd.
package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so many fit on one core. The command line still wins.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

const name = "brian"

// A short TTL keeps a test quick, and a long one keeps a busy machine from losing its lease by chance.
const shortTTL, longTTL = `cluster_ttl = "6s"`, `cluster_ttl = "60s"`

type machine struct {
	*rig.Sandbox
	name                string
	endpoints           []string
	host                *clustertest.Host
	scheduler, watchdog *rig.Process
}

func newEtcd(t *testing.T) *clustertest.Etcd {
	t.Helper()
	t.Parallel()
	return clustertest.StartEtcd(rig.New(t))
}

// newMachine returns a machine whose config.toml has these further lines.
func newMachine(tb testing.TB, name string, endpoints []string, lines ...string) *machine {
	tb.Helper()
	m := &machine{Sandbox: rig.New(tb), name: name}
	m.Binary("heartbeat")
	m.configure(endpoints, lines...)
	m.Write("alerts", "")
	return m
}

func (m *machine) configure(endpoints []string, lines ...string) {
	m.endpoints = endpoints
	list, _ := json.Marshal(endpoints)
	m.Write(filepath.Join(m.HeartbeatHome(), "config.toml"), fmt.Sprintf("cluster = %s\nmachine = %q\n%s\n", list, m.name, strings.Join(lines, "\n")))
}

// add writes the agent's file. Its alerts go to the file "alerts".
func (m *machine) add(lines ...string) *machine {
	m.Write(filepath.Join(m.HeartbeatHome(), "agents", name+".toml"),
		fmt.Sprintf("dir = %q\non_alert = ['sh', '-c', 'cat >>alerts']\n%s\n", m.Work, strings.Join(lines, "\n")))
	return m
}

// answers is an agent that reports each message at once.
const answers = "shared = true\nharness = 'command'\ndeliver = ['heartbeat', 'tick', '" + name + "']"

func (m *machine) start() *machine {
	m.scheduler, m.watchdog = m.host.Start(m.Sandbox, "heartbeat", "run"), m.host.Start(m.Sandbox, "watchdog", "run")
	m.Eventually("both daemons", func() bool {
		d := m.Status().Daemons
		return d.Heartbeat.State == "running" && d.Watchdog.State == "running"
	})
	return m
}

func (m *machine) kill() {
	m.watchdog.Kill()
	m.scheduler.Kill()
}

func (m *machine) stopWatchdog() {
	m.watchdog.Signal(syscall.SIGTERM)
	m.watchdog.Wait()
}

func (m *machine) await(verdict string) rig.AgentStatus {
	m.TB().Helper()
	return m.WaitVerdict(name, verdict)
}

// awaitOwner waits until the agent stands by for another machine.
func (m *machine) awaitOwner(owner *machine) {
	m.TB().Helper()
	m.WaitStatus(name, "standing by for "+owner.name, func(a rig.AgentStatus) bool { return strings.HasPrefix(a.Detail, owner.name+" has it") })
}

type peer struct {
	Name, State, Reason string
	Here, Attention     bool
	Agents              []struct{ Name, Verdict string }
}

func (m *machine) peer(name string) peer {
	var report struct{ Machines []peer }
	if r := m.Run("watchdog", "status", "--all", "--json"); json.Unmarshal([]byte(r.Stdout), &report) != nil {
		m.TB().Fatal(r)
	}
	if i := slices.IndexFunc(report.Machines, func(p peer) bool { return p.Name == name }); i >= 0 {
		return report.Machines[i]
	}
	return peer{}
}

func (m *machine) awaitPeer(name, state string) {
	m.TB().Helper()
	m.Eventually(name+" to be "+state, func() bool { return m.peer(name).State == state })
}

// awaitPublished waits until the cluster has a machine's one agent with this verdict.
func (m *machine) awaitPublished(other *machine, verdict string) {
	m.TB().Helper()
	m.Eventually(other.name+" to publish "+verdict, func() bool { return fmt.Sprint(m.peer(other.name).Agents) == "[{brian "+verdict+"}]" })
}

type alert struct{ Kind, Subject, Reason, Title, Body string }

// alerts returns those of the machines that match.
func alerts(matches func(alert) bool, machines ...*machine) (found []alert) {
	for _, m := range machines {
		for line := range strings.Lines(m.Read("alerts")) {
			if a := (alert{}); json.Unmarshal([]byte(line), &a) == nil && matches(a) {
				found = append(found, a)
			}
		}
	}
	return found
}

func awaitAlert(title string, machines ...*machine) (first alert) {
	machines[0].TB().Helper()
	machines[0].Eventually("the alert "+title, func() bool {
		found := alerts(func(a alert) bool { return strings.Contains(a.Title, title) }, machines...)
		if found != nil {
			first = found[0]
		}
		return found != nil
	})
	return first
}

func (m *machine) state() string { return filepath.Join(m.HeartbeatHome(), "state", name) }

func (m *machine) journal() []journal.Entry {
	entries, err := journal.Log{Dir: m.state()}.Since(time.Time{})
	if err != nil {
		m.TB().Fatal(err)
	}
	return entries
}

// says runs a command, and checks its exit status and that its output has each text, however it is wrapped.
func (m *machine) says(status int, command string, texts ...string) {
	m.TB().Helper()
	words := strings.Fields(command)
	r := m.Run(words[0], words[1:]...)
	output := strings.Join(strings.Fields(r.Stdout+r.Stderr), " ")
	if r.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		m.TB().Errorf("%s: want status %d and %q, got %v", command, status, texts, r)
	}
}
