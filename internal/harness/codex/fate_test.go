package codex

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// leftScene returns a thread that its host, this process, closed a minute ago.
// The human last spoke in it an hour ago, and its terminal lives on.
func leftScene(t *testing.T) scene {
	t.Helper()
	self, err := proc.Lookup(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	h := host{home: home(t.TempDir()), process: self}
	id := idAt(now.Add(-3 * time.Hour))
	log := writeLog(t, h.home, id, started("a", "user", now.Add(-time.Hour)), ended(""), started("b", "queue", now), ended(""))
	return scene{
		site: harness.Site{Dir: "/work"}, host: h, now: now, noted: true,
		owner: tick.Owner{Session: h.session(id), Address: tick.Address{keyLog: log}},
		note:  note{Terminals: []terminal{{PID: self.PID, Started: self.Started}}, Closed: now.Add(-time.Minute)},
	}
}

func (s *scene) load(age time.Duration, t thread) {
	t.ID = idAt(s.now.Add(-age))
	s.host.threads = append(s.host.threads, t)
}

func TestOnlyEvidenceMakesAnEndAQuitOrAMove(t *testing.T) {
	const moved = "moved"
	ends := func(s *scene) { s.note.Terminals[0].Started = "another" }
	scratch := write(t, filepath.Join(t.TempDir(), ".lock"), "")
	for shows, c := range map[string]struct {
		change func(*scene)
		want   tick.Reason
	}{
		"the terminal went to another thread":  {func(*scene) {}, tick.Quit},
		"the terminal was quit":                {ends, tick.Quit},
		"the terminal was killed":              {func(s *scene) { ends(s); s.note.Terminals[0].Scratch = scratch }, tick.ProcessEnded},
		"the sign of its crash has been swept": {func(s *scene) { ends(s); s.note.Crashed = true }, tick.ProcessEnded},
		"no terminal is known":                 {func(s *scene) { s.note.Terminals = nil }, tick.ProcessEnded},
		"all died at once":                     {func(s *scene) { ends(s); s.host = host{}; s.note.Closed = time.Time{} }, tick.ProcessEnded},
		"it may be a rewind":                   {func(s *scene) { s.note.Closed = s.now }, harness.Transient},
		"the daemon may be restarting":         {func(s *scene) { s.host = host{}; s.note.Closed = s.now.Add(-2 * moment) }, harness.Transient},
		"the daemon was stopped":               {func(s *scene) { s.host = host{} }, tick.ProcessEnded},

		"a new thread took its place":         {func(s *scene) { s.load(time.Minute, thread{}) }, moved},
		"the other thread is an old one":      {func(s *scene) { s.load(2*time.Hour, thread{}) }, tick.Quit},
		"the new thread is a fork":            {func(s *scene) { s.load(time.Minute, thread{ForkedFrom: "x"}) }, tick.Quit},
		"the new thread is in another folder": {func(s *scene) { s.load(time.Minute, thread{Dir: "/other"}) }, tick.Quit},
		"the new thread is an editor's":       {func(s *scene) { s.load(time.Minute, thread{Originator: "codex_vscode"}) }, tick.Quit},
		"it may be in a second terminal": {func(s *scene) {
			s.load(time.Minute, thread{})
			s.note.Terminals = append(s.note.Terminals, s.note.Terminals[0])
		}, tick.Quit},
	} {
		s := leftScene(t)
		c.change(&s)
		sight := s.fate()
		if sight.MovedTo != nil {
			sight.Reason = moved
		}
		if sight.Reason != c.want {
			t.Errorf("%s: got %+v, want %s", shows, sight, c.want)
		}
	}
}

func TestBeatsWaitOnlyWhileAThreadMayHaveBeenLeft(t *testing.T) {
	for shows, c := range map[string]struct {
		change func(*scene, *thread)
		want   bool
	}{
		"it is on screen":                {func(*scene, *thread) {}, false},
		"its only terminal has no focus": {func(_ *scene, t *thread) { t.unread = true }, false},
		"it is read, beside another":     {func(s *scene, _ *thread) { s.load(4*time.Hour, thread{}) }, false},
		"it is unread, beside another":   {func(s *scene, t *thread) { t.unread = true; s.load(4*time.Hour, thread{}) }, true},
		"its terminal has ended":         {func(s *scene, _ *thread) { s.note.Terminals[0].Started = "another" }, true},
		"it has outlasted the delay":     {func(s *scene, _ *thread) { s.note.Terminals[0].Started = "another"; s.now = s.now.Add(time.Hour) }, false},
	} {
		s := leftScene(t)
		s.host.daemon = new(daemon)
		own := thread{ID: s.owner.ID, Log: s.owner.Address[keyLog]}
		c.change(&s, &own)
		if _, got := s.mayBeLeft(own); got != c.want {
			t.Errorf("%s: doubt is %t", shows, got)
		}
	}
}

func TestACrashIsRememberedThroughALaterTurn(t *testing.T) {
	site, id := harness.Site{State: t.TempDir()}, idAt(time.Now())
	dead := terminal{PID: os.Getpid(), Started: "another", Scratch: write(t, filepath.Join(t.TempDir(), ".lock"), "")}
	for _, err := range []error{noteOpen(site, id, []terminal{dead}), noteOpen(site, id, nil), noteClosed(site, id, time.Now()), os.Remove(dead.Scratch)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if n, _ := readNote(site, id); !n.crashed() {
		t.Fatalf("%+v", n)
	}
}
