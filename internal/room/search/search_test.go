package search

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/room"
)

func folderOf(t *testing.T, notes map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range notes {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func find(t *testing.T, dir, query string, others ...string) Result {
	t.Helper()
	result, err := Run(t.Context(), room.Open(dir, nil), query, DefaultTop, others...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestWordsAreFoundInAnyScriptAndForm(t *testing.T) {
	for _, c := range []struct {
		text, query string
		found       bool
	}{
		{"We LAUNCHED it", "when is the launch?", true},
		{"the plant is dying", "die", true},
		{"a relaunch, and a launchpad", "launch", false},
		{"The Who", "who", true},
		{"what is this", "what is the budget", false},
		{"ticket ABC-412", "412", true},
		{"⚠️urgent_fix", "fix", true},
		{"Cafe\u0301 an der STRASSE", "café", true},
		{"Cafe\u0301 an der STRASSE", "Straße", true},
		{"Встреча в МОСКВЕ", "москве", true},
		{"ο λόγος", "ΛΟΓΟΣ", true},
		{"ذَهَبَ الولد", "ذهب", true},
		{"ذهب الولد", "ذَهَبَ", true},
		{"मुझे किताब चाहिए", "किताब", true},
		{"我们下周去东京开会", "东京在哪里", true},
		{"我们下周去东京开会", "北京", false},
		{"家里有猫和狗", "猫", true},
		{"来週Redisのｻｰﾊﾞｰを止める", "サーバー", true},
		{"来週Redisのｻｰﾊﾞｰを止める", "redis", true},
		{"서울에서 만나요", "서울", true},
		{"ฉันไปกรุงเทพพรุ่งนี้", "กรุงเทพ", true},
	} {
		if hits := find(t, folderOf(t, map[string]string{"a.md": c.text}), c.query).Hits; (len(hits) == 1) != c.found {
			t.Errorf("%q in %q gives %+v", c.query, c.text, hits)
		}
	}
}

func TestTheRareWordDecidesAndTheHitSaysWhereItIs(t *testing.T) {
	filler := strings.Repeat("We had a meeting, and then another meeting.\n\n", 100)
	dir := folderOf(t, map[string]string{"a.md": filler, "b.md": filler + "The meeting with Zoë moved.\n\n" + filler})
	result := find(t, dir, "When was the meeting with Zoe?")
	if best := result.Hits[0]; result.Files != 2 || len(result.Hits) != DefaultTop || best.File != "b.md" || best.From > 201 || best.To < 201 {
		t.Errorf("got %+v", result)
	}
	if text := result.String(); !strings.Contains(text, "\n> 201: The meeting with Zoë moved.\n") || !strings.Contains(text, "words only, not meanings, in 2 files") {
		t.Error(text)
	}
}

func TestASupersededPassageComesWithItsReplacement(t *testing.T) {
	note := "> superseded 2026-03-10 by: It is on Friday\n## Plan\n" + strings.Repeat("Other matters.\n\n", 200) + "Launch on Monday\n"
	result := find(t, folderOf(t, map[string]string{"a.md": note}), "launch")
	if before, _, found := strings.Cut(result.String(), "Monday"); !found || !strings.Contains(before, "on Friday") || result.Hits[0].Superseded == "" {
		t.Error(result)
	}
}

func TestEveryNoteIsSearchedOrNamedAndNoLinkLeadsOut(t *testing.T) {
	memory, secrets := folderOf(t, map[string]string{"m.md": "quince"}), folderOf(t, map[string]string{"s.md": "quince"})
	dir := folderOf(t, map[string]string{"OWED.json": `["a\nqu\u0069nce"]`, "other.json": `["quince"]`, "a.txt": "quince\x1b[2J", "bad.md": "q\x00u\x00"})
	if os.Symlink(secrets+"/s.md", dir+"/link.md") != nil || os.Symlink(secrets, dir+"/folder") != nil || syscall.Mkfifo(dir+"/pipe.md", 0o600) != nil {
		t.Fatal("no link or pipe")
	}
	result := find(t, dir, "quince", memory, dir+"/missing")
	var files []string
	for _, hit := range result.Hits {
		files = append(files, hit.File)
	}
	if got := fmt.Sprint(files); got != "["+memory+"/m.md a.txt OWED.json]" || len(result.Skipped) != 4 || strings.Contains(result.String(), "\x1b") {
		t.Errorf("got %s:\n%s", got, result)
	}
}

func FuzzAWordIsFoundInItsOwnText(f *testing.F) {
	f.Add("Flies İ ½ ǅ ﷺ 猫が")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		if terms := parseQuery(text); len(terms) > 0 && newMatcher(terms).count(text) == nil {
			t.Errorf("%q is not found by %v", text, terms)
		}
	})
}
