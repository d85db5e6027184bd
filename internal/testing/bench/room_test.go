package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// withRoom returns an agent whose room holds 1,000 notes twice over: as items
// and entries on its pages, and as project files with an index.
func withRoom(b *testing.B) hooked {
	b.Helper()
	const notes, words = 1000, "ask about the invoice → then file the reply under accounts"
	h := newHooked(b)
	h.Must("heartbeat", "room", "init")
	pages := [][2]string{
		{"todo", "- [ ] (t-%05x) 2026-01-02 %s\n"},
		{"owed", "- [ ] (o-%05x) 2026-01-02 %s\n"},
		{"awaiting", "- [ ] (a-%05x) 2026-01-02 %s\n"},
		{"remember", "- 2026-01-02 %d %s\n"},
		{"diary", "\n## 2026-01-02 10:00\n\n%d %s\n"},
	}
	texts := map[string]string{}
	for i := range notes {
		page := pages[i%len(pages)]
		texts["room/LIVE/"+page[0]+".md"] += fmt.Sprintf(page[1], i, words)
		texts["room/MEMORY.md"] += fmt.Sprintf("- [Note](notes/%d.md)\n", i)
		texts[fmt.Sprintf("room/notes/%d.md", i)] = "---\nstatus: active\ncompletion: 10\n---\n" + words
	}
	for path, text := range texts {
		h.Write(path, text)
	}
	if out, err := h.prompt("Hello.").Output(); err != nil || !strings.Contains(string(out), words) {
		b.Fatalf("the hook gave no briefing: %v\n%s", err, out)
	}
	return h
}

func BenchmarkRoomOnAPrompt(b *testing.B) {
	h := withRoom(b)
	Ratio(b, 5, func() *exec.Cmd { return h.prompt("Please fix the tests.") })
}

func BenchmarkRoomOnAPromptAfterANote(b *testing.B) {
	h := withRoom(b)
	n := 0
	Ratio(b, 5, func() *exec.Cmd {
		n++
		h.Write("room/LIVE/now.md", fmt.Sprint("Step ", n))
		return h.prompt("Please fix the tests.")
	})
}

func BenchmarkRoomOnABeat(b *testing.B) { Ratio(b, 5, withRoom(b).beat) }
