// Package claudetest runs the real Claude Code in a sandbox, against a mock model.
package claudetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/rig"
	"github.com/heartbeat/heartbeat/internal/rig/model"
)

// Bypass is the argument that starts a conversation in bypass-permissions mode.
const Bypass = "--permission-mode=bypassPermissions"

// Claude is an installation of Claude Code that is past its first-run dialogs.
type Claude struct {
	Model  *model.Model
	Config string // the user's Claude Code folder, ~/.claude

	sandbox *rig.Sandbox
	dialogs int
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
		"IS_SANDBOX":                               "1", // or root is refused bypass-permissions mode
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
	return c
}

// Settings replaces the user's settings with these, and those that tests rely on.
func (c *Claude) Settings(settings map[string]any) {
	c.sandbox.TB().Helper()
	all := object{"skipDangerousModePermissionPrompt": true}
	maps.Copy(all, settings)
	c.sandbox.WriteJSON(filepath.Join(c.Config, "settings.json"), all)
}

// A Session is one interactive process in a pane.
type Session struct {
	*rig.Pane
	claude *Claude
	pid    int
}

// Start opens a conversation in the sandbox's Work folder and waits for its
// prompt. The permission mode is manual unless args name another.
func (c *Claude) Start(args ...string) *Session {
	c.sandbox.TB().Helper()
	return c.StartIn(c.sandbox.Work, args...)
}

// StartIn is [Claude.Start] in another folder.
func (c *Claude) StartIn(dir string, args ...string) *Session {
	c.sandbox.TB().Helper()
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "-permission") }) {
		args = append([]string{"--permission-mode=manual"}, args...)
	}
	pane := c.sandbox.PaneIn(dir, "claude", args...)
	s := &Session{Pane: pane, claude: c, pid: pane.PID()}
	s.WaitScreen("❯")
	s.WaitState("idle")
	return s
}

// report is what Claude Code writes about a running process.
type report struct {
	SessionID string `json:"sessionId"`
	Status    string `json:"status"`
}

// report returns the zero value while the file is missing or half written.
func (s *Session) report() (r report) {
	data, err := os.ReadFile(filepath.Join(s.claude.Config, "sessions", fmt.Sprint(s.pid, ".json")))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return report{}
	}
	return r
}

// SessionID returns the id of the conversation that the process holds now.
func (s *Session) SessionID() (id string) {
	s.claude.sandbox.TB().Helper()
	s.claude.sandbox.Eventually("a session id", func() bool {
		id = s.report().SessionID
		return id != ""
	})
	return id
}

// WaitState waits until Claude Code calls itself "idle", "busy" or "waiting".
func (s *Session) WaitState(state string) {
	s.claude.sandbox.TB().Helper()
	s.claude.sandbox.Eventually("claude to be "+state, func() bool { return s.report().Status == state })
}

// Submit enters a prompt or a slash command, and waits for nothing.
func (s *Session) Submit(text string) {
	s.claude.sandbox.TB().Helper()
	s.Paste(text)
	s.Press("Enter")
}

// Say submits a prompt, waits for the end of its turn, and returns the request
// that the model got.
func (s *Session) Say(text string) model.Request {
	s.claude.sandbox.TB().Helper()
	m := s.claude.Model
	before := len(m.Prompted(text))
	s.Submit(text)
	s.claude.sandbox.Eventually(fmt.Sprintf("%.80q to reach the model", text), func() bool { return len(m.Prompted(text)) > before })
	s.WaitState("idle")
	return m.Prompted(text)[before]
}

// OpenDialog has the model ask to run a command, and leaves the permission
// dialog open. It returns a file that comes to exist only if that is approved.
func (s *Session) OpenDialog() (approved string) {
	c := s.claude
	c.sandbox.TB().Helper()
	c.dialogs++
	name := fmt.Sprint("approved-", c.dialogs)
	approved = filepath.Join(c.sandbox.Work, name)
	prompt := "please create " + name
	c.Model.CallOnce(prompt, "Bash", object{"command": "touch " + approved, "description": "Create a file"})
	s.Submit(prompt)
	s.WaitScreen(DialogText)
	s.WaitState("waiting")
	return approved
}

// DialogText is on the screen while a permission dialog is open.
const DialogText = "Do you want to proceed?"
