package opencode_test

import (
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/acp"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestConformanceThroughACP(t *testing.T) {
	t.Parallel()
	conformance.Run(t, acp.Harness(), func(s *rig.Sandbox) conformance.Driver {
		return acpDriver{s, opencodetest.New(s)}
	})
}

type acpDriver struct {
	sandbox  *rig.Sandbox
	opencode *opencodetest.OpenCode
}

var _ conformance.Headless = acpDriver{}

func (d acpDriver) Model() *model.Model { return d.opencode.Model }
func (acpDriver) AddArgs() []string     { return []string{"--harness", "acp", "--", "opencode", "acp"} }
func (acpDriver) Guard() string         { return "" }
func (acpDriver) OtherModel() string    { return "mock/" + opencodetest.OtherModel }
func (d acpDriver) Storage() string {
	return filepath.Join(d.sandbox.Home, ".local", "share", "opencode")
}

func (acpDriver) ReadCall(path string) model.Call { return new(driver).ReadCall(path) }

func (acpDriver) ShellCall(command string) model.Call {
	return model.Call{Tool: "bash", Input: object{"command": command, "description": "Run it"}}
}

func (d acpDriver) AllowShell() (string, any) {
	return "env_file", d.sandbox.Write("agent.env", `OPENCODE_PERMISSION='{"bash":"allow"}'`+"\n")
}

// OpenCode has no wider mode than its usual one.
func (d acpDriver) Attend(p *rig.Pane, text string) (quit func()) {
	t := d.opencode.In(p)
	t.WaitScreen("After the kill") // until the history is shown, a prompt would start a new session
	t.Say(text)
	return t.Quit
}
