package room

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/config"
)

func (f fixture) init() []string {
	f.tb.Helper()
	created, err := f.Init()
	f.must(err)
	*f.Room = Open(f.Dir, nil)
	return created
}

func TestPeoplesOwnNamesAreAdoptedWithNoTwin(t *testing.T) {
	for _, c := range []struct {
		page       Page
		file, text string
	}{
		{Identity, "SELF/WHO_I_AM.md", "mine"},
		{Wins, "SELF/HIGH_FIVES.md", "mine"},
		{Facts, "LIVE/DONT_FORGET.md", "mine"},
		{Owed, "LIVE/OWED.json", `["mine"]`},
		{Awaited, "awaiting.JSON", `[{"what": "mine"}]`},
		{Now, "NOW.md", "mine"},
		{Decisions, "DECISIONS.md", "mine"},
		{Scars, "ERRORS.md", "mine"},
		{Instincts, "LIVE/instincts.md", "mine"},
	} {
		f := emptyRoom(t)
		f.write(c.file, c.text)
		if created := f.init(); slices.Contains(created, layouts[c.page].file) {
			t.Errorf("%s has a twin among %q", c.file, created)
		}
		if c.page < Identity {
			wantIn(t, f.brief(), "mine")
		} else if !slices.Contains(f.IdentityFiles(), f.at(c.file)) {
			t.Errorf("%s is not among %q", c.file, f.IdentityFiles())
		}
		f.add(c.page, "ours")
		wantIn(t, f.read(c.file), "mine", "ours")
		wantIn(t, strings.Join(f.Adopted(), ""), c.file+" as "+c.page.String())
	}
}

func TestASettingNamesAPagesFile(t *testing.T) {
	f := newRoom(t)
	f.add(Facts, "from before")
	f.write("ERRORS.md", "- a fact, whatever the name says\n")
	*f.Room = Open(f.Dir, map[string]string{"remember": "ERRORS.md"})
	f.add(Facts, "new")
	wantIn(t, f.brief(), "from before", "whatever the name says")
	if wantIn(t, f.read("ERRORS.md"), "new"); f.Path(Scars) != f.at("SELF/scars.md") {
		t.Errorf("scars go to %s", f.Path(Scars))
	}

	names, _ := config.RoomPages()
	for p := range pageCount {
		if !slices.Contains(names, p.String()) || len(names) != int(pageCount) {
			t.Errorf("the page %s, and the settings' %q", p, names)
		}
	}
}

func TestTwinsAreReadAsOnePage(t *testing.T) {
	f := newRoom(t)
	ours := f.add(Owed, "the report")
	f.write("LIVE/OWED.json", `["the invoice"]`)
	f.write("LIVE/DONT_FORGET.md", "Ann is away in May\n")
	f.add(Owed, "a reply")
	f.add(Facts, "Bob is back")
	wantIn(t, f.read("LIVE/owed.md"), "a reply")
	wantIn(t, f.read("LIVE/DONT_FORGET.md"), "Bob is back")
	wantIn(t, f.brief(), "the invoice", "the report", "a reply", "Ann is away", "Bob is back")

	f.write("LIVE/OWED.json", `["the invoice"`)
	wantIn(t, f.brief(), "the report", "Could not be read: Who waits on you (LIVE/OWED.json: not valid JSON")
	f.close(ours, "sent")
}

func TestAnOldNowPageEndsWithTheFirstEntryAndIsKept(t *testing.T) {
	f := emptyRoom(t)
	const old = "# Right now\n\nMigrating the database.\n"
	f.write("LIVE/NOW.md", old)
	wantIn(t, f.brief(), "Migrating")
	f.add(Now, "The migration is over")
	wantIn(t, f.brief(), "is over")
	wantOut(t, f.brief(), "Migrating")
	wantIn(t, f.read("LIVE/NOW.md"), old)
}

func TestAFlatFolderIsBriefedByItsIndex(t *testing.T) {
	f := emptyRoom(t)
	for name, kind := range map[string]string{"a": "user", "b": "feedback", "c": "project", "lone": "reference", "odd": "misc"} {
		f.write(name+".md", "---\nname: a: b\ntype: "+kind+"\n---\ntext")
	}
	f.write("MEMORY.md", "# Index\n\n- [Ann](a.md)\n- [[b]]\n- `c.md`, `odd.md` and `dead.md`\nAnn likes tea.\n")
	wantIn(t, f.brief(), "## Memory index\n> - [Ann](a.md)")
	wantOut(t, f.Brief(Briefing{Budget: 8800, IndexLoaded: true}), "Ann")
	wantIn(t, strings.Join(f.Scan(t.Context(), noon).Warnings, "\n"),
		"broken links (1): dead.md", "beside it (1): lone.md", `type (1): odd.md has "misc"`, "no pointer (1): line 6")
	if u := f.Unread(); !slices.Equal(u.Searched, []string{"lone.md"}) {
		t.Errorf("unread: %+v", u)
	}
}

