package opencode_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/opencode"
	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestConformance(t *testing.T) {
	conformance.Run(t, opencode.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		o := opencodetest.New(s)
		return &driver{Terminal: o.Start(), sandbox: s, opencode: o}
	})
}

type driver struct {
	*opencodetest.Terminal
	sandbox  *rig.Sandbox
	opencode *opencodetest.OpenCode
}

func (d *driver) Model() *model.Model { return d.opencode.Model }
func (d *driver) Pane() *rig.Pane     { return d.Terminal.Pane }
func (d *driver) AddArgs() []string   { return nil }

func (d *driver) Files() []string {
	config := d.opencode.Config
	return []string{filepath.Join(config, "plugins"), filepath.Join(config, "tui.json"), filepath.Join(d.sandbox.Work, ".opencode")}
}

func (d *driver) Connect(said string) string {
	if want := fmt.Sprintf("OpenCode is running there (pid %d)", d.PID()); !strings.Contains(said, want) {
		d.sandbox.TB().Fatalf("add did not say %q:\n%s", want, said)
	}
	d.Quit()
	d.Terminal = d.opencode.Start()
	d.Say("hello")
	return d.opencode.SessionID()
}

func (d *driver) Kill() {
	if err := syscall.Kill(d.PID(), syscall.SIGKILL); err != nil {
		d.sandbox.TB().Fatal(err)
	}
}
