package survival

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

var kills = flag.Int("kills", 300, "how many SIGKILLs must land on a running program")

func TestMain(m *testing.M) { rig.Main(m) }

// A gallery is a home folder whose programs are shot at.
type gallery struct {
	*rig.Sandbox
	t        *testing.T
	registry *agent.Registry
	rand     *rand.Rand
	last     map[string]tick.State
}

// A target returns a program to run, and the agent that it works on. If done is
// set, it must hold of the state once the program has exited 0.
type target func() (cmd *exec.Cmd, name string, done func(before, after tick.State) bool)

func TestSIGKILLAtAnyMomentDamagesNothing(t *testing.T) {
	g := newGallery(t)
	targets := g.targets()
	names := slices.Sorted(maps.Keys(targets))
	// Each target's range of delays follows how long it runs, so that on any
	// machine the shots cover its whole life and most of them land.
	span, landed := map[string]time.Duration{}, map[string]int{}
	for total := 0; total < *kills; {
		what := names[g.rand.IntN(len(names))]
		cmd, name, done := targets[what]()
		before := g.inspect(name, what)
		span[what] = cmp.Or(span[what], 10*time.Millisecond)
		if g.shoot(cmd, time.Duration(g.rand.Int64N(int64(span[what])))) {
			total++
			landed[what]++
			span[what] = min(span[what]+span[what]/20, 60*time.Millisecond)
		} else {
			span[what] -= span[what] / 7
		}
		if after := g.inspect(name, what); cmd.ProcessState.Success() && done != nil && !done(before, after) {
			t.Fatalf("%s exited 0, and its work is lost:\n%+v\n%+v", what, before, after)
		}
	}

	t.Logf("kills that landed: %v", landed)
	g.Start("heartbeat", "run")
	g.Start("watchdog", "run")
	g.Must("heartbeat", "resume", "loop")
	g.Must("heartbeat", "arm", "loop")
	g.WaitVerdict("loop", "alive")
	g.Must("watchdog", "log")
}

func newGallery(t *testing.T) *gallery {
	t.Helper()
	g := &gallery{Sandbox: rig.New(t), t: t, rand: rand.New(rand.NewPCG(1, 2)), last: map[string]tick.State{}}
	pid := strconv.Itoa(os.Getpid())
	g.Write("HEARTBEAT.md", "The first prompt.")
	g.Must("heartbeat", "add", "loop", "--every", "1s", "--prompt", "HEARTBEAT.md", "--", "heartbeat", "tick", "loop")
	g.Write("HEARTBEAT.md", "The second prompt.")
	g.Must("heartbeat", "prompt", "list", "loop")
	g.Must("heartbeat", "add", "hooked", "--harness", "claude-code", "--session", "s", "--pid", pid)
	g.Must("heartbeat", "pause", "hooked") // there is nothing to send its beats to
	g.Setenv("CLAUDE_PID", pid)
	g.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")

	var err error
	if g.registry, err = cli.OpenRegistry(g.HeartbeatHome()); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g *gallery) targets() map[string]target {
	rose := func(before, after tick.State) bool { return after.Lease.Generation > before.Lease.Generation }
	plain := func(done func(before, after tick.State) bool, args ...string) target {
		return func() (*exec.Cmd, string, func(before, after tick.State) bool) {
			return g.Command("heartbeat", args...), "loop", done
		}
	}
	arrival := func(name, wrapper string, args ...string) target {
		return func() (*exec.Cmd, string, func(before, after tick.State) bool) {
			var stamp tick.Stamp
			g.update(name, func(s *tick.State) { stamp = s.Issue(tick.Beat, tick.Now()) })
			cmd := g.Command("heartbeat", args...)
			cmd.Stdin = strings.NewReader(fmt.Sprintf(wrapper, stamp))
			return cmd, name, func(_, after tick.State) bool { return after.Tick.N >= stamp.N }
		}
	}
	// A daemon is given work: a beat to send, or a wake.
	daemon := func(program string) target {
		return func() (*exec.Cmd, string, func(before, after tick.State) bool) {
			g.update("loop", func(s *tick.State) {
				if s.Resume(tick.Now().Add(-time.Minute)); !s.Tick.At.IsZero() {
					s.Tick.At = s.Lease.Restarted
				}
			})
			return g.Command(program, "run"), "loop", nil
		}
	}
	return map[string]target{
		"arm":          plain(rose, "arm", "loop"),
		"prompt use 1": plain(rose, "prompt", "use", "loop", "1"),
		"prompt use 2": plain(rose, "prompt", "use", "loop", "2"),
		"add":          plain(nil, "add", "hooked", "--every", "20m"),
		"now":          plain(nil, "now", "loop"),
		"pause":        plain(func(_, s tick.State) bool { return !s.Lease.Pause.At.IsZero() }, "pause", "loop"),
		"resume":       plain(func(_, s tick.State) bool { return s.Lease.Pause.At.IsZero() }, "resume", "loop"),
		"tick":         arrival("loop", "%s", "tick", "loop"),
		"hook": arrival("hooked", `{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"%s"}`,
			"hook", "claude-code", "--agent", "hooked"),
		"scheduler": daemon("heartbeat"),
		"watchdog":  daemon("watchdog"),
	}
}

