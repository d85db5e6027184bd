package room

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// A fixture is a room whose methods end the test when they fail.
type fixture struct {
	*Room
	tb testing.TB
}

func emptyRoom(tb testing.TB) fixture {
	tb.Helper()
	return fixture{new(Open(tb.TempDir(), nil)), tb}
}

func newRoom(tb testing.TB) fixture {
	tb.Helper()
	f := emptyRoom(tb)
	_, err := f.Init()
	f.must(err)
	*f.Room = Open(f.Dir, nil)
	return f
}

func (f fixture) must(err error) {
	f.tb.Helper()
	if err != nil {
		f.tb.Fatal(err)
	}
}

func (f fixture) at(name string) string { return filepath.Join(f.Dir, name) }

func (f fixture) write(name, text string) {
	f.tb.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.at(name)), 0o700))
	f.must(os.WriteFile(f.at(name), []byte(text), 0o600))
	*f.Room = Open(f.Dir, nil)
}

func (f fixture) read(name string) string {
	f.tb.Helper()
	data, err := os.ReadFile(f.at(name))
	f.must(err)
	return string(data)
}

func (f fixture) add(p Page, text string) string {
	f.tb.Helper()
	id, err := f.Add(f.tb.Context(), p, text, noon)
	f.must(err)
	return id
}

func (f fixture) close(id, receipt string) {
	f.tb.Helper()
	_, err := f.Close(f.tb.Context(), id, receipt, noon)
	f.must(err)
}

func (f fixture) openTodos() (ids []string) {
	for _, it := range f.openItems(Todo, "").items {
		id, _ := it.identify(Todo)
		ids = append(ids, id)
	}
	return ids
}

func (f fixture) brief() string { return f.Brief(Briefing{Budget: 8800, Heartbeat: "beating"}) }

