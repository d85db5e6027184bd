package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/service/unit"
)

// supervisor runs the daemon $0, and starts another when it dies, unless there
// is a file "give-up". Its process id is in $0.pid, for the stand-in systemctl.
const supervisor = `while "$0" run & echo $! >"$0.pid"; wait; [ ! -e give-up ]; do :; done`

// supervised returns a sandbox with one agent, whose daemons pass for services.
func supervised(t *testing.T, deliver ...string) *rig.Sandbox {
	t.Helper()
	t.Parallel()
	box := newSandbox(t)
	systemctl := box.Write("tools/systemctl", "#!/bin/sh\nname=${2#agent-}\necho ActiveState=active; echo MainPID=$(cat ${name%.service}.pid)\n")
	if err := os.Chmod(systemctl, 0o700); err != nil {
		t.Fatal(err)
	}
	box.Setenv("PATH", filepath.Dir(systemctl)+":"+box.Getenv("PATH"))
	box.Must("heartbeat", append([]string{"add", "brian", "--"}, deliver...)...)
	if err := appendLine(filepath.Join(box.HeartbeatHome(), "agents/brian.toml"), "on_alert = ['page']\ntimeout = '1h'"); err != nil {
		t.Fatal(err)
	}
	for _, d := range unit.Daemons() {
		text, err := unit.Unit{Daemon: d, Program: box.Binary(string(d)), Home: box.HeartbeatHome()}.Render(unit.Systemd)
		if err != nil {
			t.Fatal(err)
		}
		box.Write(filepath.Join(box.Home, ".config/systemd/user", unit.Systemd.FileName(d)), text)
		box.Start("sh", "-c", supervisor, string(d))
	}
	box.Eventually("both daemons, and a beat", func() bool {
		return strings.Count(box.Run("watchdog", "doctor").Stdout, " running\n") == 4 && box.Exists("brian.last")
	})
	return box
}

// doctorLive runs `doctor --live`, and checks its exit status and that its output matches the patterns in order.
func doctorLive(box *rig.Sandbox, timeout string, status int, patterns ...string) {
	box.TB().Helper()
	r := box.Run("watchdog", "doctor", "--live", "--timeout", timeout)
	if r.Status != status || !regexp.MustCompile(strings.Join(patterns, "(?s:.*)")).MatchString(r.Stdout) {
		box.TB().Errorf("want status %d and %q, got %v", status, patterns, r)
	}
}

func pids(box *rig.Sandbox) [2]string {
	return [2]string{box.Read("heartbeat.pid"), box.Read("watchdog.pid")}
}

func TestDoctorLiveSaysWhatItWillDoAndThenDoesIt(t *testing.T) {
	box := supervised(t, "answer")
	before := pids(box)
	doctorLive(box, "90s", 0, "^After the usual checks", "kill each daemon",
		"ok +heartbeat +was killed", "ok +watchdog +was killed",
		"ok +folder +`heartbeat run` has read "+box.Work, "ok +folder +`watchdog run` has read "+box.Work,
		"ok +alert +on_alert accepted it", "ok +wake", "Every link holds")
	if after := pids(box); after[0] == before[0] || after[1] == before[1] {
		t.Errorf("the daemons were %q, and are %q", before, after)
	}
	if sent, alerts := box.Read("brian.inbox"), box.Read("alerts"); !strings.Contains(sent, "[test brian") || !strings.Contains(alerts, `"kind":"test"`) {
		t.Errorf("the agent got:\n%s\nand the human:\n%s", sent, alerts)
	}
}

func TestDoctorLiveNamesAMissingFolderAndALostWake(t *testing.T) {
	box := supervised(t, "answer")
	box.Write(filepath.Join(box.HeartbeatHome(), "agents/ada.toml"), "harness = 'command'\ndeliver = ['answer']\ndir = '"+box.Root+"/gone'")
	doctorLive(box, "90s", 1, "Live: ada", "FAIL +folder +`heartbeat run` cannot read", "FAIL +folder +`watchdog run` cannot read",
		"FAIL +alert", "FAIL +wake", "Live: brian", "ok +wake")
}

func TestDoctorLiveSparesTheWatchdogIfTheSchedulerStaysDead(t *testing.T) {
	box := supervised(t, "answer")
	box.Eventually("the beat to be over", func() bool { return !box.Exists(filepath.Join(box.HeartbeatHome(), "state/brian/delivery.json")) })
	box.Write("give-up", "")
	doctorLive(box, "1s", 1, "FAIL +heartbeat +was killed, and is not back.*`watchdog start`", "\n\nBroken links")
	if r := box.Run("watchdog", "doctor"); !regexp.MustCompile(`ok +watchdog +running`).MatchString(r.Stdout) {
		t.Error(r)
	}
}

func TestDoctorLiveKillsNoDaemonDuringADelivery(t *testing.T) {
	box := supervised(t, "sh", "-c", "answer; exec sleep 600")
	before := pids(box)
	doctorLive(box, "1s", 1, "FAIL +heartbeat +was not killed, because a message to brian")
	if after := pids(box); after != before {
		t.Errorf("the daemons were %q, and are %q", before, after)
	}
}

func TestDoctorLiveKillsNoDaemonThatWasStartedByHand(t *testing.T) {
	box := supervised(t, "answer")
	scheduler := strings.TrimSpace(box.Read("heartbeat.pid"))
	box.Write("heartbeat.pid", "0")
	doctorLive(box, "90s", 1, "FAIL +heartbeat +was not killed, because process "+scheduler+" is not the one that systemd runs")
}