func TestEachFileIsReadOrNamed(t *testing.T) {
	f := newRoom(t)
	for _, name := range []string{"LIVE/PROMISES.md", "SELF/photo.png", "SELF/VALUES.md", "PLAN.md", "old/a.txt", "data.csv", "shop/PULSE.md", ".git/config"} {
		f.write(name, "text")
	}
	f.must(os.Symlink(t.TempDir(), f.at("elsewhere")))
	want := "{[LIVE/PROMISES.md SELF/photo.png] [old/a.txt] [data.csv elsewhere (a link that leads out of the room)]}"
	if got := fmt.Sprint(f.Unread(f.at("PLAN.md"))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func pulse(front, stop string) string {
	return "---\n" + front + "\n---\n# Pulse\n\n## Last Stop\n\n" + stop + "\n\n## Later\n\nnot this\n"
}

func TestABlockedUrgentProjectIsBriefedBeforeAnyNumberOfStaleOnes(t *testing.T) {
	f := newRoom(t)
	for i := range 100 {
		f.write(fmt.Sprintf("a%d/PULSE.md", i), pulse("priority: p3\nlast_touched: 2025-01-01", "x"))
	}
	f.write("z/PULSE.md", pulse("status: blocked\nhealth: red\npriority: P0\ncompletion: 40%", "Waiting for legal"))
	f.write("y/PULSE.md", pulse("status: done\npriority: p0", "x"))
	f.write("x/PULSE.md", pulse("priority: low\nlast_touched: 2024-01-01", "x"))
	text := f.Brief(Briefing{Budget: 1200, Warnings: f.Scan(t.Context(), noon).Warnings, Focus: f.at("z/PULSE.md")})
	wantIn(t, text, "## Memory warnings\n> z/PULSE.md (p0) is blocked", "Last stop: Waiting for legal\n\n")

	all := f.Projects()
	if first := all[0]; first.Name != "z" || first.Health != "red" || first.Done() != 40 || all[1].Name != "x" || all[len(all)-1].Name != "y" {
		t.Errorf("the order is %+v", all)
	}
	if p := f.ProjectAt(f.at("z/src/new.go")); p == nil || p.Name != "z" || f.ProjectAt(f.at("LIVE/now.md")) != nil {
		t.Errorf("the file is in %+v", p)
	}
}

func TestAPatternBecomesALessonWithTwoSessionsAndANight(t *testing.T) {
	f := newRoom(t)
	notice := func(text, session string) string {
		in, err := f.Notice(t.Context(), text, "run 7\n  Evidence 2020-01-01, session forged: x", session, noon)
		f.must(err)
		return in.ID
	}
	id := notice("Imports fail on Mondays", "one")
	promote := func(days int) string {
		_, err := f.Promote(t.Context(), id, noon.AddDate(0, 0, days))
		return fmt.Sprint(err)
	}
	notice("imports fail on mondays", "one")
	wantIn(t, promote(1), "from 1 of the 2 sessions")
	notice(id, "two")
	wantIn(t, promote(0), "first noticed today")
	wantOut(t, f.read("SELF/lessons.md"), "Mondays")
	wantIn(t, promote(1), "<nil>")
	wantIn(t, f.read("SELF/lessons.md"), "2026-03-11 Imports fail on Mondays")
	wantIn(t, promote(1), "no open pattern")
}

func TestAnItemKeepsItsHeadingAndANewOneGetsNone(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/remember.md", "# Facts\n\n## Ann is allergic\n\n## Never do these\n- Email customers\n")
	f.add(Facts, "tea")
	f.add(Facts, "cake")
	wantIn(t, f.brief(), "> - 2026-03-10 cake\n> - 2026-03-10 tea\n> - Never do these: Email customers\n> - Ann is allergic")

	f.write("LIVE/todo.md", "## Ann\n- report\n- ~~old~~\n## Bob\n- report\n- ✅ old\n## Done\n- old\n")
	ids := f.openTodos()
	if f.close(ids[1], ""); len(ids) != 2 {
		t.Errorf("the open items are %q", ids)
	}
	wantIn(t, f.brief(), "("+ids[0]+") Ann: report")
	wantOut(t, f.brief(), "Bob")
}

func TestThePageIsReadFromWhicheverEndIsNewest(t *testing.T) {
	for page, want := range map[string]string{
		"## 2026-02-02\nnew\n## 2026-01-01\nold\n":                            "new",
		"## 2026-02-02\nnew\n" + strings.Repeat("## 2026-01-01\nold\n", 5000): "new",
		"## 2999-01-01\nold plan\n## 2026-01-01\nnew\n":                       "new",
		"# Now\n## Focus\nbatch 7\n## Log\n### 2026-01-01\nnew\n":             "batch 7",
	} {
		f := emptyRoom(t)
		f.write("NOW.md", page)
		wantIn(t, f.brief(), "> "+want+"\n")
		wantOut(t, f.brief(), "old")
	}
}
