package codex_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness/codex/codextest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

const (
	agent    = "brian"
	beatMark = "[heartbeat " + agent + " "
)

// A world is an agent whose conversation is open in the real Codex. Its cadence
// is so long that a beat comes only when it is asked for, or the owner changes.
type world struct {
	*rig.Sandbox
	t       *testing.T
	codex   *codextest.Codex
	session *codextest.Session
	thread  string
}

func open(t *testing.T, args ...string) *world {
	t.Helper()
	s := rig.New(t)
	w := &world{Sandbox: s, t: t, codex: codextest.New(s)}
	s.Must("heartbeat", "add", agent, "--harness", "codex", "--every", "1h")
	s.Start("watchdog", "run")
	w.session = w.codex.Start(args...)
	w.session.Say("hello")
	w.thread = w.session.Thread()
	w.waitOwner(w.thread, 1)
	return w
}

func (w *world) set(key string, value any) {
	w.t.Helper()
	file := filepath.Join(w.HeartbeatHome(), "agents", agent+".toml")
	text, err := config.Set(w.Read(file), key, value)
	if err != nil {
		w.t.Fatal(err)
	}
	w.Write(file, text)
}

func (w *world) waitOwner(thread string, generation int) {
	w.t.Helper()
	w.WaitStatus(agent, "the owner "+thread, func(a rig.AgentStatus) bool {
		return a.Owner.Session == thread && a.Generation == generation && a.Verdict != "paused" && a.Verdict != "gone"
	})
}

func (w *world) waitReason(verdict, reason string) rig.AgentStatus {
	w.t.Helper()
	return w.WaitStatus(agent, verdict+", "+reason, func(a rig.AgentStatus) bool { return a.Verdict == verdict && a.Reason == reason })
}

// tick sends a beat, and waits for its tick and for its answer on the screen.
func (w *world) tick() {
	w.t.Helper()
	last, beats := w.StatusOf(agent).LastTick, w.beats()
	w.Must("heartbeat", "now", agent)
	w.WaitStatus(agent, "a new tick", func(a rig.AgentStatus) bool { return a.LastTick.After(last) })
	w.Eventually("the beat to reach the model", func() bool { return w.beats() > beats })
	w.session.WaitAnswer()
}

// refused checks that no beat is sent, for a cause that says something.
func (w *world) refused(says string) {
	w.t.Helper()
	if r := w.Run("heartbeat", "now", agent); r.Status != 1 || !strings.Contains(r.Stderr, says) {
		w.t.Fatalf("want a refusal that says %q, got %s", says, r)
	}
}

func (w *world) beats() int { return len(w.codex.Model.Prompted(beatMark)) }

// interrupt leaves the queue held, after doing something during the turn.
func (w *world) interrupt(prompt string, during func()) {
	w.t.Helper()
	w.codex.Model.Hold()
	w.session.Submit(prompt)
	w.codex.Model.WaitPrompt(prompt)
	during()
	w.session.Interrupt()
	w.codex.Model.Release()
}

// switchTo runs a slash command that opens another thread, and returns its id.
func (w *world) switchTo(command string) (thread string) {
	w.t.Helper()
	old := w.session.Thread()
	w.session.Submit(command)
	w.Eventually("a new thread", func() bool {
		thread = w.session.Thread()
		return thread > old
	})
	return thread
}

