package claudetest_test

import (
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestHeadlessConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, claude.Harness{}.Headless(), func(s *rig.Sandbox) conformance.Driver {
		return headlessDriver{install(s)}
	})
}

type headlessDriver struct{ program }

var _ conformance.Headless = headlessDriver{}

func (headlessDriver) AddArgs() []string         { return []string{"--harness", "claude-code", "--headless"} }
func (headlessDriver) AllowShell() (string, any) { return "args", []string{"--allowedTools", "Bash"} }
func (headlessDriver) OtherModel() string        { return "claude-haiku-4-5" }
func (d headlessDriver) Storage() string         { return filepath.Join(d.claude.Config, "projects") }

func (headlessDriver) ShellCall(command string) model.Call {
	return model.Call{Tool: "Bash", Input: map[string]any{"command": command}}
}

func (d headlessDriver) Attend(p *rig.Pane, text string) (quit func()) {
	session := d.claude.In(p)
	session.Say("hello") // until then it may drop a key
	for _, mode := range []string{"auto mode on", "manual mode on"} {
		session.WaitScreen(mode)
		session.Press("BTab")
	}
	session.WaitScreen("accept edits on")
	session.Say(text)
	return func() { session.Submit("/exit") }
}
