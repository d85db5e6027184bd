package service_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

func TestSecondInstallUpgrades(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		const awkward = "{{Name}} {{ 100% \"é\"\n$HOME"
		if m.install("old").Existed {
			m.t.Error("the first install found services")
		}
		m.wantRunning("old")
		if !m.install(awkward).Existed {
			m.t.Error("the second install found no services")
		}
		m.wantRunning(awkward)
		m.wantState(service.Running)
	})
}

// Render and kardianos/service fill in the same template, each with its own engine.
func TestWhatIsInstalledIsWhatRenderReturns(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		for _, dir := range []string{"/a b", "/./", "/{{Path}} %h $x \\ \"'\n"} {
			m.bin = m.t.TempDir() + dir
			for _, d := range unit.Daemons() {
				program(m.t, filepath.Join(m.bin, string(d)))
			}
			m.install(dir)
			m.wantRunning(dir)
		}
	})
}

func TestFailedInstallLeavesNothing(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		for home, cause := range map[string]string{"crashes": "78", "mute": "agent-heartbeat does not answer"} {
			_, err := m.Install(m.t.Context(), m.units(home))
			wantProblem(m.t, err, cause, "heartbeat run --home")
			m.wantNoFiles()
			m.wantState(service.Stopped)
		}
		m.install("good")
		m.wantRunning("good")
	})
}

func TestInterruptedInstallLeavesNothing(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		ctx, interrupt := context.WithCancel(m.t.Context())
		defer interrupt()
		s := service.At(m.place, func(context.Context, string, unit.Daemon) bool {
			if m.is("agent-watchdog.running") {
				interrupt()
			}
			return false
		})
		if _, err := s.Install(ctx, m.units("good")); err == nil {
			m.t.Fatal("install succeeded")
		}
		m.wantNoFiles()
		m.wantState(service.Stopped)
	})
}

func TestFailedUpgradePutsTheOldServicesBack(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.install("old")
		_, err := m.Install(m.t.Context(), m.units("crashes"))
		wantProblem(m.t, err, "the install was undone", "run --home")
		m.wantRunning("old")

		check(m.t, m.Stop(m.t.Context()))
		_, err = m.Install(m.t.Context(), m.units("crashes"))
		wantProblem(m.t, err, "the install was undone", "run --home")
		m.wantState(service.Stopped)
	})
}

func TestEmptyUnitBlocksNeitherInstallNorUninstall(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		check(m.t, os.MkdirAll(m.place.Dir, 0o700))
		check(m.t, os.WriteFile(m.place.Path(unit.Watchdog), nil, 0o600))
		m.install("good")
		m.wantRunning("good")

		check(m.t, os.Truncate(m.place.Path(unit.Watchdog), 0))
		_, err := m.Uninstall(m.t.Context())
		check(m.t, err)
		m.wantNoFiles()
	})
}

func TestDaemonInTheForegroundIsNotTakenForTheService(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.set("watchdog.foreground")
		_, err := m.Install(m.t.Context(), m.units("good"))
		wantProblem(m.t, err, "another watchdog is already running", "stop that `watchdog run`")
		m.wantNoFiles()
	})
}

func TestUpgradeToAHomeWithADaemonOfItsOwnIsUndone(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.install("old")
		m.set("watchdog.foreground")
		_, err := m.Install(m.t.Context(), m.units("new"))
		wantProblem(m.t, err, "another watchdog is already running", "stop that `watchdog run`")
		m.wantRunning("old")
	})
}

func TestUserManagerThatCannotBeReached(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.install("good")
		m.set("unreachable")
		outcome, err := m.Uninstall(m.t.Context())
		check(m.t, err)
		wantProblem(m.t, outcome.Caveat, "no daemon could be told to stop", "watchdog status")
		m.wantNoFiles()

		_, err = m.Install(m.t.Context(), m.units("good"))
		if !m.place.System {
			wantProblem(m.t, err, "this user", "--system --user")
		} else if err == nil {
			m.t.Error("install succeeded")
		}
		m.wantNoFiles()
	})
}

func TestUninstallStopsTheDaemons(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.install("good")
		for _, existed := range []bool{true, false} {
			outcome, err := m.Uninstall(m.t.Context())
			if err != nil || outcome.Existed != existed {
				m.t.Errorf("got %+v, %v; want Existed to be %v", outcome, err, existed)
			}
			m.wantNoFiles()
			m.wantState(service.Stopped)
		}
	})
}

func TestStartStopAndRestart(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		for _, do := range []func(context.Context) error{m.Start, m.Stop, m.Restart} {
			wantProblem(m.t, do(m.t.Context()), "not installed", "watchdog install")
		}
		m.install("good")
		for i, step := range []struct {
			do     func(context.Context) error
			state  service.State
			starts int
		}{
			{m.Start, service.Running, 2},
			{m.Restart, service.Running, 4},
			{m.Stop, service.Stopped, 4},
			{m.Stop, service.Stopped, 4},
			{m.Start, service.Running, 6},
		} {
			check(m.t, step.do(m.t.Context()))
			m.wantState(step.state)
			if got := strings.Count(m.read("starts"), "\n"); got != step.starts {
				m.t.Errorf("step %d: %d starts in all, want %d", i, got, step.starts)
			}
		}
	})
}

func TestRestartSparesDaemonsWhoseProgramHasMoved(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.install("good")
		moved := filepath.Join(m.bin, "watchdog")
		check(m.t, os.Remove(moved))
		wantProblem(m.t, m.Restart(m.t.Context()), moved, "watchdog install")
		m.wantState(service.Running)
	})
}

func TestStatusTellsACrashLoopFromRunning(t *testing.T) {
	onEveryManager(t, func(m *machine) {
		m.set("agent-heartbeat.running")
		m.set("agent-watchdog.looping")
		got, err := m.Status(m.t.Context(), unit.Heartbeat)
		if err != nil || got.State != service.Running || got.PID != 4121 || !strings.Contains(got.Detail, "running") {
			m.t.Errorf("a running service is %+v, %v", got, err)
		}
		got, err = m.Status(m.t.Context(), unit.Watchdog)
		if err != nil || got.State != service.Restarting || got.PID != 0 || !strings.Contains(got.Detail, "78") {
			m.t.Errorf("a crash loop is %+v, %v", got, err)
		}
	})
}

func TestSystemServiceNeverRunsAsRootByDefault(t *testing.T) {
	m := newMachine(t, unit.Launchd, true)
	units := m.units("good")
	units[1].User = ""
	if _, err := m.Install(t.Context(), units); err == nil {
		t.Error("install succeeded")
	}
	m.wantNoFiles()
}
