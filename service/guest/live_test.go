//go:build guest

package guest

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// wantAll checks that out holds each of the texts.
func wantAll(t *testing.T, out string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("no %q in:\n%s", text, out)
		}
	}
}

func (s site) watchdog(t *testing.T, args ...string) string {
	t.Helper()
	out, _ := s.command(t, s.program("watchdog"), args...).CombinedOutput() // it exits 1 for any trouble
	return string(out)
}

func TestFirstBootInstallNamesAFolderThatTheDaemonsMayNotRead(t *testing.T) {
	s := sites(t)[1] // root installs it, and could read anything
	check(t, os.Mkdir("/var/tmp/closed", 0o711))
	file := s.home + "/agents/shut-out.toml"
	s.write(t, file, agent+`dir = "/var/tmp/closed"`)
	out := run(t, s.admin(t, "install"))
	wantAll(t, out, "shut-out: `agent-heartbeat run` may not read", "shut-out: `agent-watchdog run` may not read")
	s.heartbeat(t, "remove", "shut-out", "--purge")
}

func TestFirstBootKeepAwakeIsRefusedAloudAndThenHolds(t *testing.T) {
	const rule = "/etc/polkit-1/rules.d/50-keep-awake.rules"
	locks := func() int {
		return strings.Count(run(t, exec.Command("systemd-inhibit", "--list", "--mode=block")), "keep_awake is set")
	}
	all := sites(t)
	for _, s := range all {
		s.write(t, s.home+"/config.toml", "keep_awake = true\n")
	}
	for _, s := range all { // polkit allows it only to someone who is logged in
		await(t, "the refusal in status", func() bool { return strings.Contains(s.watchdog(t, "status"), "may-sleep") })
		out := s.watchdog(t, "doctor")
		t.Log(out)
		wantAll(t, out, "FAIL  sleep", "org.freedesktop.login1.inhibit-block-sleep")
	}

	check(t, os.WriteFile(rule, []byte(`polkit.addRule(function (action, subject) {
  if (action.id == "org.freedesktop.login1.inhibit-block-sleep" && ["agent", "server"].indexOf(subject.user) >= 0) return polkit.Result.YES;
});`), 0o644))
	await(t, "both locks", func() bool { return locks() == len(all) })
	for _, s := range all {
		await(t, "doctor to see the lock", func() bool { return strings.Contains(s.watchdog(t, "doctor"), "ok    sleep") })
	}
	out, err := exec.Command("systemctl", "suspend", "--check-inhibitors=yes").CombinedOutput()
	if t.Logf("%s", out); err == nil {
		t.Fatal("the machine was let sleep")
	}
	wantAll(t, string(out), "keep_awake is set")

	// A lock that outlived its watchdog would be counted beside that of the next.
	for _, s := range all {
		s.recovery(t, "agent-watchdog", syscall.SIGKILL)
		await(t, "the next watchdog's lock", func() bool { return strings.Contains(s.watchdog(t, "doctor"), "ok    sleep") })
	}
	await(t, "one lock for each watchdog", func() bool { return locks() == len(all) })
	for _, s := range all {
		s.write(t, s.home+"/config.toml", "keep_awake = false\n")
	}
	await(t, "the locks to go", func() bool { return locks() == 0 })
}

func TestFirstBootDoctorLiveTriesEveryLink(t *testing.T) {
	for _, s := range sites(t) {
		s.awaitTick(t)
		check(t, os.RemoveAll(s.work("alerts")))
		var before []int
		for _, service := range services {
			before = append(before, s.number(t, service, "NRestarts"))
		}
		out := run(t, s.command(t, s.program("watchdog"), "doctor", "--live"))
		t.Log(out)
		wantAll(t, out, "heartbeat run` has read", "watchdog run` has read", "the test was answered", "on_alert accepted it")
		for i, service := range services {
			if restarts := s.number(t, service, "NRestarts") - before[i]; restarts != 1 {
				t.Errorf("%s %s was restarted %d times", s.kind, service, restarts)
			}
		}
		if alerts := s.lines("alerts"); len(alerts) != 1 || !strings.Contains(alerts[0], `"kind":"test"`) {
			t.Errorf("%s: want the test alert and no other, got %q", s.kind, alerts)
		}
		check(t, os.RemoveAll(s.work("alerts"))) // whatever comes after this is about the reboot
	}
}
