package claudetest

import (
	"path/filepath"
	"syscall"
)

// WaitBackground waits for a conversation that runs under Claude Code's
// background service.
func (c *Claude) WaitBackground() (r Report) {
	c.sandbox.TB().Helper()
	c.sandbox.Eventually("a conversation in the background", func() bool {
		paths, _ := filepath.Glob(filepath.Join(c.Config, "sessions", "*.json"))
		for _, path := range paths {
			if r = readReport(path); r.Job != "" && !r.Spare && r.State != "" && syscall.Kill(r.PID, 0) == nil {
				return true
			}
		}
		return false
	})
	return r
}

// Attach opens a terminal on a background conversation.
func (c *Claude) Attach(r Report) *Session {
	c.sandbox.TB().Helper()
	return c.await(c.sandbox.Pane("claude", "attach", r.Job), r.PID)
}

// stopService ends the sandbox's background service and its conversations,
// which no terminal takes with it.
func (c *Claude) stopService() {
	if c.sandbox.Exists(filepath.Join(c.Config, "jobs")) {
		c.sandbox.Run("claude", "daemon", "stop", "--any")
	}
}
