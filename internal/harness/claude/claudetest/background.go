package claudetest

import (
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
