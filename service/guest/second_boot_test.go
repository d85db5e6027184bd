//go:build guest

package guest

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSecondBootBeatsWithNobodyLoggedIn(t *testing.T) {
	for _, s := range sites(t) {
		s.awaitTick(t)
		if alerts := s.lines("alerts"); len(alerts) > 0 {
			t.Errorf("%s: the reboot raised %q", s.kind, alerts)
		}
	}
	for session := range strings.Lines(run(t, exec.Command("loginctl", "list-sessions", "--no-legend"))) {
		if !strings.Contains(session, "manager") { // newer systemd lists a user's manager as a session
			t.Errorf("somebody is logged in: %s", session)
		}
	}
}

func TestSecondBootSuspendBringsOneBeatAndNoAlert(t *testing.T) {
	all := sites(t)
	type record struct{ alerts, sent, pid int }
	var before []record
	for _, s := range all {
		before = append(before, record{len(s.lines("alerts")), len(s.lines("brian.sent")), s.number(t, "agent-watchdog", "MainPID")})
	}

	began := time.Now()
	run(t, exec.Command("rtcwake", "--mode=mem", "--seconds="+strconv.Itoa(int(nap.Seconds()))))
	resumed := time.Now()
	asleep := resumed.Round(0).Sub(began.Round(0)) - resumed.Sub(began) // the monotonic clock stops in sleep
	t.Logf("asleep for %.0f s", asleep.Seconds())
	if asleep <= 3*cadence {
		t.Fatal("that is too short to pass the deadline")
	}

	for range 2 { // time enough for missed beats to pile up, if they were going to
		for _, s := range all {
			s.awaitTick(t)
		}
	}
	for i, s := range all {
		// A beat that was under way at the suspend may land at the resume.
		var beats []time.Duration
		for _, line := range s.lines("brian.sent")[before[i].sent:] {
			kind, second, _ := strings.Cut(strings.TrimSpace(line), " ")
			at, err := strconv.ParseInt(second, 10, 64)
			check(t, err)
			if kind != "beat" {
				t.Errorf("%s: sent a %s", s.kind, kind)
			} else if since := time.Duration(at-resumed.Unix()) * time.Second; since > cadence/5 {
				beats = append(beats, since)
			}
		}
		t.Logf("%s: beats at %v after the resume", s.kind, beats)
		if len(beats) < 2 || beats[0] < cadence*2/3 || beats[1]-beats[0] < cadence/3 {
			t.Errorf("%s: want a pause, then one beat, then the cadence", s.kind)
		}
		if alerts := s.lines("alerts")[before[i].alerts:]; len(alerts) > 0 {
			t.Errorf("%s: alerts: %q", s.kind, alerts)
		}
		if s.number(t, "agent-watchdog", "MainPID") != before[i].pid {
			t.Errorf("%s: the watchdog was restarted", s.kind)
		}

		// The silence means something only if an alert would have been heard.
		run(t, s.command(t, s.program("watchdog"), "test-wake", "brian", "--alert"))
		await(t, "the test alert", func() bool { return len(s.lines("alerts")) > before[i].alerts })
	}
}

func TestSecondBootStopAndStart(t *testing.T) {
	for _, s := range sites(t) {
		t.Log(run(t, s.admin(t, "stop")))
		for _, service := range services {
			if state := s.systemctl(t, "show", service, "--value", "--property=ActiveState"); state != "inactive\n" {
				t.Errorf("%s %s is %s", s.kind, service, state)
			}
		}
		t.Log(run(t, s.admin(t, "start")))
		s.awaitTick(t)
	}
}

func TestSecondBootRevivedAgentOutlivesTheServices(t *testing.T) {
	for _, s := range sites(t) {
		owner := s.command(t, "sleep", "infinity")
		check(t, owner.Start())
		s.write(t, s.home+"/agents/phoenix.toml", agent+`revive = ["come-back"]`)
		run(t, s.command(t, s.program("heartbeat"), "arm", "phoenix", "--session=first", fmt.Sprint("--pid=", owner.Process.Pid)))
		check(t, owner.Process.Kill())
		_ = owner.Wait() // it reports the kill

		await(t, "a revival", func() bool { return len(s.lines("revived")) > 0 })
		revived, err := strconv.Atoi(strings.TrimSpace(s.lines("revived")[0]))
		check(t, err)

		for _, command := range []string{"restart", "install", "uninstall"} {
			watchdog := s.number(t, "agent-watchdog", "MainPID")
			t.Log(run(t, s.admin(t, command)))
			if alive(watchdog) || !alive(revived) {
				t.Errorf("after %s %s: old watchdog alive %v, agent alive %v", s.kind, command, alive(watchdog), alive(revived))
			}
		}
		for _, line := range s.lines("revived") {
			pid, err := strconv.Atoi(strings.TrimSpace(line))
			check(t, err)
			check(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
}

func TestSecondBootUninstallLeftOnlyTheData(t *testing.T) {
	for _, s := range sites(t) {
		s.wantNoService(t)
		_, err := os.Stat(s.home + "/state/brian/tick.json")
		check(t, err)
	}
}
