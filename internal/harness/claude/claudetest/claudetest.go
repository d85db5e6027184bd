// Package claudetest runs the real Claude Code in a sandbox, against a mock model.
package claudetest

import (
	"maps"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// Bypass is the argument that starts a conversation in bypass-permissions mode.
const Bypass = "--permission-mode=bypassPermissions"

// Claude is an installation of Claude Code that is past its first-run dialogs.
type Claude struct {
	Model  *model.Model
	Config string // the user's Claude Code folder, ~/.claude

	sandbox *rig.Sandbox
	calls   int // numbers the prompts that ask for a tool, so that each is unique
}

// New sets Claude Code up in the sandbox, or skips the test. Every folder in
// the sandbox is trusted.
func New(s *rig.Sandbox) *Claude {
	s.TB().Helper()
	s.Agent("claude")
	c := &Claude{Model: model.Start(s.TB(), dialect{}), Config: filepath.Join(s.Home, ".claude"), sandbox: s}

	const key = "made-up-key"
	for name, value := range map[string]string{
		"ANTHROPIC_API_KEY":                        key,
		"ANTHROPIC_BASE_URL":                       c.Model.URL,
		"CLAUDE_CODE_TMPDIR":                       s.Temp,
		"CLAUDE_CODE_MAX_RETRIES":                  "0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"DISABLE_TELEMETRY":                        "1",
		"DISABLE_AUTOUPDATER":                      "1",
		"IS_SANDBOX":                               "1", // without it, root cannot use bypass-permissions mode
	} {
		s.Setenv(name, value)
	}
	trusted := object{"hasTrustDialogAccepted": true}
	s.WriteJSON(filepath.Join(s.Home, ".claude.json"), object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{key}, "rejected": []string{}},
		"projects":               object{s.Root: trusted, s.Work: trusted},
	})
	c.Settings(nil)
	s.TB().Cleanup(c.stopService)
	return c
}

// Settings replaces the user's settings with these, and those that tests rely on.
func (c *Claude) Settings(settings map[string]any) {
	c.sandbox.TB().Helper()
	all := object{"skipDangerousModePermissionPrompt": true}
	maps.Copy(all, settings)
	c.sandbox.WriteJSON(filepath.Join(c.Config, "settings.json"), all)
}

// In waits for the prompt of a conversation that a pane's own process shows.
func (c *Claude) In(pane *rig.Pane) *Session {
	c.sandbox.TB().Helper()
	return c.await(pane, pane.PID())
}
