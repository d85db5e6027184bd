package service_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// onLaunchd runs test on a simulated clock, with a user's services.
func onLaunchd(t *testing.T, test func(*machine)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newMachine(t, unit.Launchd, false)) })
}

func TestInstallStartsWhatLaunchdLeavesPending(t *testing.T) {
	onLaunchd(t, func(m *machine) {
		m.set("on-demand-only")
		m.install("good")
		m.wantRunning("good")
	})
}

func TestStartEndsAPendingRespawnAndSparesTheOtherDaemon(t *testing.T) {
	onLaunchd(t, func(m *machine) {
		m.install("good")
		job := filepath.Join(m.scripted, "agent-watchdog")
		check(m.t, os.Rename(job+".running", job+".pending"))
		if got, err := m.Status(m.t.Context(), unit.Watchdog); err != nil || got.State != service.Restarting || !strings.Contains(got.Detail, "put off") {
			m.t.Errorf("a pending service is %+v, %v", got, err)
		}

		check(m.t, m.Start(m.t.Context()))
		m.wantRunning("good")
		if starts := m.read("starts"); starts != "agent-heartbeat\nagent-watchdog\nagent-watchdog\n" {
			m.t.Errorf("launchd started:\n%s", starts)
		}
	})
}

func TestInstallEnablesADisabledLabel(t *testing.T) {
	onLaunchd(t, func(m *machine) {
		m.set("agent-watchdog.disabled")
		m.install("good")
		m.wantRunning("good")
	})
}

func TestAUserWithNoDesktopIsToldOfBothWaysOut(t *testing.T) {
	onLaunchd(t, func(m *machine) {
		m.set("no-desktop")
		_, installErr := m.Install(m.t.Context(), m.units("good"))
		_, statusErr := m.Status(m.t.Context(), unit.Watchdog)
		for _, err := range []error{installErr, statusErr} {
			wantProblem(m.t, err, "no desktop session", "log in at the Mac's screen, or use `sudo watchdog install --system")
		}
		m.wantNoFiles()
	})
}

func TestSystemServicesNeedNoDesktopAndLackTheKeychain(t *testing.T) {
	m := newMachine(t, unit.Launchd, true)
	m.set("no-desktop")
	wantProblem(t, m.install("good").Caveat, "cannot open your Keychain", "env_file")
	m.wantRunning("good")
}

func TestAQuarantinedProgramIsBlamedOnlyIfItDoesNotStart(t *testing.T) {
	onLaunchd(t, func(m *machine) {
		m.set("quarantined")
		_, err := m.Install(m.t.Context(), m.units("mute"))
		wantProblem(m.t, err, "does not answer", "xattr -d com.apple.quarantine "+m.bin+"/heartbeat")
		m.install("good")
		m.wantRunning("good")
	})
}
