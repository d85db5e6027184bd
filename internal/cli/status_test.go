package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func withAgent(t *testing.T) *rig.Sandbox {
	t.Helper()
	s := rig.New(t)
	s.Must("heartbeat", "add", "ada", "--", "heartbeat", "tick", "ada")
	s.Must("heartbeat", "now", "ada")
	return s
}

func TestStatusHasColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	s := withAgent(t)
	if out := s.Run("watchdog", "status").Stdout; strings.ContainsAny(out, "\x1b▆") || !strings.Contains(out, "...#") {
		t.Errorf("through a pipe:\n%q", out)
	}
	for _, noColour := range []string{"", "1"} {
		s.Setenv("NO_COLOR", noColour)
		pane := s.Pane("watchdog", "status", "--watch")
		pane.WaitScreen("···▆")
		if screen := pane.Tmux.Run("capture-pane", "-e", "-p", "-t", pane.ID); strings.Contains(screen, "\x1b[32malive") != (noColour == "") {
			t.Errorf("with NO_COLOR=%s:\n%q", noColour, screen)
		}
	}
}

func TestWatchRedrawsInPlaceAndGivesTheScreenBack(t *testing.T) {
	s := withAgent(t)
	pane := s.Pane("sh", "-c", `echo before; trap : INT; watchdog status --watch; echo "ended with $?"; exec cat`)
	pane.WaitScreen("alive")
	s.Must("heartbeat", "pause", "ada")
	pane.WaitScreen("paused")
	s.Eventually("the old frame to go", func() bool { return !strings.Contains(pane.Screen(), "alive") })

	for i := range 60 {
		s.Write(filepath.Join(s.HeartbeatHome(), "agents", fmt.Sprintf("bad%d.toml", i)), "")
	}
	pane.WaitScreen("60 of 61 agents need attention")
	pane.WaitScreen("more lines")
	if screen := pane.Screen(); strings.Count(screen, "VERDICT") != 1 {
		t.Errorf("the screen has scrolled:\n%s", screen)
	}
	pane.Press("C-c")
	pane.WaitScreen("ended with 0")
	if screen := pane.Screen(); !strings.HasPrefix(screen, "before") || strings.Contains(screen, "VERDICT") {
		t.Errorf("afterwards:\n%s", screen)
	}
}

func TestJSONHoldsNoControlThatATerminalObeys(t *testing.T) {
	const name = "a\x1b[2J\u009b2J\u202e"
	s := rig.New(t)
	s.Write(filepath.Join(s.HeartbeatHome(), "agents", name+".toml"), "")
	out := s.Run("watchdog", "status", "--json").Stdout
	var status rig.Status
	if err := json.Unmarshal([]byte(out), &status); err != nil || status.Agents[0].Name != name || strings.ContainsAny(out, "\x1b\u009b\u202e") {
		t.Errorf("%v: %q", err, out)
	}
}
