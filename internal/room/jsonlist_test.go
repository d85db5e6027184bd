package room

import (
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

func TestVerbsKeepTheShapeOfAJSONList(t *testing.T) {
	const file = "LIVE/OWED.json"
	for before, after := range map[string]string{
		`["tea"]`:                     `["tea","<a> é"]`,
		"[\r\n  \"caf\xe9\"\r\n]":     "[\r\n  \"caf\xe9\",\r\n  \"<a> é\"\r\n]",
		"[\n  // mine\n  \"tea\",\n]": "[\n  // mine\n  \"tea\",\n  \"<a> é\",\n]",
		`[ {"to": "a very long name", "what": "tea", "since": "2026-01-02", "n": 1e3, "done": false} ]`: `[ {"to": "a very long name", "what": "tea", "since": "2026-01-02", "n": 1e3, "done": false}, ` +
			`{"to": "", "what": "<a> é", "since": "2026-03-10", "n": null, "done": false} ]`,
		`[{"to": "Annabelle", "debt": "tea"}]`: `[{"to": "Annabelle", "debt": "tea"},{"to": "", "debt": "<a> é"}]`,
		`[{"wer": "Ann", "was": "der Tee"}]`:   `[{"wer": "Ann", "was": "der Tee"},{"wer": "", "was": "","text":"<a> é"}]`,
	} {
		f := newRoom(t)
		f.write(file, before)
		id := f.add(Owed, "<a> é")
		if got := f.read(file); got != after {
			t.Errorf("got  %q\nwant %q", got, after)
		}
		wantIn(t, f.brief(), "("+id+") ")
		f.close(id, "ticket 412")
		if got := f.read(file); got != before {
			t.Errorf("got  %q\nwant %q", got, before)
		}
		wantIn(t, f.read("LIVE/diary.md"), "<a> é", "Receipt: ticket 412")
	}
}

func TestAJSONItemThatSaysItIsDoneIsNotOpen(t *testing.T) {
	f := newRoom(t)
	f.write("AWAITING.json", `[{"ask": "a", "status": "Done"}, {"ask": "b", "done": true}, {"ask": "c", "status": "done in part", "by": null},
{"status": "done", "done": false}]`)
	if got := strings.Join(f.Awaiting(), "|"); got != "ask: c; status: done in part|status: done; done: false" {
		t.Errorf("got %q", got)
	}
}

func TestAJSONPageThatIsNotUnderstoodIsNamedAndLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"[\n\"a\" \"b\"]":        "not valid JSON: line 2",
		`{"items": ["a"]}`:       "not a list",
		`["a", {"tags": ["b"]}]`: "item 2 is neither",
		`[7]`:                    "item 1 is neither",
	} {
		f := newRoom(t)
		f.write("LIVE/OWED.json", text)
		_, addErr := f.Add(t.Context(), Owed, "new", noon)
		_, closeErr := f.Close(t.Context(), "o-00000", "sent", noon)
		for _, err := range []error{addErr, closeErr, f.Check()[0]} {
			wantIn(t, fault.Sentence(err), "LIVE/OWED.json", want, "make it a list")
		}
		if wantIn(t, f.brief(), want); f.read("LIVE/OWED.json") != text {
			t.Errorf("%s became %s", text, f.read("LIVE/OWED.json"))
		}
	}
}

func FuzzRemovingFromAJSONListKeepsTheRest(f *testing.F) {
	f.Add("[ /* a */ \"a\" // b\n, {\"c\": 1}, // d\n]", uint8(1))
	f.Add(`["a" /**/, "b"]`, uint8(1))
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		list, err := parseJSONList("", text)
		if err != nil || len(list.items) == 0 {
			return
		}
		list.remove(int(n) % len(list.items))
		if after, err := parseJSONList("", list.root.String()); err != nil || len(after.items) != len(list.items)-1 {
			t.Errorf("%q became %q: %v", text, list.root, err)
		}
	})
}
