package e2e

import (
	"io"
	"strings"
	"testing"
)

// The test starts Claude Code as the desktop app does. The app itself is not here.
func TestAConversationOfTheDesktopAppIsKeptAwakeAndNeverRevivedElsewhere(t *testing.T) {
	w := newWorld(t)
	w.add(hourly, "revive = true")
	cmd := w.Command("claude", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--permission-prompt-tool", "stdio")
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_ENTRYPOINT=claude-desktop")
	app, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	w.StartCommand(cmd)
	w.model.Hold()
	if _, err := io.WriteString(app, `{"type":"user","message":{"role":"user","content":"hello"}}`+"\n"); err != nil {
		t.Fatal(err)
	}
	w.model.WaitPrompt("hello")
	w.awaitVerdict("busy", "open-turn")
	w.model.Release()

	for _, c := range []struct {
		every string
		warns bool
	}{{"15m", true}, {"10m", false}} {
		if said := w.Must("heartbeat", "add", name, "--every", c.every); strings.Contains(said, "Warning: Claude's desktop app ends") != c.warns {
			t.Errorf("with a beat every %s, add says:\n%s", c.every, said)
		}
	}
	w.startDaemons()
	w.await(0, entry{Event: "answer"})

	app.Close()
	if got := w.awaitVerdict("gone", "process-ended"); !strings.Contains(got.Detail, "desktop app") || strings.Contains(got.Detail, "--resume") {
		t.Errorf("status says %q", got.Detail)
	}
	w.await(0, entry{Event: "failed", Reason: "revive-failed"})
	if log := w.Must("watchdog", "log"); !strings.Contains(log, "only the app can start it again") {
		t.Errorf("the log says:\n%s", log)
	}
}
