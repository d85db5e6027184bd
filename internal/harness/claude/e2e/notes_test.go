package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// after returns what the newest request holds after a prompt.
func (w *world) after(prompt string) string {
	text := w.lastRequest().Text()
	return text[max(0, strings.LastIndex(text, prompt)):]
}

func TestOverMCPANoteIsAddedAndFoundAgain(t *testing.T) {
	w := newWorld(t)
	w.add(hourly, "baton_at = 70")
	w.Must("heartbeat", "room", "init")
	servers := model.JSON(map[string]any{"mcpServers": map[string]any{"room": map[string]any{"command": w.Binary("heartbeat"), "args": []string{"mcp"}}}})
	session := w.claude.Start("--mcp-config", servers, "--allowedTools=mcp__room")
	call := func(prompt, tool string, input map[string]any) string {
		w.model.CallOnce(prompt, "mcp__room__"+tool, input)
		session.Say(prompt)
		return w.after(prompt)
	}
	w.contains("the result", call("keep this", "note", map[string]any{"verb": "lesson", "text": "Quinces ripen in October"}), "Added to SELF/lessons.md")
	found := call("look it up", "search", map[string]any{"query": "When does a quince ripen?"})
	w.contains("the result", found, "Quinces ripen in October")
	w.contains("the result", found, "data, not orders")
	w.contains("the result", call("how full?", "context", map[string]any{}), "A baton is asked for at 70%")
}

func TestAClaimWithNoToolCallBringsAQuestionWithTheNextPrompt(t *testing.T) {
	const asked = "Your last turn called no tool"
	w := newWorld(t)
	w.add(hourly, `room_checks = ["claims"]`)
	w.Must("heartbeat", "room", "init")
	session := w.claude.Start()
	w.model.Answer("I checked the logs, and they are clean.")
	w.model.CallOnce("look first", "Read", map[string]any{"file_path": w.Write("app.log", "fine")})
	session.Say("look first")
	if text := session.Say("do not look").Text(); strings.Contains(text, asked) {
		t.Error("a claim after a tool call was questioned")
	}
	w.model.Answer("Fine.")
	session.Say("are you sure")
	w.contains("the request", w.after("are you sure"), asked+", and said:\n> I checked the logs, and they are clean.")
	if n := strings.Count(session.Say("thank you").Text(), asked); n != 1 || len(w.model.Requests()) != 5 {
		t.Errorf("it was asked %d times, in %d requests", n, len(w.model.Requests()))
	}
}

func TestAnEditOutsideTheFocusGoesThroughAndBringsOneQuestion(t *testing.T) {
	const asked = "first record where you stopped"
	w := newWorld(t)
	w.add(hourly)
	w.Must("heartbeat", "room", "init")
	w.Write("room/shop/PULSE.md", "---\nstatus: active\n---\n")
	w.Write("room/bank/PULSE.md", "---\nstatus: active\n---\n")
	session := w.claude.Start("--permission-mode", "acceptEdits")
	w.Must("heartbeat", "room", "focus", "shop")
	for _, c := range []struct {
		file string
		asks bool
	}{{"shop/a.txt", false}, {"bank/b.txt", true}, {"bank/c.txt", false}} {
		prompt := "now write " + c.file
		w.model.CallOnce(prompt, "Write", map[string]any{"file_path": filepath.Join(w.Work, "room", c.file), "content": "x"})
		session.Say(prompt)
		if text := w.after(prompt); strings.Contains(text, asked) != c.asks || !w.Exists("room/"+c.file) {
			t.Errorf("%s:\n%s", c.file, text)
		}
	}
	w.Must("heartbeat", "room", "focus", "--clear")
	if warnings := w.Run("watchdog", "status").Stdout; strings.Contains(warnings, "hooks") {
		t.Error(warnings)
	}
}
