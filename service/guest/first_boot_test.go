//go:build guest

package guest

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cadence = 15 * time.Second
	nap     = 4 * cadence // well past the deadline, which is three cadences after a tick

	agent = `harness = "command"
deliver = ["hand-over"]
notify = []
on_alert = ["note-alert"]
`
)

func TestFirstBootSetsUpTheAccounts(t *testing.T) {
	all := sites(t)
	run(t, exec.Command("useradd", "--create-home", "--shell=/bin/bash", "server"))
	for _, s := range all {
		run(t, s.command(t, "mkdir", "-p", s.bin))
		for _, name := range []string{"heartbeat", "watchdog"} {
			run(t, s.command(t, "ln", "-s", "/opt/job/"+name, s.program(name)))
		}
		s.write(t, s.tools+"/hand-over", "#!/bin/sh\necho $HEARTBEAT_KIND $(date +%s) >>$HEARTBEAT_AGENT.sent\nexec "+s.prefix+"heartbeat tick $HEARTBEAT_AGENT\n")
		s.write(t, s.tools+"/note-alert", "#!/bin/sh\nprintf '%s\\n' \"$(cat)\" >>alerts\n")
		s.write(t, s.tools+"/come-back", "#!/bin/sh\necho $$ >>revived\nexec sleep infinity\n")
		s.write(t, s.home+"/agents/brian.toml", fmt.Sprintf("%severy = %q\n", agent, cadence))
		if s.kind == "system" { // as a version manager would
			s.write(t, s.work(".bashrc"), "case $- in *i*) echo Welcome; PATH=~/tools:$PATH ;; esac\n")
		}
	}
}

func TestFirstBootFailedInstallLeavesNothing(t *testing.T) {
	for _, s := range sites(t) {
		check(t, os.Remove(s.program("heartbeat")))
		check(t, os.Symlink("/bin/false", s.program("heartbeat")))
		out, err := s.admin(t, "install").CombinedOutput()
		t.Logf("%s", out)
		if err == nil || !strings.Contains(string(out), "agent-heartbeat did not start") {
			t.Errorf("%s install: %v", s.kind, err)
		}
		s.wantNoService(t)
		check(t, os.Remove(s.program("heartbeat")))
		check(t, os.Symlink("/opt/job/heartbeat", s.program("heartbeat")))
	}
}

func TestFirstBootInstall(t *testing.T) {
	for _, s := range sites(t) {
		unheard := s.home + "/agents/unheard.toml"
		s.write(t, unheard, "harness = 'command'\ndeliver = ['hand-over']\n")
		out := run(t, s.admin(t, "install"))
		t.Log(out)
		if !strings.Contains(out, "unheard: an alert would reach nobody") || strings.Count(out, "warning") != 1 {
			t.Errorf("%s: want one warning, for the agent with no alert channel", s.kind)
		}
		check(t, os.Remove(unheard))

		s.awaitTick(t)
		for _, service := range services {
			proc := fmt.Sprint("/proc/", s.number(t, service, "MainPID"))
			cmdline, _ := os.ReadFile(proc + "/cmdline")
			want := []string{s.program(strings.TrimPrefix(service, "agent-")), "run", "--home", s.home, ""}
			if got := strings.Split(string(cmdline), "\x00"); !slices.Equal(got, want) {
				t.Errorf("%s runs %q, want %q", service, got, want)
			}
			environ, _ := os.ReadFile(proc + "/environ")
			if env := string(environ); strings.Contains(env, "made-up-secret") || !strings.Contains(env, "PATH="+s.tools+":") {
				t.Errorf("%s has the environment %q", service, env)
			} else if s.kind == "user" && !strings.Contains(env, "CODEX_HOME="+awkwardValue+"\x00") {
				t.Errorf("%s lacks CODEX_HOME=%q in %q", service, awkwardValue, env)
			}
		}
		if others := run(t, exec.Command("find", s.home, "!", "-user", s.account)); others != "" {
			t.Errorf("not owned by %s:\n%s", s.account, others)
		}
	}
}

// wantPrintedUnits checks that the installed files are those that --print shows.
func (s site) wantPrintedUnits(t *testing.T) {
	t.Helper()
	dir := map[string]string{"system": "/etc/systemd/system", "user": s.work(".config/systemd/user")}[s.kind]
	var installed strings.Builder
	for _, service := range services {
		text, err := os.ReadFile(dir + "/" + service + ".service")
		check(t, err)
		fmt.Fprintf(&installed, "==> %s.service <==\n%s\n", service, text)
	}
	if printed := run(t, s.admin(t, "install", "--print=systemd")); printed != installed.String() {
		t.Errorf("%s: printed\n%s\ninstalled\n%s", s.kind, printed, &installed)
	}
}

