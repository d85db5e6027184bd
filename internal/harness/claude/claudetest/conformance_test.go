package claudetest_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude"
	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, claude.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		s.Write(".claude/settings.local.json", "{\n\t\"env\": {\"MINE\": \"kept\"}\n}\n")
		p := install(s)
		return &driver{p, s, p.claude.Start()}
	})
}

// A program is what the drivers with and without a terminal share.
type program struct{ claude *claudetest.Claude }

func install(s *rig.Sandbox) program {
	c := claudetest.New(s)
	c.Settings(map[string]any{"hooks": conformance.GuardHooks("UserPromptSubmit")})
	// Only a subscription has limits that name their reset.
	s.Setenv("ANTHROPIC_API_KEY", "")
	s.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-token")
	return program{c}
}

type driver struct {
	program
	sandbox *rig.Sandbox
	session *claudetest.Session
}

var _ conformance.Terminal = (*driver)(nil)

func (d *driver) AddArgs() []string     { return nil }
func (d *driver) Files() []string       { return []string{filepath.Join(d.sandbox.Work, ".claude")} }
func (d *driver) Connect(string) string { return d.session.SessionID() }
func (d *driver) Pane() *rig.Pane       { return d.session.Pane }
func (d *driver) WaitIdle()             { d.session.WaitState("idle") }
func (d *driver) OpenDialog() string    { return d.session.OpenDialog() }

func (d *driver) RefuseDialog() {
	if !strings.Contains(d.session.Screen(), claudetest.DialogText) {
		d.sandbox.TB().Fatal("the dialog has been closed")
	}
	d.session.Press("Escape")
	d.WaitIdle()
}

func (d *driver) Chat(text string) { d.session.Say(text) }

func (d *driver) Fork(session string) {
	d.session = d.claude.Start("--resume", session, "--fork-session")
}

func (d *driver) Kill() {
	if err := syscall.Kill(d.session.PID(), syscall.SIGKILL); err != nil {
		d.sandbox.TB().Fatal(err)
	}
}

func (p program) Model() *model.Model { return p.claude.Model }
func (program) Guard() string         { return conformance.GuardCommand }

func (program) ReadCall(path string) model.Call {
	return model.Call{Tool: "Read", Input: map[string]any{"file_path": path}}
}

func (program) LimitLength() time.Duration { return 10 * time.Second }

func (program) Limit(lifts time.Time) model.Failure {
	const unified = "anthropic-ratelimit-unified-"
	return model.Failure{Status: http.StatusTooManyRequests, Header: map[string]string{
		unified + "status": "rejected", unified + "overage-status": "rejected", unified + "representative-claim": "five_hour",
		unified + "reset": fmt.Sprint(lifts.Unix()), "x-should-retry": "false",
	}}
}
