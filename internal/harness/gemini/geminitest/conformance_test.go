package geminitest_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/gemini"
	"github.com/heartbeat/heartbeat/internal/harness/gemini/geminitest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, gemini.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		s.Write(".gemini/settings.json", "{\n\t// mine\n\t\"ui\": {\"hideTips\": true},\n\t\"hooks\": "+
			model.JSON(conformance.GuardHooks("BeforeAgent"))+"\n}\n")
		g := geminitest.New(s)
		d := &driver{Session: g.Start(), sandbox: s, gemini: g}
		d.Say("before the hooks")
		return d
	})
}

type driver struct {
	*geminitest.Session
	sandbox *rig.Sandbox
	gemini  *geminitest.Gemini
}

var _ conformance.Terminal = (*driver)(nil)

func (d *driver) Model() *model.Model { return d.gemini.Model }
func (d *driver) AddArgs() []string   { return nil }
func (d *driver) Files() []string     { return []string{filepath.Join(d.sandbox.Work, ".gemini")} }
func (d *driver) Pane() *rig.Pane     { return d.Session.Pane }

func (d *driver) Connect(said string) string {
	if !strings.Contains(said, "Enter /quit there, then run `gemini --resume` in tmux.") {
		d.sandbox.TB().Fatalf("add does not say how to get the hooks running:\n%s", said)
	}
	id := d.Quit()
	d.Session = d.gemini.Resume("")
	return id
}

func (d *driver) RefuseDialog() {
	if !strings.Contains(d.Screen(), geminitest.DialogText) {
		d.sandbox.TB().Fatal("the dialog has been closed")
	}
	d.Press("Escape")
	d.WaitScreen(geminitest.EmptyBox)
	d.WaitIdle()
}

func (d *driver) Kill() {
	if err := syscall.Kill(-d.PID(), syscall.SIGKILL); err != nil {
		d.sandbox.TB().Fatal(err)
	}
}

func (d *driver) Chat(text string) { d.Say(text) }

// Gemini CLI has no fork, so the copy is a second process on the same conversation.
func (d *driver) Fork(session string) { d.Session = d.gemini.Resume(session) }

func (*driver) Guard() string { return conformance.GuardCommand }

func (*driver) ReadCall(path string) model.Call {
	return model.Call{Tool: "read_file", Input: map[string]any{"file_path": path}}
}

// Gemini CLI waits out a limit of up to 30 s by itself.
func (*driver) LimitLength() time.Duration { return 32 * time.Second }

func (*driver) Limit(lifts time.Time) model.Failure { return geminitest.Limit(time.Until(lifts)) }
