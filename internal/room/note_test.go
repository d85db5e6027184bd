package room

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const (
	mark    = "> superseded 2026-03-10 by: Launch on Friday\n"
	monday  = "Launch on Monday"
	friday  = "Launch on Friday"
	padding = "a line that is about something else\n\n"
)

// wantMarked fails if text has the old words without the new ones before them.
func wantMarked(t *testing.T, text string) {
	t.Helper()
	if before, _, shown := strings.Cut(text, "on Monday"); shown && !strings.Contains(before, friday) {
		t.Fatalf("the old text stands alone in:\n%s", text)
	}
}

func TestASupersededEntryIsNeverBriefedWithoutItsMark(t *testing.T) {
	for _, entry := range []string{
		"- " + monday + "\n", "\n" + monday + "\n", "## 2026-03-01\n\nfirst\n\n" + monday + "\n", "## Plan\n\n- first\n- " + monday + "\n",
		"## Plan\n### " + monday + "\n",
	} {
		for _, p := range []Page{Now, Diary, Todo, Facts} {
			f := newRoom(t)
			f.write(layouts[p].file, mark+entry)
			wantIn(t, f.brief(), monday, friday)
			for n := range 30 {
				f.write(layouts[p].file, strings.Repeat(padding, 9)+mark+entry+"\n"+strings.Repeat("- word\n", n))
				extra := f.FileSection(f.Path(p), true)
				wantMarked(t, extra.render(130))
				wantMarked(t, f.Brief(Briefing{Budget: 500 + 7*n}))
			}
		}
	}
}

func TestAMarkCoversItsOwnEntryAndNoOther(t *testing.T) {
	for _, note := range []string{
		"new\n\n" + mark + "old\nold\n\nnew\n",
		"- new\n" + mark + "> and more\n\n- old\n  - old\n\n  old\n- new\n",
		"- new\n  " + mark + "  - old\n  - new\n",
		mark + "## old\nold\n### old\n- old\n\n## new\n",
		mark + "## 2026-01-01 old\n# old\n\n## 2026-01-02 new\n",
		"new\n" + mark,
	} {
		for p := range Passages(note) {
			if old := strings.Contains(p.Text, "old"); old != strings.Contains(p.Superseded, friday) || old && strings.Contains(p.Text, "new") {
				t.Errorf("%q has the passage %+v", note, p)
			}
		}
	}
}

func TestSupersedePutsAMarkAboveTheEntryAtALine(t *testing.T) {
	for _, c := range []struct {
		above, below string
		line         int
		mark         string
	}{
		{"- a\n", "- b\n  more\n- c\n", 3, mark},
		{"---\ntype: user\n---\n", "one\ntwo", 5, mark},
		{"\ufeff- caf\xe9\r\n", "  - b\r\n", 2, "  " + strings.TrimSpace(mark) + "\r\n"},
		{"# T\n> superseded 2026-01-01 by: b\n", "a\n", 2, mark},
	} {
		f := newRoom(t)
		f.write("a.md", c.above+c.below)
		_, err := f.Supersede(t.Context(), "a.md", c.line, "Launch on\nFriday", noon)
		if f.must(err); f.read("a.md") != c.above+c.mark+c.below {
			t.Errorf("%+v gave %q", c, f.read("a.md"))
		}
	}
}

func TestSupersedeRefusesWhatIsNoEntryOfTheRoom(t *testing.T) {
	f, other := newRoom(t), newRoom(t)
	const note = "---\ntype: user\n---\n\ntext\n"
	f.write("a.md", note)
	f.write("OWED.json", `["a"]`)
	f.write("table.md", "| a |\n|---|\n| b |\n")
	f.must(os.Symlink(other.Path(Facts), f.at("link.md")))
	for _, c := range []struct {
		file string
		line int
		want string
	}{
		{"table.md", 3, "inside a table"},
		{"a.md", 2, "front matter"},
		{"a.md", 4, "empty line"},
		{"a.md", 6, "has 5 lines"},
		{"OWED.json", 1, "not Markdown"},
		{other.Path(Facts), 1, "no note in the room"},
		{"link.md", 1, "no note in the room"},
		{"lost.md", 1, "no note in the room"},
	} {
		_, err := f.Supersede(t.Context(), c.file, c.line, friday, noon)
		wantIn(t, fmt.Sprint(err), c.want)
	}
	wantOut(t, f.read("a.md")+other.read("LIVE/remember.md"), friday)
}

func TestANotesOwnTextSupersedesNothing(t *testing.T) {
	f := newRoom(t)
	for _, p := range []Page{Diary, Facts} {
		f.add(p, "first\n"+mark)
		f.add(p, "second")
		if found := replacements(f.read(layouts[p].file)); found != nil {
			t.Errorf("%s: %+v", p, found)
		}
	}
}

func TestANewNoteFallsUnderNoMark(t *testing.T) {
	for _, page := range []string{mark, mark + "# Old\nold\n", "# T\n" + mark + "## Old\n- old\n", mark + "## 2026-01-01\nold\n"} {
		for _, p := range []Page{Now, Facts} {
			f := newRoom(t)
			f.write(layouts[p].file, page)
			f.add(p, "fresh")
			text := f.read(layouts[p].file)
			if wantOut(t, f.brief(), "said: 2026-03-10 fresh"); replacements(text).at(strings.Index(text, "fresh")) != "" {
				t.Errorf("it is superseded in:\n%s", text)
			}
		}
	}
}

func TestACutFileCanKeepItsNewestEnd(t *testing.T) {
	f := newRoom(t)
	f.write("LOG.md", "oldest\n"+strings.Repeat(padding, 5000)+"newest")
	text := f.Brief(Briefing{Budget: 900, Extras: []Section{f.FileSection(f.at("LOG.md"), true)}})
	wantIn(t, text, "> newest\n(More in LOG.md.)")
	wantOut(t, text, "oldest")
}

func FuzzPassagesHoldEveryWordAtItsLine(f *testing.F) {
	f.Add(strings.Repeat(padding, 30) + mark + "- a\n" + strings.Repeat("長", 2000) + " b")
	f.Fuzz(func(t *testing.T, note string) {
		var kept strings.Builder
		all := strings.Split(note, "\n")
		for p := range Passages(note) {
			if kept.WriteString(p.Text); !strings.Contains(strings.Join(all[p.From-1:p.To], "\n"), p.Text) {
				t.Errorf("the passage %+v", p)
			}
		}
		squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
		if body(note) != "" && squeeze(kept.String()) != squeeze(note) {
			t.Errorf("%q became %q", note, kept.String())
		}
	})
}