func TestQueue(t *testing.T) {
	t.Parallel()
	w := open(t)
	m := w.codex.Model
	if a := w.StatusOf(agent); slices.ContainsFunc(a.Warnings, func(warning rig.Warning) bool { return strings.HasPrefix(warning.Reason, "hooks") }) {
		t.Fatalf("the hooks are trusted, but status says %+v", a.Warnings)
	}

	t.Log("beats that were held by Esc do not pile up, and the next gets through")
	w.interrupt("first long task", func() {
		w.Must("heartbeat", "now", agent)
		w.Must("heartbeat", "now", agent)
	})
	w.tick()
	w.session.Say("and now?")
	if n := w.beats(); n != 1 {
		t.Fatalf("%d beats reached the model, want 1", n)
	}

	t.Log("somebody else's held message stays held")
	w.interrupt("second long task", func() { w.Must("codex", "queue", "--thread", w.thread, "--message", "then deploy") })
	w.refused("not ours")
	if len(m.Prompted("then deploy")) > 0 {
		t.Fatal("the held message was released")
	}
	w.session.Say("carry on")
	m.WaitPrompt("then deploy")
	w.tick()

	t.Log("a probe ticks, and the model never sees it")
	w.set("gate", []string{"false"})
	before := strings.Count(w.session.Say("before the probe").Text(), beatMark)
	last := w.StatusOf(agent).LastTick
	w.Must("heartbeat", "pause", agent)
	w.Must("heartbeat", "resume", agent) // one beat is now due
	scheduler := w.Start("heartbeat", "run")
	w.WaitStatus(agent, "a probe's tick", func(a rig.AgentStatus) bool { return a.LastTick.After(last) })
	w.session.WaitScreen("Heartbeat: nothing to do.")
	scheduler.Kill()
	w.session.WaitIdle()
	if after := strings.Count(w.session.Say("after the probe").Text(), beatMark); after != before {
		t.Fatalf("the model's history went from %d beats to %d", before, after)
	}

	t.Log("a compaction is recorded")
	w.session.Submit("/compact")
	w.Eventually("a compaction in the journal", func() bool { return strings.Contains(w.Must("watchdog", "log", agent), " fold ") })
	w.session.WaitIdle()

	t.Log("an error, which has no hook, is named")
	m.Fail(http.StatusTooManyRequests)
	w.Must("heartbeat", "now", agent)
	w.waitReason("failing", "rate-limit")
	m.Recover()

	t.Log("a restart of the daemon is no quit")
	w.Must("codex", "app-server", "daemon", "restart")
	w.WaitStatus(agent, "the restarted daemon", func(a rig.AgentStatus) bool { return a.Owner.PID == w.codex.Daemon() })
	if log := w.Must("watchdog", "log", agent); strings.Contains(log, " quit ") {
		t.Fatal(log)
	}
	w.Eventually("a beat to be taken", func() bool { return w.Run("heartbeat", "now", agent).Status == 0 })
	w.WaitVerdict(agent, "alive")
	w.session.WaitAnswer()

	t.Log("a dead daemon takes no beat, and is started again for the terminal that waits")
	if err := syscall.Kill(w.codex.Daemon(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	w.waitReason("gone", "process-ended")
	w.refused("daemon start")
	w.set("revive", true)
	w.WaitStatus(agent, "the new daemon", func(a rig.AgentStatus) bool { return a.Verdict != "gone" && a.Owner.PID == w.codex.Daemon() })
	w.tick()
}

func TestBranches(t *testing.T) {
	t.Parallel()
	w := open(t)
	w.tick()

	t.Log("a rewind is no quit")
	w.session.Rewind("Nothing is required")
	w.Eventually("a second log", func() bool {
		logs, _ := filepath.Glob(filepath.Join(w.codex.Home, "sessions/*/*/*/*"+w.thread+"*"))
		return len(logs) == 2
	})
	w.Eventually("a beat to be taken", func() bool { return w.Run("heartbeat", "now", agent).Status == 0 })
	w.Eventually("the beat", func() bool { return w.beats() == 2 })
	w.waitOwner(w.thread, 1)
	w.session.WaitAnswer()

	for _, command := range []string{"/new", "/clear"} {
		t.Log(command, "is followed, with no prompt and in the same generation")
		w.thread = w.switchTo(command)
		w.waitOwner(w.thread, 1)
		w.tick()
	}

	t.Log("a fork takes a new generation once a human speaks in it")
	fork := w.switchTo("/fork")
	w.session.WaitScreen("Fork created")
	w.waitOwner(w.thread, 1)
	w.session.Say("this is the fork")
	w.waitOwner(fork, 2)

	t.Log("a quit is a pause, and a one-shot run on the thread neither lifts it nor ticks")
	w.tick()
	beat := w.codex.Model.Prompted(beatMark)[w.beats()-1].Prompt()
	w.session.Quit()
	quit := w.waitReason("paused", "quit")
	if r := w.RunInput(beat, "codex", "exec", "--skip-git-repo-check", "resume", quit.Owner.Session, "-"); r.Status != 0 {
		t.Fatal(r)
	}
	if a := w.StatusOf(agent); a.Reason != "quit" || a.Owner != quit.Owner || !a.LastTick.Equal(quit.LastTick) {
		t.Fatalf("before the run: %+v\nafter it: %+v", quit, a)
	}
}

func TestKilledTerminal(t *testing.T) {
	t.Parallel()
	const readOnly = "`sandbox_mode` is `read-only`"
	w := open(t, "--sandbox", "read-only")
	w.set("every", "1s") // each beat would put off the daemon's dropping of the thread
	w.set("grace", "1h")
	w.Start("heartbeat", "run")
	w.codex.Model.WaitPrompt(beatMark)

	w.session.Signal(syscall.SIGHUP)
	if a := w.waitReason("gone", "process-ended"); !strings.Contains(a.Detail, "hung up") {
		t.Fatalf("%+v", a)
	}

	t.Log("it is revived with the sandbox that it had, though the settings give a wider one")
	before := w.beats()
	w.set("revive", true)
	w.Eventually("a beat in the revived thread", func() bool { return w.beats() > before })
	w.waitOwner(w.thread, 1)
	if told := w.codex.Model.Prompted(beatMark)[before].Text(); !strings.Contains(told, readOnly) || strings.Contains(told, "is `workspace-write`") {
		t.Fatalf("the model was told:\n%s", told)
	}
}

func TestNoDaemon(t *testing.T) {
	t.Parallel()
	w := open(t, codextest.NoDaemon)
	w.tick()

	t.Log("the queue cannot be listed, so after Esc nothing is added to it")
	w.interrupt("a long task", func() {})
	w.refused("send any prompt")
	w.session.Say("carry on")

	t.Log("tmux reaches it, and /new is followed")
	w.set("route", "tmux")
	w.thread = w.switchTo("/new")
	w.waitOwner(w.thread, 1)
	w.tick()

	t.Log("a quit is a pause, a resume carries on, and a kill is a death")
	w.session.Quit()
	w.waitReason("paused", "quit")
	w.session = w.codex.Start(codextest.NoDaemon, "resume", w.thread)
	w.session.Say("I am back")
	w.waitOwner(w.thread, 1)
	w.session.Signal(syscall.SIGKILL)
	w.waitReason("gone", "process-ended")

	t.Log("a revival starts no daemon either")
	w.set("revive", true)
	w.waitOwner(w.thread, 1)
	if w.Exists(filepath.Join(w.codex.Home, "app-server-daemon", "daemon.pid")) {
		t.Fatal("a daemon was started")
	}
}
