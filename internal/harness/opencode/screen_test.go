package opencode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/wake"
)

// savedScreens are the last 14 rows of real screens, with their cursors.
var savedScreens = []struct {
	file string
	x, y int
	want wake.Reading
}{
	{"idle", 5, 8, wake.Reading{Phase: wake.AtPrompt}},
	{"idle", 7, 8, wake.Reading{Phase: wake.AtPrompt, Input: " "}},
	{"draft", 19, 8, wake.Reading{Phase: wake.AtPrompt, Input: "half a thought"}},
	{"two-lines", 9, 8, wake.Reading{Phase: wake.AtPrompt, Input: "short\ntext"}},
	{"pasted", 23, 8, wake.Reading{Phase: wake.AtPrompt, Input: "[Pasted ~4 lines]", Folded: true}},
	{"turn", 5, 8, wake.Reading{Phase: wake.InTurn}},
	{"dialog", 116, 12, wake.Reading{Phase: wake.InDialog}},
	{"palette", 54, -20, wake.Reading{Phase: wake.InDialog}},
	{"completion", 6, 8, wake.Reading{}},
	{"shell", 5, 8, wake.Reading{}},
}

func saved(tb testing.TB, file string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file+".txt"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func screen(text string, x, y int) wake.Screen {
	return wake.Screen{Lines: wake.ParseLines(text), Cursor: wake.Cursor{X: x, Y: y, Visible: true}}
}

func TestRealScreensAreRead(t *testing.T) {
	for _, c := range savedScreens {
		if got := readScreen(screen(saved(t, c.file), c.x, c.y)); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.file, got, c.want)
		}
	}
}

func FuzzOnlyAnInputBoxIsAPrompt(f *testing.F) {
	for _, c := range savedScreens {
		f.Add(saved(f, c.file), c.x, c.y)
	}
	f.Fuzz(func(t *testing.T, text string, x, y int) {
		s := screen(text, x, y)
		if readScreen(s).Phase == wake.AtPrompt && !strings.Contains(s.Lines[y].String(), "┃") {
			t.Errorf("a prompt, with the cursor in %q", s.Lines[y])
		}
	})
}
