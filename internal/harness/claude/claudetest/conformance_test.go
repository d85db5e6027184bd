package claudetest_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude"
	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, claude.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		s.Write(".claude/settings.local.json", "{\n\t\"env\": {\"MINE\": \"kept\"}\n}\n")
		c := claudetest.New(s)
		return driver{s, c, c.Start()}
	})
}

type driver struct {
	sandbox *rig.Sandbox
	claude  *claudetest.Claude
	session *claudetest.Session
}

var _ conformance.Terminal = driver{}

func (d driver) Model() *model.Model   { return d.claude.Model }
func (d driver) AddArgs() []string     { return nil }
func (d driver) Files() []string       { return []string{filepath.Join(d.sandbox.Work, ".claude")} }
func (d driver) Connect(string) string { return d.session.SessionID() }
func (d driver) Pane() *rig.Pane       { return d.session.Pane }
func (d driver) WaitIdle()             { d.session.WaitState("idle") }
func (d driver) OpenDialog() string    { return d.session.OpenDialog() }

func (d driver) RefuseDialog() {
	if !strings.Contains(d.session.Screen(), claudetest.DialogText) {
		d.sandbox.TB().Fatal("the dialog has been closed")
	}
	d.session.Press("Escape")
	d.WaitIdle()
}

func (d driver) Kill() {
	if err := syscall.Kill(d.session.PID(), syscall.SIGKILL); err != nil {
		d.sandbox.TB().Fatal(err)
	}
}