func TestFirstBootPrintShowsWhatIsInstalled(t *testing.T) {
	for _, s := range sites(t) {
		s.wantPrintedUnits(t)
	}
}

func TestFirstBootFailedUpgradePutsTheOldServicesBack(t *testing.T) {
	for _, s := range sites(t) {
		broken := s
		broken.bin = s.work("broken")
		run(t, s.command(t, "mkdir", broken.bin))
		check(t, os.Symlink("/opt/job/watchdog", broken.program("watchdog")))
		check(t, os.Symlink("/bin/false", broken.program("heartbeat")))
		if out, err := broken.admin(t, "install").CombinedOutput(); err == nil || !strings.Contains(string(out), "the install was undone") {
			t.Errorf("%s install: %v\n%s", s.kind, err, out)
		}
		s.wantPrintedUnits(t)
		s.awaitTick(t)
	}
}

// recovery signals a daemon, and returns the time until its successor is ready,
// by systemd's own record.
func (s site) recovery(t *testing.T, service string, sig syscall.Signal) time.Duration {
	t.Helper()
	pid := s.signal(t, service, sig)
	var sent unix.Timespec
	check(t, unix.ClockGettime(unix.CLOCK_MONOTONIC, &sent))
	s.awaitReturn(t, service, pid)
	took := time.Duration(s.number(t, service, "ActiveEnterTimestampMonotonic"))*time.Microsecond - time.Duration(sent.Nano())
	t.Logf("%s %s: ready %.1f s after %s", s.kind, service, took.Seconds(), unix.SignalName(sig))
	return took
}

func TestFirstBootKilledDaemonIsBackWithinThreeSeconds(t *testing.T) {
	for _, s := range sites(t) {
		for _, service := range services {
			// A busy host can stall the guest, so only a run of slow returns counts.
			for try := 1; s.recovery(t, service, syscall.SIGKILL) > 3*time.Second; try++ {
				if try == 5 {
					t.Errorf("%s %s was slow every time", s.kind, service)
					break
				}
			}
		}
	}
}

func TestFirstBootTerminatedDaemonComesBack(t *testing.T) {
	for _, s := range sites(t) {
		for _, service := range services {
			s.recovery(t, service, syscall.SIGTERM)
		}
	}
}

func TestFirstBootFrozenDaemonIsReplaced(t *testing.T) {
	all := sites(t)
	for _, service := range services {
		t.Run(service, func(t *testing.T) {
			for _, s := range all {
				t.Run(s.kind, func(t *testing.T) {
					t.Parallel()
					s.recovery(t, service, syscall.SIGSTOP)
					s.awaitTick(t)
				})
			}
		})
	}
}

func TestFirstBootMovedBinaryIsNamedAndRetriedSlowly(t *testing.T) {
	const service = "agent-heartbeat"
	s := sites(t)[1]
	path := s.program("heartbeat")
	check(t, os.Rename(path, path+".moved"))
	before := s.number(t, service, "NRestarts")
	alerts := len(s.lines("alerts"))
	began := time.Now()
	old := s.signal(t, service, syscall.SIGKILL)

	await(t, "three tries", func() bool { return s.number(t, service, "NRestarts") >= before+3 })
	if took := time.Since(began); took < 20*time.Second {
		t.Errorf("three tries in %v", took)
	}
	if out, _ := s.command(t, s.program("watchdog"), "status").CombinedOutput(); !strings.Contains(string(out), path) {
		t.Errorf("status does not name %s:\n%s", path, out)
	}
	await(t, "the watchdog's alert", func() bool { return strings.Contains(strings.Join(s.lines("alerts")[alerts:], ""), "heartbeat-down") })
	alerts = len(s.lines("alerts"))

	check(t, os.Rename(path+".moved", path))
	s.awaitReturn(t, service, old)
	s.awaitTick(t)
	await(t, "the all-clear", func() bool { return strings.Contains(strings.Join(s.lines("alerts")[alerts:], ""), "all-clear") })

	for _, s := range sites(t) { // whatever comes after this is about the reboot
		check(t, os.RemoveAll(s.work("alerts")))
	}
}
