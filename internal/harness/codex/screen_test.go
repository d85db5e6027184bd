package codex

import (
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/wake"
)

const (
	rule      = "────────\n"
	emptyBox  = "\x1b[1m›\x1b[0m \x1b[2mAsk Codex to do anything\x1b[0m\n"
	footer    = "  mock-model default · /work\n  ← for agents · ? for shortcuts\n"
	exchanged = "› hello\n\n• ok\n\n"
)

func screenOf(capture string, x, y int) wake.Screen {
	return wake.Screen{Lines: wake.ParseLines(capture), Cursor: wake.Cursor{X: x, Y: y, Visible: x >= 0}}
}

func TestScreens(t *testing.T) {
	boxed := func(rows string) string { return exchanged + rule + rows + rule + footer }
	at := func(input string) wake.Reading { return wake.Reading{Phase: wake.AtPrompt, Input: input} }
	dialog := wake.Reading{Phase: wake.InDialog}
	for shows, c := range map[string]struct {
		screen wake.Screen
		want   wake.Reading
	}{
		"an empty box":       {screenOf(boxed(emptyBox), 2, 5), at("")},
		"a shaded box":       {screenOf(exchanged+"\n"+emptyBox+"\n"+footer, 2, 5), at("")},
		"a draft":            {screenOf(boxed("› a\n\n  b\n"), 3, 7), at("a\n\n  b")},
		"a draft of spaces":  {screenOf(boxed("›    \n"), 5, 5), at(" ")},
		"a long paste":       {screenOf(boxed("› [Pasted Content 2100 chars]\n"), 29, 5), wake.Reading{Phase: wake.AtPrompt, Input: "[Pasted Content 2100 chars]", Folded: true}},
		"a paste and more":   {screenOf(boxed("› [Pasted Content 2100 chars] x\n"), 31, 5), at("[Pasted Content 2100 chars] x")},
		"shell mode":         {screenOf(boxed("!\n"), 2, 5), wake.Reading{}},
		"an open turn":       {screenOf("◦ Working (0s • esc to interrupt)\n"+boxed(emptyBox)[len(exchanged):], 2, 2), wake.Reading{Phase: wake.InTurn}},
		"a lost daemon":      {screenOf("• Reconnecting to server… (2s)\n"+rule+emptyBox+rule, 2, 2), wake.Reading{}},
		"a list of mentions": {screenOf("  enter/tab insert · esc close\n"+rule+"› @x\n"+rule, 4, 2), dialog},
		"a rewind":           {screenOf(exchanged+rule+emptyBox+rule+"  Browsing transcript · ↵ rewind · esc back\n", 2, 5), dialog},
		"an approval":        {screenOf("\n› 1. Yes, proceed (y)\n\n  Press enter to confirm or esc to cancel\n", -1, 0), dialog},
		"an unknown menu":    {screenOf("\n› 1. This\n  2. That\n\n", -1, 0), wake.Reading{}},
		"a shell":            {screenOf(boxed(emptyBox)+"$ \n\n", 2, 9), wake.Reading{}},
	} {
		if got := readScreen(c.screen); got != c.want {
			t.Errorf("%s: got %+v, want %+v", shows, got, c.want)
		}
	}
}

func FuzzScreen(f *testing.F) {
	f.Add(exchanged+rule+emptyBox+rule+footer, 2, 5)
	f.Fuzz(func(t *testing.T, capture string, x, y int) {
		s := screenOf(capture, x, y)
		if got := readScreen(s); got == (wake.Reading{Phase: wake.AtPrompt}) && !strings.HasPrefix(s.Lines[y].String(), promptMark) {
			t.Fatal("an empty box was found where the cursor is not")
		}
	})
}
