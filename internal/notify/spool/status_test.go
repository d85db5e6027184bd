package spool

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
)

func TestDeliveredReadsWhatTheFirstReleaseStored(t *testing.T) {
	h := home.Dir(t.TempDir())
	at := func(hour int) time.Time { return time.Date(2026, 12, 25, hour, 0, 0, 0, time.UTC) }
	err := errors.Join(os.MkdirAll(h.Alerts(), 0o700), os.MkdirAll(h.State("a"), 0o700),
		os.WriteFile(filepath.Join(h.Alerts(), "agent-a.json"), []byte(`{"format":1,"pending":[
			{"id":"half","queued":"2026-12-25T03:00:00Z","alert":{"agent":"a"},"deliveries":{"x":{"done":true,"tries":1},"y":{"tries":3,"error":"503"}}},
			{"id":"failing","queued":"2026-12-25T04:00:00Z","alert":{"agent":"a"},"deliveries":{"x":{"done":true,"error":"503"},"y":{"tries":3,"error":"503"}}}],
			"finished":{"sent":"2026-12-25T01:00:00Z","given-up":"2026-12-25T02:00:00Z"}}`), 0o600),
		journal.Log{Dir: h.State("a")}.Append(
			journal.Entry{Time: at(1), Event: journal.Warning, Reason: "alert-failed", Detail: "ntfy: 503; it will be tried again"},
			journal.Entry{Time: at(2), Event: journal.Warning, Reason: "alert-failed", Detail: "ntfy: 503; given up"}))
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]time.Time{"sent": at(1), "given-up": {}, "half": at(3), "failing": {}, "unknown": {}} {
		if got := Delivered(h.Alerts(), "a", id); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", id, got, want)
		}
	}
}

func TestAHugeFileIsNamedAndSetAsideUnread(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	path := filepath.Join(dir, "agent-a.json")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 1<<30)); err != nil {
		t.Fatal(err)
	}
	store := New(dir)
	for _, err := range []error{store.Read(), Stuck(dir, "a", now)} {
		if err == nil || !strings.Contains(err.Error(), path+" is too large to be a queue of alerts, at 1024 MiB") {
			t.Errorf("got %v", err)
		}
	}
	if err := store.Update("a", func(q *Queue) { q.Add("1", Alert{Agent: "a", Kind: Trouble}, now) }); err != nil {
		t.Fatal(err)
	}
	q, _ := load(dir, "a")
	if aside, err := os.Stat(path + ".damaged"); err != nil || aside.Size() != 1<<30 || q.find("1") == nil {
		t.Errorf("the queue is %+v; the old file: %v", q, err)
	}
}

func TestOnlyTheOldDraftOfAKilledWriterIsSweptUp(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-2*time.Hour)
	stays := map[string]bool{".agent-a.json123": false, ".agent-b.json456": true, ".notes7": true, "agent-a.json.damaged": true}
	for name := range stays {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil || name != ".agent-b.json456" && os.Chtimes(path, old, old) != nil {
			t.Fatal(err)
		}
	}
	if err := New(dir).Read(); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
