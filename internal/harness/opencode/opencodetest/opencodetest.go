// Package opencodetest runs the real OpenCode in a sandbox, against a mock model.
package opencodetest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// The two models of the mock provider, by their ids.
const (
	DefaultModel = "usual"
	OtherModel   = "other"
)

// What the screen shows at the prompt, in a turn, and in a permission dialog.
const (
	promptText = "ctrl+p commands"
	turnText   = "esc interrupt"
	DialogText = "Permission required"
)

// OpenCode is an installation that needs no network, and asks before it runs a command.
type OpenCode struct {
	Model  *model.Model
	Config string // the user's OpenCode folder

	sandbox *rig.Sandbox
}

// New sets OpenCode up in the sandbox, or skips the test.
func New(s *rig.Sandbox) *OpenCode {
	s.TB().Helper()
	s.Agent("opencode")
	o := &OpenCode{Model: model.Start(s.TB(), dialect{}), Config: filepath.Join(s.Home, ".config", "opencode"), sandbox: s}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"} {
		s.Setenv("OPENCODE_DISABLE_"+feature, "1")
	}
	s.Setenv("npm_config_offline", "true") // or any plugin makes it wait for a download

	limits := object{"limit": object{"context": 200_000, "output": 4096}}
	s.WriteJSON(filepath.Join(o.Config, "opencode.json"), object{
		"autoupdate": false, "share": "disabled", "snapshot": false, "permission": object{"bash": "ask"},
		"model": "mock/" + DefaultModel, "small_model": "mock/" + DefaultModel, "enabled_providers": []string{"mock"},
		"provider": object{"mock": object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": o.Model.URL + "/v1", "apiKey": "made-up-key", "setCacheKey": true},
			"models":  object{DefaultModel: limits, OtherModel: limits},
		}},
	})
	return o
}

// A Terminal is one interactive process in a pane.
type Terminal struct {
	*rig.Pane
	opencode *OpenCode
}

// Start opens OpenCode in the sandbox's Work folder and waits for its prompt.
func (o *OpenCode) Start(args ...string) *Terminal {
	o.sandbox.TB().Helper()
	return o.In(o.sandbox.Pane("opencode", args...))
}

// In waits for OpenCode's prompt in a pane.
func (o *OpenCode) In(pane *rig.Pane) *Terminal {
	o.sandbox.TB().Helper()
	t := &Terminal{Pane: pane, opencode: o}
	t.WaitScreen(promptText)
	t.WaitCursor("┃")
	return t
}

// WaitCursor waits until the cursor is in a row that holds text. The text alone is
// not enough: old prompts look like the input box, and a picker is drawn before it
// takes keys.
func (t *Terminal) WaitCursor(text string) {
	t.opencode.sandbox.TB().Helper()
	t.opencode.sandbox.Eventually(fmt.Sprintf("the cursor in a row with %q", text), func() bool {
		y, err := strconv.Atoi(t.Format("#{?cursor_flag,#{cursor_y},hidden}"))
		rows := strings.Split(t.Screen(), "\n")
		return err == nil && y < len(rows) && strings.Contains(rows[y], text)
	})
}

// Submit enters a prompt or a slash command, and waits for nothing else.
func (t *Terminal) Submit(text string) {
	t.opencode.sandbox.TB().Helper()
	t.WaitCursor("┃")
	t.Type(text)
	t.WaitCursor("┃  " + text)
	t.Press("Enter")
}

// Say submits a prompt, and waits for the end of its turn.
func (t *Terminal) Say(text string) {
	t.opencode.sandbox.TB().Helper()
	m := t.opencode.Model
	m.Hold()
	t.Submit(text)
	m.WaitPrompt(text)
	t.WaitScreen(turnText)
	m.Release()
	t.WaitIdle()
}

// WaitIdle waits until the screen shows the prompt and no turn.
func (t *Terminal) WaitIdle() {
	t.opencode.sandbox.TB().Helper()
	t.opencode.sandbox.Eventually("opencode to be idle", func() bool {
		screen := t.Screen()
		return strings.Contains(screen, promptText) && !strings.Contains(screen, turnText)
	})
}

// OpenDialog has the model ask to run a command, and leaves the permission
// dialog open. It returns a file that comes to exist only if that is approved.
func (t *Terminal) OpenDialog() (approved string) {
	o := t.opencode
	o.sandbox.TB().Helper()
	prompt, approved := o.Model.CallTouch(o.sandbox.Work, "bash", "command", object{"description": "Create a file"})
	t.Submit(prompt)
	t.WaitScreen(DialogText)
	return approved
}

// RefuseDialog rejects the open permission dialog.
func (t *Terminal) RefuseDialog() {
	t.opencode.sandbox.TB().Helper()
	t.WaitScreen(DialogText)
	t.Press("Escape")
	t.WaitIdle()
}

// Quit leaves OpenCode as a user would, and waits for it to end.
func (t *Terminal) Quit() {
	t.opencode.sandbox.TB().Helper()
	t.Submit("/exit")
	t.opencode.sandbox.Eventually("opencode to exit", t.Dead)
}

// SessionID returns the session that last called the model. It comes from the
// request itself, and not from the plugin under test.
func (o *OpenCode) SessionID() string {
	o.sandbox.TB().Helper()
	return Sent(o.Model.Requests()[len(o.Model.Requests())-1]).Session
}

// A Call holds the fields of a request that say where it came from.
type Call struct {
	Model   string `json:"model"`
	Session string `json:"promptCacheKey"`
}

// Sent reads a request, which the mock has already found to be JSON.
func Sent(r model.Request) (c Call) {
	_ = json.Unmarshal(r.Body, &c)
	return c
}
