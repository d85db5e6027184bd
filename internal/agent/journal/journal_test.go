package journal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// add appends the entries numbered from to to, about a thousand to a file.
func add(tb testing.TB, l Log, from, to uint64) {
	tb.Helper()
	for n := from; n <= to; n++ {
		must(tb, l.Append(Entry{Event: Tick, N: n, Detail: strings.Repeat("x", maxText)}))
	}
}

func appendRaw(t *testing.T, l Log, text string) {
	t.Helper()
	f, err := os.OpenFile(l.path(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	defer f.Close()
	_, err = f.WriteString(text)
	must(t, err)
}

func since(tb testing.TB, l Log, t time.Time) []Entry {
	tb.Helper()
	entries, err := l.Since(t)
	must(tb, err)
	return entries
}

// wantRun checks that entries are numbered from to to, in order.
func wantRun(t *testing.T, entries []Entry, from, to uint64) {
	t.Helper()
	if uint64(len(entries)) != to+1-from {
		t.Fatalf("got %d entries, want those from %d to %d", len(entries), from, to)
	}
	for i, e := range entries {
		if want := from + uint64(i); e.N != want {
			t.Fatalf("entry %d is number %d, want %d", i, e.N, want)
		}
	}
}

func TestAnEntryIsOneLineOfJSON(t *testing.T) {
	l := Log{t.TempDir()}
	at := time.Date(2026, 12, 25, 10, 30, 0, 400_999, time.FixedZone("", 3600))
	must(t, l.Append(Entry{Time: at, Agent: "brian", Event: Stray, Generation: 7, Detail: "two\nlines"}))
	got, err := os.ReadFile(l.path())
	must(t, err)
	want := `{"format":1,"time":"2026-12-25T09:30:00.000Z","agent":"brian","event":"stray","generation":7,"detail":"two\nlines"}` + "\n"
	if string(got) != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if found := since(t, l, at); len(found) != 1 || found[0].Detail != "two\nlines" {
		t.Errorf("read back %+v", found)
	}
}

func TestLongDetailIsCutBetweenCharacters(t *testing.T) {
	l := Log{t.TempDir()}
	must(t, l.Append(Entry{Event: Failed, Detail: strings.Repeat("é", maxText)}))
	got := since(t, l, time.Time{})[0].Detail
	if len(got) > maxText || !strings.HasSuffix(got, "é…") || strings.ContainsRune(got, utf8.RuneError) {
		t.Errorf("detail of %d bytes ends %q", len(got), got[len(got)-9:])
	}
}

func TestATornLineSpoilsNoOther(t *testing.T) {
	line, err := Entry{Event: Tick, N: 2, Detail: opening}.MarshalJSON()
	must(t, err)
	for cut := range line {
		l := Log{t.TempDir()}
		appendRaw(t, l, string(line[:cut]))
		add(t, l, 1, 1)
		// As left by a writer that went ahead without the lock.
		appendRaw(t, l, string(line[:cut])+string(line)+"\n")
		wantRun(t, since(t, l, time.Time{}), 1, 2)
	}
}

func TestANewerFormatIsNamedAndTheRestIsRead(t *testing.T) {
	l := Log{t.TempDir()}
	add(t, l, 1, 1)
	appendRaw(t, l, `{"format":2,"event":{}}`+"\n")
	add(t, l, 2, 2)
	entries, err := l.Last(5)
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("error = %v", err)
	}
	wantRun(t, entries, 1, 2)
}

func TestProcessesAppendAtOnceAcrossRotations(t *testing.T) {
	const writers, each = 4, 700
	if dir := os.Getenv("JOURNAL_DIR"); dir != "" {
		for n := range uint64(each) {
			must(t, Log{dir}.Append(Entry{Session: fmt.Sprint(os.Getpid()), N: n + 1, Detail: strings.Repeat("x", maxText)}))
		}
		return
	}
	l := Log{t.TempDir()}
	var children []*exec.Cmd
	for range writers {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "JOURNAL_DIR="+l.Dir)
		must(t, child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		must(t, child.Wait())
	}
	for _, child := range children {
		wantRun(t, slices.DeleteFunc(since(t, l, time.Time{}), func(e Entry) bool {
			return e.Session != fmt.Sprint(child.Process.Pid)
		}), 1, each)
	}
}

func TestAFrozenWriterHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Log{t.TempDir()}
		frozen, err := os.Create(l.path())
		must(t, err)
		defer frozen.Close()
		if !lock(frozen) {
			t.Fatal("no lock")
		}
		add(t, l, 1, 1)
		wantRun(t, since(t, l, time.Time{}), 1, 1)
	})
}

func TestSizeIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock stands still, and names must not collide
		l := Log{t.TempDir()}
		add(t, l, 1, 11_000)
		files, err := filepath.Glob(filepath.Join(l.Dir, "*"))
		must(t, err)
		if len(files) != maxArchives+1 {
			t.Errorf("files = %v", files)
		}
		last, err := l.Last(7000)
		must(t, err)
		wantRun(t, last, 4001, 11_000)
	})
}

func TestAgeIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Log{t.TempDir()}
		for n := range uint64(5) {
			add(t, l, n+1, n+1)
			time.Sleep(40 * day)
		}
		wantRun(t, since(t, l, time.Time{}), 3, 5)
	})
}

func TestSinceReadsOnlyTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Log{t.TempDir()}
		appendRaw(t, l, `{"format":2}`+"\n") // an error, if it is reached
		add(t, l, 1, 100)
		time.Sleep(time.Hour)
		add(t, l, 101, 1500)
		wantRun(t, since(t, l, time.Now()), 101, 1500)
	})
}

func TestSinceLooksPastAClockThatWasBrieflyWrong(t *testing.T) {
	l, now := Log{t.TempDir()}, time.Now()
	must(t, l.Append(Entry{Time: now, N: 1}, Entry{Time: time.Unix(0, 0)}, Entry{Time: now, N: 2}))
	wantRun(t, since(t, l, now), 1, 2)
}

func TestAnOutlineHasEveryEventButAnswers(t *testing.T) {
	l, at := Log{t.TempDir()}, time.Date(2026, 12, 25, 10, 30, 0, 0, time.UTC)
	must(t, l.Append(Entry{Time: at, Event: Skip, Reason: "missed", Detail: `"event":"answer"`}, Entry{Time: at, Event: Answer}))
	appendRaw(t, l, `{"format":1,"ti`)
	later := at.Add(time.Second)
	must(t, l.Append(Entry{Time: at, Event: Beat, N: 6}, Entry{Time: at, Event: Beat, N: 7}, Entry{Time: later, Agent: "brian", Event: Tick, N: 7}))
	var got []Entry
	must(t, l.Outline(at, func(e Entry) { got = append(got, e) }))
	want := []Entry{{Time: later, Event: Tick}, {Time: later, Event: Beat}, {Time: at, Event: Beat}, {Time: at, Event: Skip, Reason: "missed"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAMissingJournalIsEmptyAndItsFolderIsNotMade(t *testing.T) {
	l := Log{filepath.Join(t.TempDir(), "removed")}
	if err := l.Append(Entry{Event: Tick}); !os.IsNotExist(err) {
		t.Errorf("Append = %v", err)
	}
	wantRun(t, since(t, l, time.Time{}), 1, 0)
}

func TestCursorFollows(t *testing.T) {
	l := Log{t.TempDir()}
	add(t, l, 1, 1200)
	cursor := l.Head()
	next := func(from, to uint64) {
		t.Helper()
		entries, err := cursor.Next()
		must(t, err)
		wantRun(t, entries, from, to)
	}
	next(1, 1200)
	next(1, 0)

	t.Log("across two rotations")
	add(t, l, 1201, 3500)
	next(1201, 3500)

	t.Log("a line that is still being written")
	appendRaw(t, l, `{"format":1,`)
	next(1, 0)
	appendRaw(t, l, `"n":3501}`+"\n")
	next(3501, 3501)

	t.Log("the file deleted")
	must(t, os.Remove(l.path()))
	next(1, 0)
	add(t, l, 1, 2)
	next(1, 2)

	t.Log("the folder replaced, by a longer journal")
	must(t, os.RemoveAll(l.Dir))
	must(t, os.Mkdir(l.Dir, 0o700))
	add(t, l, 11, 20)
	next(11, 20)
}

func TestCursorReadsAFileThatWasEmptyAndThenRotated(t *testing.T) {
	l := Log{t.TempDir()}
	cursor := l.Head()
	for n := range uint64(3) {
		add(t, l, n+1, n+1)
		must(t, l.rotate(time.Now()))
		appendRaw(t, l, "")
		entries, err := cursor.Next()
		must(t, err)
		wantRun(t, entries, n+1, n+1)
	}
}

func BenchmarkAppend(b *testing.B) {
	l := Log{b.TempDir()}
	for b.Loop() {
		must(b, l.Append(Entry{Agent: "brian", Event: Tick, Generation: 7, Prompt: "amber-owl", N: 42}))
	}
}

// BenchmarkSince reads a day, and all, of 60 days at three entries a half hour.
func BenchmarkSince(b *testing.B) {
	l, now := Log{b.TempDir()}, time.Now()
	var entries []Entry
	for at := now.Add(-60 * day); at.Before(now); at = at.Add(10 * time.Minute) {
		entries = append(entries, Entry{Time: at, Agent: "brian", Event: Tick, Generation: 7, Prompt: "amber-owl", N: 42})
	}
	must(b, l.Append(entries...))
	for _, days := range []int{1, 60} {
		b.Run(fmt.Sprintf("days=%d", days), func(b *testing.B) {
			for b.Loop() {
				since(b, l, now.AddDate(0, 0, -days))
			}
		})
	}
}
