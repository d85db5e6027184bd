package survival

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// An installation is a folder with the two programs, which an upgrade replaces
// in place while the daemons run on.
type installation struct {
	*rig.Sandbox
	t       *testing.T
	dir     string
	daemons map[string]*rig.Process
}

func installRelease(t *testing.T) *installation {
	t.Helper()
	t.Parallel()
	s := rig.New(t)
	in := &installation{Sandbox: s, t: t, dir: s.Mkdir("installed"), daemons: map[string]*rig.Process{}}
	s.Setenv("PATH", in.dir+":"+s.Getenv("PATH"))
	in.install(s.Release())
	return in
}

func (in *installation) install(from string) {
	for _, program := range []string{"heartbeat", "watchdog"} {
		in.Must("install", filepath.Join(from, program), in.dir)
	}
}

func (in *installation) upgrade() { in.install(filepath.Dir(in.Binary("heartbeat"))) }

func (in *installation) run(program string, args ...string) string {
	in.t.Helper()
	return in.Must(filepath.Join(in.dir, program), args...)
}

// restart runs whichever version of a daemon is installed now.
func (in *installation) restart(program string) {
	if old := in.daemons[program]; old != nil {
		old.Kill()
	}
	in.daemons[program] = in.Start(filepath.Join(in.dir, program), "run")
}

func (in *installation) set(agent string, lines ...string) {
	file := filepath.Join(in.HeartbeatHome(), "agents", agent+".toml")
	in.Write(file, in.Read(file)+strings.Join(lines, "\n")+"\n")
}

// logged counts the entries of an agent's log that hold text.
func (in *installation) logged(agent, text string) int {
	return strings.Count(in.run("watchdog", "log", agent, "--json"), text)
}

// answers waits for the scheduler to get two more beats answered.
func (in *installation) answers(agent string) {
	in.t.Helper()
	const answer = `"event":"answer"`
	before := in.logged(agent, answer)
	in.Eventually(agent+" to answer", func() bool { return in.logged(agent, answer) >= before+2 })
}

func (in *installation) wants(text string, parts ...string) {
	in.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			in.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAnUpgradeCarriesOnFromTheRelease(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"heartbeat", "watchdog"}, {"watchdog", "heartbeat"}} {
		t.Run(order[0]+" restarts first", func(t *testing.T) {
			in := installRelease(t)
			leaveWorkInProgress(in)
			in.upgrade()
			carriesOn(in)
			for _, program := range order {
				in.restart(program)
				carriesOn(in)
			}

			// The alert that has waited all this time goes out once, and its incident ends.
			in.Write("reachable", "")
			in.Eventually("the alert", func() bool { return in.Exists("alerts") })
			in.run("heartbeat", "arm", "lost", "--session", "second")
			in.Eventually("the all-clear", func() bool { return strings.Contains(in.Read("alerts"), `"all-clear"`) })
			if alerts := in.Read("alerts"); strings.Count(alerts, `"trouble"`) != 1 {
				t.Errorf("want one alert and its all-clear, got:\n%s", alerts)
			}
			in.wants(in.run("heartbeat", "arm", "loop"), "generation 3")
		})
	}
}

// leaveWorkInProgress has the release keep one agent that is well, with two
// prompts and a room, and one that is gone, with an alert that cannot leave.
func leaveWorkInProgress(in *installation) {
	in.Write("PROMPT.md", "The first prompt.\n")
	in.run("heartbeat", "add", "loop", "--every", "1s", "--prompt", "PROMPT.md", "--", "heartbeat", "tick", "loop")
	in.set("loop", `grace = "1h"`, `gate = ["echo", "news"]`)
	in.run("heartbeat", "room", "init", "loop")
	in.run("heartbeat", "room", "todo", "--agent", "loop", "Water the plants.")

	owner := in.Start("sleep", "600")
	in.run("heartbeat", "add", "lost", "--session", "first", "--pid", fmt.Sprint(owner.PID),
		"--", "sh", "-c", `[ "$HEARTBEAT_SESSION" = first ] || heartbeat tick lost --session second`)
	in.set("lost", `on_alert = ["sh", "-c", "test -e reachable && cat >>alerts"]`)

	in.restart("heartbeat")
	in.restart("watchdog")
	in.answers("loop")
	in.Write("PROMPT.md", "The second prompt.\n")
	owner.Kill()
	in.Eventually("a second prompt, and an alert that fails", func() bool {
		return in.logged("loop", `"event":"prompt"`) > 0 && in.logged("lost", "alert-failed") > 0
	})
}

func carriesOn(in *installation) {
	in.t.Helper()
	in.answers("loop")
	in.run("heartbeat", "now", "loop")
	in.run("watchdog", "test-wake", "loop")
	if loop := in.StatusOf("loop"); loop.Generation != 2 || len(loop.Strays) > 0 {
		in.t.Errorf("loop is %+v, want generation 2 and no stray", loop)
	}
	in.wants(in.run("heartbeat", "prompt", "show", "loop", "1"), "The first prompt.")
	in.wants(in.run("heartbeat", "room", "brief", "loop"), "Water the plants.")
	in.wants(in.Run("watchdog", "status", "lost", "--json").Stdout, `"verdict":"gone"`, `"alerted":"20`)
	if n := in.logged("lost", `"event":"incident"`); n != 1 {
		in.t.Errorf("lost has had %d incidents, want 1", n)
	}
}

func TestHooksThatTheReleaseWiredServeAfterAnUpgrade(t *testing.T) {
	in := installRelease(t)
	claude := claudetest.New(in.Sandbox)
	in.run("heartbeat", "add", "brian", "--every", "2s")
	in.set("brian", `grace = "1h"`)
	session := claude.Start()
	in.restart("heartbeat")
	in.restart("watchdog")
	in.answers("brian")

	in.upgrade()
	in.answers("brian")
	in.restart("heartbeat")
	in.restart("watchdog")
	in.answers("brian")
	if brian := in.StatusOf("brian"); brian.Generation != 1 || brian.Owner.PID != session.PID() {
		t.Errorf("brian is %+v, want generation 1 in process %d", brian, session.PID())
	}
	in.run("heartbeat", "remove", "brian")
	if _, err := os.Stat(filepath.Join(in.Work, ".claude", "settings.local.json")); err == nil {
		t.Error("remove did not unwire the hooks")
	}
}
