package codex_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
		s.WriteJSON(filepath.Join(c.Home, "hooks.json"), object{"hooks": conformance.GuardHooks("UserPromptSubmit")})
		session := c.Start()
		session.Say("hello")
		return &driver{session, c, s}
	})
}

type object = map[string]any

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

func (d *driver) Chat(text string) { d.Say(text) }

func (d *driver) Fork(session string) { d.Session = d.codex.Start("fork", session) }

func (*driver) Guard() string { return conformance.GuardCommand }

func (*driver) ReadCall(path string) model.Call {
	return model.Call{Tool: "exec_command", Input: object{"cmd": "cat " + path}}
}

func (*driver) LimitLength() time.Duration { return 10 * time.Second }

func (*driver) Limit(lifts time.Time) model.Failure {
	return model.Failure{
		Status: http.StatusTooManyRequests,
		Header: map[string]string{
			"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": fmt.Sprint(lifts.Unix()),
		},
		Body: object{"error": object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": lifts.Unix()}},
	}
}
