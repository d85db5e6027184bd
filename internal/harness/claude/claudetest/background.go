package claudetest

import (
	"encoding/json"
	"path/filepath"
	"syscall"
)

// Background lists the conversations that run under Claude Code's background service.
func (c *Claude) Background() (live []Report) {
	paths, _ := filepath.Glob(filepath.Join(c.Config, "sessions", "*.json"))
	for _, path := range paths {
		if r := readReport(path); r.Job != "" && !r.Spare && r.State != "" && syscall.Kill(r.PID, 0) == nil {
			live = append(live, r)
		}
	}
	return live
}

// WaitBackground waits for a conversation in the background, and returns the first.
func (c *Claude) WaitBackground() Report {
	c.sandbox.TB().Helper()
	var live []Report
	c.sandbox.Eventually("a conversation in the background", func() bool {
		live = c.Background()
		return live != nil
	})
	return live[0]
}

// StopIdleJobsSoon has the background service stop an idle conversation after two
// minutes in place of an hour, as it does when memory is short. It must be called
// before Claude Code first runs.
func (c *Claude) StopIdleJobsSoon() {
	s := c.sandbox
	s.TB().Helper()
	path := filepath.Join(s.Home, ".claude.json")
	var config object
	if err := json.Unmarshal([]byte(s.Read(path)), &config); err != nil {
		s.TB().Fatal(err)
	}
	config["cachedGrowthBookFeatures"] = object{"tengu_bg_low_mem_mb": 1 << 30}
	s.WriteJSON(path, config)
	s.Setenv("CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF", "1")
}

// Attach opens a terminal on a background conversation.
func (c *Claude) Attach(r Report) *Session {
	c.sandbox.TB().Helper()
	return c.await(c.sandbox.Pane("claude", "attach", r.Job), r.PID)
}

// stopService ends the sandbox's background service and its conversations, which
// outlive the terminals.
func (c *Claude) stopService() {
	if c.sandbox.Exists(filepath.Join(c.Config, "jobs")) {
		c.sandbox.Run("claude", "daemon", "stop", "--any")
	}
}
