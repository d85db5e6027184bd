// Package codextest runs the real Codex CLI in a sandbox, against a mock model.
package codextest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// NoDaemon is the argument with which a terminal runs its threads itself.
const NoDaemon = "--no-daemon"

// A thread that no terminal has is dropped after 2 s, and not the usual minute.
const settings = `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
thread_unload_delay_secs = 2
analytics.enabled = false
feedback.enabled = false
tui.animations = false

[features]
daemon_updates = false
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.%q]
trust_level = "trusted"
`

// Codex is an installation that needs no login, and trusts the folder Work.
type Codex struct {
	Model *model.Model
	Home  string // ~/.codex

	sandbox *rig.Sandbox
}

// New sets Codex up in the sandbox, or skips the test.
func New(s *rig.Sandbox) *Codex {
	s.TB().Helper()
	s.Agent("codex")
	s.Tool("node")
	c := &Codex{Model: model.Start(s.TB(), dialect{}), Home: filepath.Join(s.Home, ".codex"), sandbox: s}
	s.Setenv("MOCK_KEY", "made-up-key")
	s.Write(filepath.Join(c.Home, "config.toml"), fmt.Sprintf(settings, c.Model.URL, s.Work))
	s.TB().Cleanup(c.KillAll) // the daemon outlives its terminals
	return c
}

// processes lists the Codex processes that have the sandbox's home.
func (c *Codex) processes() (pids []int) {
	for _, pid := range proc.PIDs() {
		args, _ := proc.Args(pid)
		env, _ := proc.Environ(pid)
		if len(args) > 0 && filepath.Base(args[0]) == "codex" && slices.Contains(env, "HOME="+c.sandbox.Home) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillAll ends every Codex process of the sandbox, as a power cut would.
func (c *Codex) KillAll() {
	c.sandbox.TB().Helper()
	c.sandbox.Eventually("Codex to die", func() bool {
		pids := c.processes()
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
		return len(pids) == 0
	})
}

// Daemon returns the pid of the daemon that was started last. It waits, because
// the pid file is missing while a daemon starts.
func (c *Codex) Daemon() int {
	c.sandbox.TB().Helper()
	var record struct{ PID int }
	c.sandbox.Eventually("the daemon's pid", func() bool {
		text, _ := os.ReadFile(filepath.Join(c.Home, "app-server-daemon", "daemon.pid"))
		return json.Unmarshal(text, &record) == nil && record.PID > 0
	})
	return record.PID
}
