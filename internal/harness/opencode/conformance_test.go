package opencode_test

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/opencode"
	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

// guardPlugin refuses every prompt while the guard's file exists.
const guardPlugin = `import fs from "node:fs"
export default async () => ({ "chat.message": async () => { if (fs.existsSync("` + conformance.GuardFile + `")) throw new Error("notes plugin is down") } })
`

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, opencode.Harness{}, func(s *rig.Sandbox) conformance.Driver {
		o := opencodetest.New(s)
		s.Write(filepath.Join(o.Config, "plugins", "a-guard.js"), guardPlugin) // it runs before ours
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

func (d *driver) Chat(text string) { d.Say(text) }

func (d *driver) Fork(session string) {
	d.Terminal = d.opencode.Start("--session", session, "--fork")
	d.WaitScreen("[job ") // until the history is shown, a prompt would start a new session
}

func (*driver) Guard() string { return "plugins/a-guard.js" }

func (*driver) ReadCall(path string) model.Call {
	return model.Call{Tool: "read", Input: object{"filePath": path}}
}

// A wait of up to a minute is part of the turn.
func (*driver) LimitLength() time.Duration { return 63 * time.Second }

func (*driver) Limit(lifts time.Time) model.Failure {
	return model.Failure{
		Status: http.StatusTooManyRequests,
		Header: map[string]string{"Retry-After": fmt.Sprint(math.Ceil(time.Until(lifts).Seconds()))},
		Body:   object{"error": object{"message": "limit reached"}},
	}
}
