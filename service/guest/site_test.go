//go:build guest

package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const systemPath = "/usr/bin:/usr/sbin"

// patience is long enough for Claude Code to take a turn on an emulated processor.
const patience = 8 * time.Minute

// awkwardValue has what systemd would trim, or take for the start of a comment
// or a continued line.
const awkwardValue = " \t# ; \\x20 \\"

var services = []string{"agent-heartbeat", "agent-watchdog"}

// A site is one account with its binaries, its home folder and its services.
type site struct {
	kind    string // "user" or "system"
	account string
	bin     string // links to the two binaries
	prefix  string // of their names
	tools   string // the agent's commands, on no PATH but its shell's
	home    string
	agent   string // the one that keeps ticking
}

// sites returns a user's services with every awkward path, and system services
// with the default home and the packages' names. Both run side by side, to share
// a reboot and a suspend.
func sites(t *testing.T) []site {
	t.Helper()
	cmdline, _ := os.ReadFile("/proc/cmdline")
	if !slices.Contains(strings.Fields(string(cmdline)), "heartbeat.guest") {
		t.Fatal("these tests install services and reboot, so they run only in the guest; use `make test-systemd`")
	}
	t.Setenv("PATH", systemPath)
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := exec.Command("journalctl", "--boot", "--lines=60", "--output=short-monotonic").CombinedOutput()
			t.Logf("%s", out)
		}
	})
	const awkward = "/home/agent/a b 100%h $HOME ${PATH} \"q\" 'q' \\n é\n{{Name}} {{"
	return []site{
		{"user", "agent", awkward + "/bin", "", awkward + "/tools", awkward + "/home", "brian"},
		{"system", "server", "/home/server/my bin", "agent-", "/home/server/tools", "/home/server/.heartbeat", "brian"},
	}
}

func (s site) program(name string) string { return s.bin + "/" + s.prefix + name }

// work is a file in the agents' working folder.
func (s site) work(name string) string { return filepath.Join("/home", s.account, name) }

// command is run by the site's account, with no login session.
func (s site) command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	account, err := user.Lookup(s.account)
	check(t, err)
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)

	cmd := exec.Command(program, args...)
	cmd.Dir = account.HomeDir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	cmd.Env = []string{
		"HOME=" + account.HomeDir, "USER=" + s.account, "HEARTBEAT_HOME=" + s.home,
		"PATH=" + s.tools + ":" + systemPath, "ANTHROPIC_API_KEY=made-up-secret", "CODEX_HOME=" + awkwardValue,
	}
	return cmd
}

// admin is a watchdog command from whoever manages the services: their user, or
// root with what sudo leaves of an environment.
func (s site) admin(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	if s.kind == "user" {
		return s.command(t, s.program("watchdog"), args...)
	}
	if args[0] == "install" {
		args = append(args, "--system", "--user", s.account)
	}
	cmd := exec.Command(s.program("watchdog"), args...)
	cmd.Env = []string{"HOME=/root", "PATH=" + systemPath, "SUDO_USER=" + s.account, "ANTHROPIC_API_KEY=made-up-secret"}
	return cmd
}

func (s site) systemctl(t *testing.T, args ...string) string {
	t.Helper()
	if s.kind == "system" {
		return run(t, exec.Command("systemctl", args...))
	}
	cmd := s.command(t, "systemctl", append(args, "--user")...)
	cmd.Env = append(cmd.Env, fmt.Sprint("XDG_RUNTIME_DIR=/run/user/", cmd.SysProcAttr.Credential.Uid))
	return run(t, cmd)
}

// number reads a numeric property of a service.
func (s site) number(t *testing.T, service, property string) int {
	t.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(s.systemctl(t, "show", service, "--value", "--property="+property)))
	check(t, err)
	return n
}

// signal sends sig to a service's daemon, and returns that daemon's pid.
func (s site) signal(t *testing.T, service string, sig syscall.Signal) int {
	t.Helper()
	pid := s.number(t, service, "MainPID")
	if pid == 0 {
		t.Fatalf("%s %s has no process", s.kind, service)
	}
	check(t, syscall.Kill(pid, sig))
	return pid
}

// awaitReturn waits until a process other than old has reported ready.
func (s site) awaitReturn(t *testing.T, service string, old int) {
	t.Helper()
	await(t, s.kind+" "+service+" to return", func() bool {
		state := s.systemctl(t, "show", service, "--property=ActiveState,MainPID")
		return strings.Contains(state, "ActiveState=active\n") && !strings.Contains(state, fmt.Sprintf("MainPID=%d\n", old))
	})
}

// awaitTick waits for a beat that arrives from now on, with both daemons running.
func (s site) awaitTick(t *testing.T) {
	t.Helper()
	since := time.Now()
	await(t, "a tick for the "+s.kind+" services", func() bool {
		var status struct {
			Daemons map[string]struct{ State string }
			Agents  []struct {
				Verdict  string
				LastTick time.Time `json:"last_tick"`
			}
		}
		out, _ := s.command(t, s.program("watchdog"), "status", s.agent, "--json").Output() // exits 1 until all is well
		check(t, json.Unmarshal(out, &status))
		return status.Daemons["heartbeat"].State == "running" && status.Daemons["watchdog"].State == "running" &&
			status.Agents[0].Verdict == "alive" && status.Agents[0].LastTick.After(since)
	})
}

// lines reads a file that the agents' commands append to.
func (s site) lines(name string) []string {
	text, _ := os.ReadFile(s.work(name))
	return slices.Collect(strings.Lines(string(text)))
}

// write makes a file, and its folder, as the site's account.
func (s site) write(t *testing.T, path, text string) {
	t.Helper()
	cmd := s.command(t, "sh", "-c", `umask 077; mkdir -p "${0%/*}"; cat >"$0.new"; [ "${0%/*}" != "$1" ] || chmod +x "$0.new"; mv "$0.new" "$0"`, path, s.tools)
	cmd.Stdin = strings.NewReader(text)
	run(t, cmd)
}

func (s site) wantNoService(t *testing.T) {
	t.Helper()
	traces := s.systemctl(t, "list-units", "--all", "--no-legend", "agent-*") +
		run(t, exec.Command("find", map[string]string{"system": "/etc/systemd", "user": s.work(".config")}[s.kind], "-name", "agent-*"))
	daemons, _ := exec.Command("pgrep", "--list-full", "--euid", s.account, "--exact", "(agent-)?(heartbeat|watchdog)").Output()
	if traces += string(daemons); traces != "" {
		t.Errorf("left of the %s services:\n%s", s.kind, traces)
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

// await polls seldom, because each check takes the only processor from the daemons.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; {
		time.Sleep(2 * time.Second)
		if done() {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
