package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

var checklist = "# Heartbeat\n\n" + strings.Repeat("- Look at the build, and say what has changed since the last beat.\n", 20)

// A fleet is a home folder of identical agents.
type fleet struct {
	*rig.Sandbox
	b        *testing.B
	registry *agent.Registry
	agents   []*agent.Agent
}

// newFleet adds n agents that have each just ticked. Each has a folder of its own, with a
// prompt file. NAME in the settings stands for the agent's.
func newFleet(b *testing.B, n int, settings string) *fleet {
	b.Helper()
	f := &fleet{Sandbox: rig.New(b), b: b}
	f.Setenv("PATH", f.Getenv("PATH")+":/usr/bin:/bin")
	f.Binary("heartbeat")
	var err error
	f.registry, err = cli.OpenRegistry(f.HeartbeatHome())
	f.must(err)
	f.must(f.registry.Home.Make())
	for i := range n {
		name := fmt.Sprint("agent-", i)
		text := fmt.Sprintf("harness = \"command\"\ndir = %q\nprompt = \"HEARTBEAT.md\"\nnotify = []\n%s\n",
			filepath.Join(f.Work, name), strings.ReplaceAll(settings, "NAME", name))
		saved, file := time.Now().Add(-time.Hour), f.Write(filepath.Join(name, "HEARTBEAT.md"), checklist)
		f.must(os.Chtimes(file, saved, saved))
		f.must(os.WriteFile(f.registry.Home.AgentFile(name), []byte(text), 0o600))
		a, err := f.registry.Open(name)
		f.must(err)
		_, err = a.Load(b.Context())
		f.must(err)
		f.agents = append(f.agents, a)
		f.tick(a, tick.Now())
	}
	return f
}

func (f *fleet) must(err error) {
	if err != nil {
		f.b.Helper()
		f.b.Fatal(err)
	}
}

// tick records a beat as sent and arrived at an instant.
func (f *fleet) tick(a *agent.Agent, at tick.Instant) {
	f.must(a.Store.Update(f.b.Context(), func(s *tick.State) error {
		s.Admit(s.Issue(tick.Beat, at), s.Lease.Owner, at)
		s.Ledger.Answer(at)
		s.Ledger.Slot = at
		return nil
	}))
}

// monit starts Debian's monit at its fastest cycle, with a check for each file.
func (f *fleet) monit(age time.Duration, action string, files ...string) *rig.Process {
	var rc strings.Builder
	fmt.Fprintf(&rc, "set daemon 1\nset pidfile %[1]s/pid\nset idfile %[1]s/id\nset statefile %[1]s/state\n", f.Mkdir("monit"))
	for i, file := range files {
		fmt.Fprintf(&rc, "check file f%d with path %s\n if modification time is older than %d seconds then exec %q\n", i, file, age/time.Second, action)
	}
	path := f.Write("monitrc", rc.String())
	f.must(os.Chmod(path, 0o600))
	return f.Start(f.Tool("monit"), "-I", "-c", path)
}

// usage is what a process has used, from /proc.
type usage struct {
	cpu                  time.Duration
	mib, private         float64 // resident, and the part of that which no file backs
	descriptors, watches int
}

func (f *fleet) usage(p *rig.Process) (u usage) {
	dir := fmt.Sprint("/proc/", p.PID)
	status, err := os.ReadFile(dir + "/status")
	if err != nil {
		rig.Skip(f.b, "needs a running process and Linux's /proc: %v\n%s", err, p.Output())
	}
	_, rss, _ := strings.Cut(string(status), "VmRSS:")
	_, anonymous, _ := strings.Cut(string(status), "RssAnon:")
	u.mib, u.private = firstNumber(rss)/1024, firstNumber(anonymous)/1024
	each := func(pattern string, do func(text string)) {
		paths, _ := filepath.Glob(dir + pattern)
		for _, path := range paths {
			text, _ := os.ReadFile(path) // it may have gone
			do(string(text))
		}
	}
	each("/task/*/schedstat", func(text string) { u.cpu += time.Duration(firstNumber(text)) })
	each("/fdinfo/*", func(text string) {
		u.descriptors++
		u.watches += strings.Count(text, "inotify wd:")
	})
	return u
}

func firstNumber(text string) float64 {
	n, _ := strconv.ParseFloat(append(strings.Fields(text), "0")[0], 64)
	return n
}

// settled waits until a daemon has done its first round, and returns what that took.
func (f *fleet) settled(p *rig.Process) usage {
	for last := f.usage(p); ; {
		time.Sleep(2 * time.Second)
		now := f.usage(p)
		if now.cpu-last.cpu < time.Millisecond {
			return now
		}
		last = now
	}
}
