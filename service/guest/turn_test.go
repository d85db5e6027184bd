//go:build guest

package guest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// These tests run the real Claude Code, which takes all of the processor. So they
// come when the other services have gone, and have a boot of their own.

// modelPort is fixed, because the agent's env_file outlives each test's model.
const modelPort = 8080

// headlessSite returns a third account, and the model that its agent talks to.
func headlessSite(t *testing.T) (site, *model.Model) {
	t.Helper()
	sites(t) // for its guard and its logs
	s := site{kind: "user", account: "night", bin: "/opt/job", tools: "/opt/agents", home: "/home/night/.heartbeat", agent: "owl"}
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := s.command(t, s.program("watchdog"), "log").CombinedOutput()
			t.Logf("%s", out)
		}
	})
	return s, model.StartOn(t, claudetest.Dialect(), modelPort)
}

func (s site) heartbeat(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, s.command(t, s.program("heartbeat"), args...))
}

// awaitReply waits until the agent's log has what the model said.
func (s site) awaitReply(t *testing.T, text string) {
	t.Helper()
	await(t, "the reply "+text, func() bool {
		return strings.Contains(run(t, s.command(t, s.program("watchdog"), "log", "--replies")), text)
	})
}

func TestSecondBootHeadlessAgentTicksAfterAddAndInstall(t *testing.T) {
	s, m := headlessSite(t)
	run(t, exec.Command("useradd", "--create-home", "--shell=/bin/bash", s.account))
	check(t, os.WriteFile("/etc/fstab", []byte("/dev/vdc "+s.tools+" ext4 ro,X-mount.mkdir 0 0\n"), 0o644))
	run(t, exec.Command("mount", s.tools))
	s.write(t, s.work(".env"), "ANTHROPIC_API_KEY=made-up-key\nANTHROPIC_BASE_URL="+m.URL+"\nCLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1\n")

	m.Answer("awake and well")
	t.Log(s.heartbeat(t, "add", s.agent, "--harness=claude-code", "--headless", "--env-file=.env", "--every=4m"))
	t.Log(run(t, s.admin(t, "install")))
	s.awaitTick(t)
	s.awaitReply(t, "awake and well")
}

func TestSecondBootHeadlessTurnOfAJobOutlivesARestart(t *testing.T) {
	s, m := headlessSite(t)
	const task = "remember the word quince"
	m.Answer("quince is noted")
	m.Hold() // the next beat is minutes away, so the job's turn is the one that waits
	s.heartbeat(t, "job", "add", s.agent, "note", "--every=12h", "--text="+task)
	s.heartbeat(t, "job", "run", s.agent, "note")
	await(t, "the job to reach the model", func() bool { return len(m.Prompted(task)) > 0 })

	runner := headless.ReadRecord(s.home + "/state/" + s.agent).Holder.PID
	scheduler := s.number(t, "agent-heartbeat", "MainPID")
	if cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", runner)); !strings.Contains(string(cgroup), "agent-heartbeat.service") {
		t.Fatalf("the runner is in %q, so a restart would prove nothing", cgroup)
	}
	t.Log(run(t, s.admin(t, "restart")))
	if alive(scheduler) || !alive(runner) {
		t.Fatalf("after the restart: old scheduler alive %v, runner alive %v", alive(scheduler), alive(runner))
	}

	m.Release()
	s.awaitReply(t, "quince is noted")
	if asked := len(m.Prompted(task)); asked != 1 {
		t.Errorf("the model was given the job %d times", asked)
	}
	t.Log(s.heartbeat(t, "job", "list"))
}

func TestThirdBootHeadlessAgentCarriesOnWithNobodyLoggedIn(t *testing.T) {
	s, m := headlessSite(t)
	m.Answer("still here")
	s.awaitTick(t)
	s.awaitReply(t, "still here")
	if requests := m.Requests(); !strings.Contains(requests[len(requests)-1].Text(), "quince is noted") {
		t.Error("the conversation has lost its history")
	}
	t.Log(run(t, s.command(t, s.program("watchdog"), "log")))
}
