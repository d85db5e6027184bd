package room

import (
	"context"
	"strings"
	"testing"
)

func TestAScanFindsStaleMemory(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"MEMORY.md", strings.Repeat("- a\n", 179), ""},
		{"MEMORY.md", strings.Repeat("- a\r\n", 180), "MEMORY.md has 180 lines, of 200"},
		{"deep/memory.md", strings.Repeat("x", 22_000), "deep/memory.md has 22 kB, of 24 kB"},
		{"MEMORY.md", `[a](LIVE/now.md#top "title") [[SELF/wins|w]] [b](https://example.org/x) [c](#here) [d](a%20(b).md)`, ""},
		{"MEMORY.md", "`[a](lost.md)`\n```\n[[lost]]\n```\n", ""},
		{"MEMORY.md", "[a](lost.md) [b](lost.md) [[gone]]", "broken links (2): lost.md, gone;"},
		{"p.md", "---\nstatus: active\ncompletion: 79%\nlast_touched: 2026-02-18\n---\n", ""},
		{"p.md", "---\nlast_touched: '2026-02-17T09:00:00Z'\n---\n", "p.md is untouched since 2026-02-17"},
		{"p.md", "\ufeff---\r\nStatus: \"Blocked\" # on legal\r\ncompletion: 0.8\r\n---\r\n", "p.md is blocked, and is 80% done and still open"},
		{"p.md", "---\nlast_touched: last week\n---\n", "not a date"},
		{"p.md", "---\nstatus: done\ncompletion: 100\nlast_touched: 2020-01-01\n---\n", ""},
		{"p.md", "---\nmetadata: {status: blocked}\n---\n", "p.md is blocked"},
		{"p.md", "---\nmetadata:\n  status: blocked\nlast_touched:\n---\n", "p.md is blocked;"},
		{"p.md", "---\ndescription: a: b\nmetadata:\n\tstatus:blocked\n---\n", "p.md is blocked"},
		{"p.md", "---\ndescription: a: b\n---\n", ""},
		{"p.md", "---\nstatus: blocked: on legal\n---\n", "p.md is blocked"},
		{"a/PULSE.md", "\n---\nstatus: 🔴 blocked\n---\n", "a/PULSE.md is blocked"},
		{"a/PULSE.md", "# Shop\n\n**Status:** Blocked\n- **Priority**: P0\n", "a/PULSE.md (p0) is blocked"},
		{"a/PULSE.md", "All is well.", "has no status"},
		{"a/PULSE.md", "---\nstatus: ✅ done\ncompletion: 100\n---\n", ""},
		{"p.md", "-\x00-\x00-\x00\n\x00", "p.md has NUL bytes, like UTF-16 with no byte-order mark; save it as UTF-8"},
		{"MEMORY.md", "[a][ref] ![b](<lost b.png>) ![[c]]\n\n[ref]: lost.md\n", "(3): lost.md, lost b.png, c;"},
		{"MEMORY.md", "caf\xe9", "MEMORY.md is not UTF-8"},
		{"SELF/wins.md", strings.Repeat("- a\n", 5000) + "caf\xe9", "SELF/wins.md is not UTF-8"},
		{"p.md", "status: blocked\n", ""},
		{".git/p.md", "---\nstatus: blocked\n---\n", ""},
	} {
		f := newRoom(t)
		f.write("a (b).md", "")
		f.write(c.file, c.text)
		if got := strings.Join(f.Scan(t.Context(), noon).Warnings, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s with %.80q gives %q, want %q", c.file, c.text, got, c.want)
		}
	}
}

func TestAScanKnowsWhenAProblemWasFixed(t *testing.T) {
	f := newRoom(t)
	f.write("projects/p.md", "---\nstatus: blocked\n---\n")
	scan := f.Scan(t.Context(), noon)
	if f.add(Diary, "a note"); scan.Outdated() {
		t.Error("a note calls for a new scan")
	}
	if f.write("projects/p.md", "---\nstatus: done\n---\n"); !scan.Outdated() {
		t.Error("the change went unnoticed")
	}
}

func TestAScanThatStopsShortSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantIn(t, strings.Join(newRoom(t).Scan(ctx, noon).Warnings, "\n"), "not all were checked")
}

func FuzzLinksAndProjectsComeFromTheText(f *testing.F) {
	f.Add("---\nstatus: blocked\ncompletion: NaN\n---\n[a](b(c)) [[d|e]] ](")
	f.Add("---\nm: {status: &a [b, *a], ? c : !!str d}\ncompletion: >-\n  0.8\n- 'e'\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, target := range links(text) {
			if target == "" || !strings.Contains(text, target) && !strings.ContainsAny(text, "\\&\x00") { // escapes are decoded
				t.Errorf("a link to %q", target)
			}
		}
		if done := newProject(pulseName, text, parseFrontMatter(text)).Done(); !(done >= 0 && done <= 100) {
			t.Errorf("%v%% done", done)
		}
	})
}
