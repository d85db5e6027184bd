package claudetest_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestTmuxRouteTypesOnlyIntoAnEmptyBox(t *testing.T) {
	s := rig.New(t)
	c := claudetest.New(s)
	c.Settings(map[string]any{"crossSessionInbound": "hold"})
	s.Must("heartbeat", "add", "brian", "--harness", "claude-code")
	session := c.Start()
	s.WaitStatus("brian", "an owner", func(a rig.AgentStatus) bool { return a.Owner.PID != 0 })

	refused := func(cause string) {
		t.Helper()
		r := s.Run("heartbeat", "now")
		if r.Status != 1 || !strings.Contains(r.Stderr, cause) || strings.Contains(session.Screen(), "[heartbeat") {
			t.Fatalf("want nothing typed, because of %q; got %v", cause, r)
		}
	}
	leave := func(shown string, keys ...string) {
		t.Helper()
		session.Press(keys...)
		s.Eventually(shown+" to go", func() bool { return !strings.Contains(session.Screen(), shown) })
		session.WaitState("idle")
	}

	refused("crossSessionInbound") // auto does not type its way round the user's setting
	file := filepath.Join(s.HeartbeatHome(), "agents", "brian.toml")
	s.Write(file, s.Read(file)+"\nroute = \"tmux\"\n")

	session.Paste("one\ntwo\nZq three")
	s.Eventually("the draft", func() bool { return strings.Contains(session.Screen(), "Zq three") })
	refused("draft")
	session.WaitScreen("Zq three")
	leave("Zq three", "C-c")

	session.Type("!")
	session.WaitScreen("for shell mode")
	refused("draft")
	session.Type("touch ran")
	session.WaitScreen("touch ran")
	refused("draft")
	leave("touch ran", "C-u")
	leave("for shell mode", "BSpace")

	session.Submit("/model")
	session.WaitScreen("enter to save")
	refused("")
	leave("enter to save", "Escape")

	approved := session.OpenDialog()
	refused("asks for permission to use Bash")
	leave(claudetest.DialogText, "Escape")

	s.Eventually("a beat to be typed", func() bool { return s.Run("heartbeat", "now").Status == 0 })
	s.WaitVerdict("brian", "alive")
	if s.Exists(approved) || s.Exists("ran") || len(c.Model.Prompted("Zq three")) > 0 {
		t.Error("a dialog was approved, or a draft was submitted")
	}
}
