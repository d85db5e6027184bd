package claudetest_test

import (
	"net/http"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestRealProgramFollowsTheScript(t *testing.T) {
	s := rig.New(t)
	c := claudetest.New(s)
	session := c.Start()

	c.Model.Answer("a scripted answer")
	session.Say("hello → é")
	session.WaitScreen("a scripted answer")

	c.Model.Hold()
	session.Submit("take your time")
	c.Model.WaitPrompt("take your time")
	session.WaitState("busy")
	c.Model.Release()
	session.WaitState("idle")

	c.Model.Fail(http.StatusTooManyRequests)
	session.Say("this will fail")
	session.WaitScreen("mock 429")
	c.Model.Recover()

	approved := session.OpenDialog()
	if s.Exists(approved) {
		t.Fatal("the command ran before it was approved")
	}
	s.Eventually("the approved command to run", func() bool {
		session.Press("Enter")
		return s.Exists(approved)
	})
}

func TestBypassModeRunsToolsUnasked(t *testing.T) {
	s := rig.New(t)
	c := claudetest.New(s)
	session := c.Start(claudetest.Bypass)

	c.Model.CallOnce("go ahead", "Bash", map[string]any{"command": "touch unasked"})
	session.Say("go ahead")
	s.Eventually("the command to run", func() bool { return s.Exists("unasked") })
}
