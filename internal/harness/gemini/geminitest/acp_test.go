package geminitest_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/acp"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/gemini/geminitest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestConformanceThroughACP(t *testing.T) {
	t.Parallel()
	conformance.Run(t, acp.Harness(), func(s *rig.Sandbox) conformance.Driver {
		s.WriteJSON(".gemini/settings.json", map[string]any{"hooks": conformance.GuardHooks("BeforeAgent")})
		return acpDriver{geminitest.New(s)}
	})
}

// By itself, Gemini CLI loads a conversation in its default mode.
func TestALoadDoesNotLeavePlanMode(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	g := geminitest.New(s)
	s.Must("heartbeat", "add", "brian", "--harness", "acp", "--mode", "plan", "--", "gemini", "--acp")
	for _, text := range []string{"in a new conversation", "in a loaded one"} {
		s.Must("heartbeat", "send", "brian", text, "--wait", "--timeout", "80s")
		if body := string(g.Model.WaitPrompt(text).Body); strings.Contains(body, `"name":"run_shell_command"`) || !strings.Contains(body, `"name":"read_file"`) {
			t.Errorf("%s, the model's tools are not those of plan mode", text)
		}
	}
}

type acpDriver struct{ gemini *geminitest.Gemini }

var _ conformance.Headless = acpDriver{}

func (d acpDriver) Model() *model.Model     { return d.gemini.Model }
func (acpDriver) AddArgs() []string         { return []string{"--harness", "acp", "--", "gemini", "--acp"} }
func (acpDriver) Guard() string             { return "a hook that stops prompts" }
func (acpDriver) AllowShell() (string, any) { return "mode", "yolo" }
func (acpDriver) OtherModel() string        { return "gemini-2.5-flash-lite" }
func (d acpDriver) Storage() string         { return filepath.Join(d.gemini.Config, "tmp") }

func (acpDriver) ReadCall(path string) model.Call { return new(driver).ReadCall(path) }

func (acpDriver) ShellCall(command string) model.Call {
	return model.Call{Tool: "run_shell_command", Input: map[string]any{"command": command}}
}

func (d acpDriver) Attend(p *rig.Pane, text string) (quit func()) {
	session := d.gemini.In(p)
	session.Press("C-y")
	session.WaitScreen("YOLO")
	session.Say(text)
	return func() { session.Quit() }
}