func wantIn(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func wantOut(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func TestInitAdoptsAFolderAndOverwritesNothing(t *testing.T) {
	f := emptyRoom(t)
	f.write("SELF/identity.md", "mine")
	f.write("LIVE/NOW.md", "my own now")
	f.write("LIVE/todo.md", "")
	created, err := f.Init()
	if f.must(err); len(created) != 9 || slices.Contains(created, "LIVE/now.md") {
		t.Errorf("created %q", created)
	}
	if got := f.read("SELF/identity.md") + f.read("LIVE/NOW.md") + f.read("LIVE/todo.md"); got != "minemy own now" {
		t.Errorf("the files hold %q", got)
	}
	if again, err := f.Init(); len(again) > 0 || err != nil {
		t.Errorf("a second time created %q, %v", again, err)
	}
	wantIn(t, f.brief(), "> my own now")
	if files := f.IdentityFiles(); !slices.Equal(files, []string{f.at("SELF/identity.md")}) {
		t.Errorf("the identity files are %q", files)
	}
}

func TestNotesReadAsPlainMarkdown(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/owed.md", "# Mine\n\nA line with no end")
	first, second := f.add(Owed, "the report\nwith figures"), f.add(Owed, "a reply")
	f.close(first, "ticket 412")
	want := "# Mine\n\nA line with no end\n\n- [x] (" + first + ") 2026-03-10 the report\n  with figures\n" +
		"  Done 2026-03-10. Receipt: ticket 412\n- [ ] (" + second + ") 2026-03-10 a reply\n"
	if got := f.read("LIVE/owed.md"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTextAtTheTopOfOurOwnNowPageStands(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/now.md", f.read("LIVE/now.md")+"\nNever push on Fridays.\n")
	f.add(Now, "step one")
	f.add(Now, "step two")
	wantIn(t, f.brief(), "Never push on Fridays.", "step two")
	wantOut(t, f.brief(), "step one")
	wantIn(t, f.read("LIVE/now.md"), "step one")
}

func TestWhatCannotBeDoneIsRefusedWithAHintAndChangesNothing(t *testing.T) {
	f := newRoom(t)
	owed, closed := f.add(Owed, "the report"), f.add(Todo, "a chore")
	f.close(closed, "")
	before := f.read("LIVE/owed.md") + f.read("LIVE/todo.md")
	closing := func(id, receipt string) error {
		_, err := f.Close(t.Context(), id, receipt, noon)
		return err
	}
	adding := func(r Room, text string) error {
		_, err := r.Add(t.Context(), Todo, text, noon)
		return err
	}
	for want, err := range map[string]error{
		"only with a receipt": closing(owed, " "),
		"no open item":        closing(closed, ""),
		"not an ID":           closing("7", ""),
		"is empty":            adding(*f.Room, " \n\x00"),
		"longer than":         adding(*f.Room, strings.Repeat("x", MaxNote+1)),
		"is gone":             adding(Open(f.at("nowhere"), nil), "x"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || fault.Hint(err) == "" {
			t.Errorf("got %v, want %q and a hint", err, want)
		}
	}
	if f.read("LIVE/owed.md")+f.read("LIVE/todo.md") != before {
		t.Error("a file changed")
	}
}

func TestItemsWrittenByHandCanBeClosed(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/todo.md", "* plain\n1. [ ] numbered\n   - a detail\n   - [ ] nested\n- [X] old\n```\n- example\n```\n")
	ids := f.openTodos()
	if len(ids) != 3 {
		t.Fatalf("the open items are %q", ids)
	}
	wantIn(t, f.brief(), "("+ids[0]+") plain")
	for _, id := range ids {
		f.close(strings.ToUpper(id), "")
	}
	wantIn(t, f.read("LIVE/todo.md"), "* [x] plain\n", "1. [x] numbered\n   - a detail\n", "   - [x] nested\n")
	wantOut(t, f.brief(), "to-dos")
}

func TestLooseWritingHidesNothing(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/remember.md", "# Facts\n\n- listed\nprose, on\ntwo lines\n")
	f.write("LIVE/todo.md", "- first\n```\n")
	f.add(Facts, "newest")
	f.add(Todo, "after an open fence")
	wantIn(t, f.brief(), "newest\n> - prose, on\n>   two lines\n> - listed", "after an open fence")
}

func TestAListHidesNoProseAroundIt(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/awaiting.md", "# Waiting\n\n## From Ann\n\nMay the table go?\n")
	id := f.add(Awaited, "the budget")
	f.write("LIVE/awaiting.md", f.read("LIVE/awaiting.md")+"\nAnd a date,\nfrom Bob\n")
	const prose = "> - From Ann: May the table go?\n> - And a date,\n>   from Bob\n\n"
	wantIn(t, f.brief(), "## What you wait on\n> - ("+id+") 2026-03-10 the budget\n"+prose)
	f.close(id, "")
	wantIn(t, f.brief(), "## What you wait on\n"+prose)
}

func TestATabMayFollowABullet(t *testing.T) {
	f := newRoom(t)
	f.write("LIVE/todo.md", "-\t[ ]\tboxed\n1.\tnumbered\n-\t[x] old\n")
	wantIn(t, f.brief(), ") boxed\n", ") numbered\n")
	for _, id := range f.openTodos() {
		f.close(id, "")
	}
	wantOut(t, f.brief(), "to-dos")
}

func utf16In(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(text, "\n", "\r\n"))) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

func TestAFileKeepsTheFormThatItWasSavedIn(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"UTF-8 with a mark": func(text string) string { return "\ufeff" + text },
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16LE":          utf16In(binary.LittleEndian, "\ufeff"),
		"UTF-16BE":          utf16In(binary.BigEndian, "\ufeff"),
		"Windows-1252":      func(text string) string { return strings.Replace(text, "é", "\xe9", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newRoom(t)
			f.write("LIVE/todo.md", save("- [ ] café\n- [ ] tea"))
			id := f.add(Todo, "new → 🙂")
			wantIn(t, f.brief(), ") café\n", ") tea\n", "new → 🙂")
			f.close(f.openTodos()[0], "")
			want := save("- [x] café\n  Done 2026-03-10.\n- [ ] tea\n- [ ] (" + id + ") 2026-03-10 new → 🙂\n")
			if got := f.read("LIVE/todo.md"); got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}

			f.write("LIVE/diary.md", save(strings.Repeat("## 2020-01-01\n\nlong ago\n\n", 10_000)))
			f.add(Diary, "today → 🙂")
			wantIn(t, f.brief(), "today → 🙂")
		})
	}
}

func TestAPageThatAWriteWouldCorruptIsLeftAlone(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-16 with no mark":        utf16In(binary.LittleEndian, "")("- [ ] (t-00001) tea\n"),
		"UTF-16 with UTF-8 after it": utf16In(binary.LittleEndian, "\ufeff")("- [ ] (t-00001) tea\n") + "- cake\n",
	} {
		f := newRoom(t)
		f.write("LIVE/todo.md", saved)
		_, addErr := f.Add(t.Context(), Todo, "new", noon)
		_, closeErr := f.Close(t.Context(), "t-00001", "", noon)
		for _, err := range []error{addErr, closeErr} {
			if err == nil || !strings.Contains(err.Error(), "LIVE/todo.md") || fault.Hint(err) != "save it as UTF-8" {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if got := f.read("LIVE/todo.md"); got != saved {
			t.Errorf("%s: the page became %q", name, got)
		}
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, each = 8, 6
	f := newRoom(t)
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for i := range each {
				id, err := f.Add(t.Context(), Todo, fmt.Sprintf("chore %d/%d;", w, i), noon)
				if err == nil && i%2 == 0 {
					_, err = f.Close(t.Context(), id, "", noon)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	page := f.read("LIVE/todo.md")
	if all, open := strings.Count(page, "chore "), len(f.openTodos()); all != writers*each || open != all/2 {
		t.Errorf("%d items, %d open:\n%s", all, open, page)
	}
}

func TestAnEditThatLandsDuringARewriteIsKept(t *testing.T) {
	f := newRoom(t)
	f.write("real.md", "old")
	f.must(os.Chmod(f.at("real.md"), 0o640))
	f.must(os.Symlink("real.md", f.at("link.md")))
	f.must(rewrite(t.Context(), f.at("link.md"), func(data []byte) ([]byte, error) {
		if string(data) == "old" {
			f.write("real.md", "by hand")
		}
		return fmt.Appendf(nil, "%s, ticked", data), nil
	}))
	info, err := os.Stat(f.at("real.md"))
	if f.must(err); f.read("real.md") != "by hand, ticked" || info.Mode().Perm() != 0o640 {
		t.Errorf("the file holds %q, with mode %v", f.read("real.md"), info.Mode())
	}
}

func FuzzANoteIsOneItemAndOneEntry(f *testing.F) {
	for _, seed := range []string{"a\n- [ ] b\n\n## 2026-01-01\n```", "\xff\xfe→\r- [x] c", "[x] (t-00000) d", "a\n\t1. [ ] b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text, err := cleanNote(text)
		if err != nil {
			return
		}
		if all := slices.Collect(items("- [ ] x " + asItem(text) + "\n- [ ] y\n")); len(all) != 2 || all[0].closed || all[1].text != "y" {
			t.Errorf("items %+v", all)
		}
		entry := "## 2026-03-10\n\n" + asEntry(text)
		if all := datedEntries("# 2020-01-01\n" + entry); len(all) != 2 || all[1].text != entry {
			t.Errorf("the entry %q was split", entry)
		}
	})
}

func FuzzClosingClosesOneItemAndOnlyAdds(f *testing.F) {
	f.Add("- a\r\n  - [ ] b\r\n\r\n1) [x] c\n- [ ]d")
	f.Add("\ufeff- [ ] (t-00001) \xe9\r- e")
	f.Fuzz(func(t *testing.T, page string) {
		open := func(page string) []item {
			return slices.DeleteFunc(slices.Collect(items(page)), func(it item) bool { return it.closed })
		}
		before := open(page)
		if len(before) == 0 {
			return
		}
		id, _ := before[0].identify(Todo)
		edited, _, err := closeItem(page, Todo, id, "\n  Done.")
		if err == nil && (len(edited) <= len(page) || len(open(edited)) != len(before)-1) {
			t.Errorf("%q became %q", page, edited)
		}
	})
}