func (g *gallery) open(name string) *agent.Agent {
	a, err := g.registry.Open(name)
	if err == nil {
		err = a.Fault
	}
	if err != nil {
		g.t.Fatalf("the settings of %s are damaged: %v", name, err)
	}
	return a
}

func (g *gallery) update(name string, change func(*tick.State)) {
	// Commands wait for a prompt file that was only just written.
	old := time.Now().Add(-time.Hour)
	err := errors.Join(
		os.Chtimes(filepath.Join(g.Work, "HEARTBEAT.md"), old, old),
		g.open(name).Store.Update(g.t.Context(), func(s *tick.State) error { change(s); return nil }),
	)
	if err != nil {
		g.t.Fatal(err)
	}
}

// shoot reports whether the program was still running when the signal came.
func (g *gallery) shoot(cmd *exec.Cmd, after time.Duration) bool {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		g.t.Fatal(err)
	}
	shot := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // the state says how it ended
	shot.Stop()
	if code := cmd.ProcessState.ExitCode(); code > 0 && !strings.Contains(stderr.String(), "paused") {
		g.t.Fatalf("%s exited %d: %s", cmd, code, &stderr)
	}
	return !cmd.ProcessState.Exited()
}

// inspect reads everything that the agent has on disk, and returns its state.
func (g *gallery) inspect(name, after string) tick.State {
	g.update(name, func(*tick.State) {})
	a, last := g.open(name), g.last[name]
	s, err := a.Store.Load()
	_, watchErr := incident.Load(a.Folder)
	_, promptErr := a.Prompt(s.Lease)
	_, journalErr := a.Journal.Last(5)
	switch err = errors.Join(err, watchErr, promptErr, journalErr); {
	case err != nil:
		g.t.Fatalf("after %s: %v", after, err)
	case s.Lease.Generation < last.Lease.Generation, s.Tick.N < last.Tick.N, s.Ledger.Sent.N < last.Ledger.Sent.N:
		g.t.Fatalf("after %s, a number fell:\n%+v\n%+v", after, last, s)
	case s.Lease.Generation == last.Lease.Generation && s.Lease.Prompt != last.Lease.Prompt:
		g.t.Fatalf("after %s, generation %d was used for two prompts", after, s.Lease.Generation)
	}
	if host, ok := g.open("hooked").Harness.(harness.Wirer); ok && after == "add" {
		if problems := host.Check(g.open("hooked").Site()); problems != nil {
			g.t.Fatalf("after add: %v", problems)
		}
	}
	g.last[name] = s
	return s
}
