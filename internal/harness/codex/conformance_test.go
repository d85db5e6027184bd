package codex_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/codex"
	"github.com/heartbeat/heartbeat/internal/harness/codex/codextest"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, codex.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		c := codextest.New(s)
		session := c.Start()
		session.Say("hello")
		return &driver{session, c, s}
	})
}

type driver struct {
	*codextest.Session
	codex   *codextest.Codex
	sandbox *rig.Sandbox
}

func (d *driver) Model() *model.Model { return d.codex.Model }
func (d *driver) Pane() *rig.Pane     { return d.Session.Pane }
func (d *driver) Files() []string     { return []string{filepath.Join(d.sandbox.Work, ".codex")} }
func (d *driver) Kill()               { d.codex.KillAll() }
func (*driver) AddArgs() []string     { return nil }

func (d *driver) Connect(said string) string {
	if !strings.Contains(said, "trust them when it asks") {
		d.sandbox.TB().Fatalf("add did not ask for trust:\n%s", said)
	}
	thread := d.Thread()
	d.Quit()
	d.Session = d.codex.Start("resume", thread)
	return thread
}

func (d *driver) RefuseDialog() {
	d.WaitScreen(codextest.DialogText)
	d.Interrupt()
}
