package gemini

import (
	"os"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/wake"
)

// saved returns a real screen. Its file is the title, then the last rows.
func saved(t *testing.T, name string, edits ...string) wake.Screen {
	t.Helper()
	text, err := os.ReadFile("testdata/screens/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	edited := strings.NewReplacer(edits...).Replace(string(text))
	if len(edits) > 0 && edited == string(text) {
		t.Fatalf("%s has no %q", name, edits[0])
	}
	title, rows, _ := strings.Cut(edited, "\n")
	return wake.Screen{Title: title, Lines: wake.ParseLines(rows)}
}

func TestReadScreen(t *testing.T) {
	prompt := func(input string) wake.Reading { return wake.Reading{Phase: wake.AtPrompt, Input: input} }
	for _, c := range []struct {
		screen string
		edits  []string
		want   wake.Reading
	}{
		{"idle", nil, prompt("")},
		{"yolo", nil, prompt("")},
		{"vim", nil, prompt("")},
		{"nocolor", nil, prompt("")},
		{"idle", []string{"\x1b[7m", ""}, prompt("")}, // no cursor in a pane without focus
		{"draft", nil, prompt("a draft")},
		{"draft", []string{"a draft", "one\n\n   two"}, prompt("one two")},
		{"draft", []string{"a draft", "\n\n     indented"}, prompt("indented")},
		{"two-lines", nil, prompt("first second" + strings.Repeat(" word", 50))},
		{"completion", nil, prompt("/mo")},
		{"shell", nil, prompt("! Type your shell command")},
		{"vim-normal", nil, prompt("Press 'i' for INSERT mode.")},
		{"folded", nil, wake.Reading{Phase: wake.AtPrompt, Input: "[Pasted Text: 51 lines]", Folded: true}},
		{"folded", []string{"lines]", "lines] and [more]"}, prompt("[Pasted Text: 51 lines] and [more]")},
		{"working", nil, wake.Reading{Phase: wake.InTurn}},
		{"plan", []string{"ok 1", "ok 1\n  Queued (press ↑ to edit):"}, wake.Reading{Phase: wake.InTurn}},
		{"dialog", nil, wake.Reading{Phase: wake.InDialog}},
		{"dialog", []string{"✋  Action Required", "◇  Ready"}, wake.Reading{Phase: wake.InDialog}},
		{"picker", nil, wake.Reading{Phase: wake.InDialog}},
		{"browser", nil, wake.Reading{}},
		{"search", nil, wake.Reading{}},
		{"idle", []string{"◇  Ready", "Gemini CLI"}, wake.Reading{}},
	} {
		got := readScreen(saved(t, c.screen, c.edits...))
		if got.Input = strings.Join(strings.Fields(got.Input), " "); got != c.want {
			t.Errorf("%s %q: got %+v, want %+v", c.screen, c.edits, got, c.want)
		}
	}
	if got := readScreen(saved(t, "draft", "a draft", "  ")); got.Input == "" {
		t.Error("a draft of spaces reads as an empty box")
	}
}

func TestApprovalModeIsReadFromTheBox(t *testing.T) {
	for screen, want := range map[string]string{"idle": "default", "working": "default", "auto-edit": "auto_edit", "plan": "plan", "yolo": "yolo", "shell": "plan"} {
		if b, found := findBox(saved(t, screen)); !found || b.mode() != want {
			t.Errorf("%s: mode %q, found %t, want %q", screen, b.mode(), found, want)
		}
	}
}

func FuzzReadScreen(f *testing.F) {
	f.Add("◇  Ready", "───\n\n >   Type your message or @path/to/file\n")
	f.Add("◇  Ready", "───\n >\n\n    \x1b[7mx\n╰")
	f.Fuzz(func(t *testing.T, title, rows string) {
		screen := wake.Screen{Title: title, Lines: wake.ParseLines(rows)}
		text := screen.String()
		invites := strings.Contains(text, "Type your message") || strings.Contains(text, "for NORMAL mode")
		if r := readScreen(screen); r.Phase == wake.AtPrompt && (!strings.Contains(title, "Ready") || r.Input == "" && !invites) {
			t.Errorf("%q under the title %q reads as %+v", rows, title, r)
		}
	})
}
