// Package e2e tests the two commands against the real Claude Code, as a user
// would run them. Only the model is a mock.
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

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run than there are cores. The command
	// line is parsed later, and wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

const name = "brian"

// Settings for the agent. Where time plays no part, beats are asked for one by
// one, and the deadline is hours away.
const (
	hourly = `every = "1h"`
	brisk  = "every = \"3s\"\ngrace = \"6s\""
	lax    = "every = \"3s\"\ngrace = \"1h\""
)

// How each kind of message begins its stamp.
const (
	beatMark = "[heartbeat " + name
	wakeMark = "[wake " + name
	testMark = "[test " + name
)

// A world is one user with Claude Code and, once added, one agent.
type world struct {
	*rig.Sandbox
	t      *testing.T
	claude *claudetest.Claude
	model  *model.Model

	scheduler *rig.Process
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	s := rig.New(t)
	c := claudetest.New(s)
	s.Binary("heartbeat")
	w := &world{Sandbox: s, t: t, claude: c, model: c.Model}
	t.Cleanup(func() {
		if w.Exists(w.stateFile("tmux")) { // the server that a revive has started
			w.Run("tmux", "-S", w.stateFile("tmux"), "kill-server")
		}
	})
	return w
}

func (w *world) stateFile(file string) string {
	return filepath.Join(w.HeartbeatHome(), "state", name, file)
}

// add adds the agent with these lines in its file. Its alerts go to a file.
func (w *world) add(settings ...string) string {
	w.t.Helper()
	said := w.Must("heartbeat", "add", name)
	w.set(append(settings, fmt.Sprintf(`on_alert = ["tee", "-a", %q]`, w.alertFile()))...)
	return said
}

func (w *world) set(settings ...string) {
	w.t.Helper()
	w.Write(w.agentFile(), w.Read(w.agentFile())+strings.Join(settings, "\n")+"\n")
}

func (w *world) change(from, to string) {
	w.t.Helper()
	w.Write(w.agentFile(), strings.Replace(w.Read(w.agentFile()), from, to, 1))
}

func (w *world) agentFile() string { return filepath.Join(w.HeartbeatHome(), "agents", name+".toml") }

func (w *world) startDaemons() {
	w.t.Helper()
	w.scheduler = w.Start("heartbeat", "run")
	w.Start("watchdog", "run")
}

// keep adds the agent, opens its conversation and sees the first beat answered.
func (w *world) keep(settings string, args ...string) *claudetest.Session {
	w.t.Helper()
	w.add(settings)
	session := w.claude.Start(args...)
	w.startDaemons()
	w.await(0, entry{Event: "answer"})
	return session
}

func (w *world) status() rig.AgentStatus {
	w.t.Helper()
	return w.StatusOf(name)
}

// awaitVerdict waits for a verdict with this reason.
func (w *world) awaitVerdict(verdict, reason string) rig.AgentStatus {
	w.t.Helper()
	return w.WaitStatus(name, verdict+" "+reason, func(a rig.AgentStatus) bool { return a.Verdict == verdict && a.Reason == reason })
}

// awaitOwner waits until the conversation that session runs now is the owner.
func (w *world) awaitOwner(session *claudetest.Session, generation int) {
	w.t.Helper()
	pid := session.PID()
	got := w.WaitStatus(name, fmt.Sprint("process ", pid, " to be the owner"), func(a rig.AgentStatus) bool {
		return a.Owner.PID == pid && a.Owner.Session == session.SessionID()
	})
	if got.Generation != generation {
		w.t.Fatalf("the generation is %d, want %d", got.Generation, generation)
	}
}

// beatReaches sends a beat, and requires that this very process ticks and
// answers it, as the owner of this generation.
func (w *world) beatReaches(session *claudetest.Session, generation int) {
	w.t.Helper()
	w.awaitOwner(session, generation)
	session.WaitState("idle")
	w.beat(session.SessionID(), generation)
	session.WaitState("idle")
	w.awaitOwner(session, generation)
}

// beat sends a beat, and waits for its tick and an answer in this conversation.
// A change of owner brings a beat of its own, so it waits for the newest.
func (w *world) beat(id string, generation int) {
	w.t.Helper()
	w.Must("heartbeat", "now")
	w.Eventually(fmt.Sprintf("%s to answer the newest beat, of generation %d", id, generation), func() bool {
		journal, want := w.journal(), entry{Event: "answer", Session: id, Generation: generation}
		for _, e := range journal {
			if e.Event == "beat" {
				want.N = max(want.N, e.N)
			}
		}
		return slices.ContainsFunc(journal, want.matches)
	})
}

// drain returns once every message sent so far has had its turn.
func (w *world) drain(session *claudetest.Session) {
	w.t.Helper()
	before := len(w.model.Prompted(testMark))
	w.Must("watchdog", "test-wake")
	w.Eventually("the test to reach the model", func() bool { return len(w.model.Prompted(testMark)) > before })
	session.WaitState("idle")
}

// hush pauses the agent, so that no beat can take the next turn.
func (w *world) hush(session *claudetest.Session) {
	w.t.Helper()
	w.Must("heartbeat", "pause")
	w.drain(session)
}

func (w *world) signal(pid int, signal syscall.Signal) {
	w.t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) alertFile() string { return filepath.Join(w.Root, "alerts") }

// awaitAlert waits until the human has been told this.
func (w *world) awaitAlert(kind, verdict string) {
	w.t.Helper()
	type alert struct{ Kind, Verdict string }
	w.Eventually(fmt.Sprintf("an alert (%s, %s)", kind, verdict), func() bool {
		return w.Exists(w.alertFile()) && slices.ContainsFunc(decodeAll[alert](w.Read(w.alertFile())), func(a alert) bool {
			return a.Kind == kind && (verdict == "" || a.Verdict == verdict)
		})
	})
}

// decodeAll reads a stream of JSON values, as far as it has been written.
func decodeAll[T any](stream string) (values []T) {
	for decoder := json.NewDecoder(strings.NewReader(stream)); ; {
		var value T
		if decoder.Decode(&value) != nil {
			return values
		}
		values = append(values, value)
	}
}
