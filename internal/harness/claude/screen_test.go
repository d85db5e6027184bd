package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/wake"
)

// Each file is the cursor and the title, then the last rows of a real screen.
// The suggestion and the single letter are edits of the idle one.
func TestReadScreen(t *testing.T) {
	prompt := func(input string) wake.Reading { return wake.Reading{Phase: wake.AtPrompt, Input: input} }
	for name, want := range map[string]wake.Reading{
		"fresh":       prompt(""),
		"idle":        prompt(""),
		"named":       prompt(""),
		"suggestion":  prompt(""),
		"one-letter":  prompt("r"),
		"draft":       prompt("a draft"),
		"two-lines":   prompt("first second" + strings.Repeat(" word", 50)),
		"completion":  prompt("/mo"),
		"shell":       prompt("!"),
		"shell-draft": prompt("! ls"),
		"folded":      {Phase: wake.AtPrompt, Input: "[Pasted text #1 +50 lines]", Folded: true},
		"working":     {Phase: wake.InTurn},
		"dialog":      {Phase: wake.InDialog},
		"picker":      {Phase: wake.InDialog},
		"search":      {Phase: wake.InDialog},
		"left":        {},
	} {
		saved, err := os.ReadFile("testdata/screens/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		head, rows, _ := strings.Cut(string(saved), "\n")
		screen := wake.Screen{Lines: wake.ParseLines(rows), Title: strings.SplitN(head, " ", 3)[2]}
		if _, err := fmt.Sscan(head, &screen.Cursor.X, &screen.Cursor.Y); err != nil {
			t.Fatal(err)
		}
		got := readScreen(screen)
		if got.Input = strings.Join(strings.Fields(got.Input), " "); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func FuzzReadScreen(f *testing.F) {
	f.Add("───\n❯ \x1b[7mr\x1b[0;2mun\n───\n", 2, 1)
	f.Fuzz(func(t *testing.T, rows string, x, y int) {
		screen := wake.Screen{Lines: wake.ParseLines(rows), Cursor: wake.Cursor{X: x, Y: y}}
		if r := readScreen(screen); r.Phase == wake.AtPrompt && r.Input == "" && !strings.Contains(screen.String(), "\n❯") {
			t.Errorf("an empty box on a screen that has none: %q", rows)
		}
	})
}
