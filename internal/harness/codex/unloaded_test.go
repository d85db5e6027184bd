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

// closedSnapshot returns a thread that its host, this process, closed a minute ago.
// The human last spoke in it an hour ago, and its terminal lives on.
func closedSnapshot(t *testing.T) snapshot {
	t.Helper()
	self, err := proc.Lookup(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	h := host{home: home(t.TempDir()), Info: self}
	id := idAt(now.Add(-3 * time.Hour))
	log := writeLog(t, h.home, id, started("a", "user", now.Add(-time.Hour)), ended(""), started("b", "queue", now), ended(""))
	return snapshot{
		site: harness.Site{Dir: "/work"}, host: h, now: now, hasState: true,
		owner: tick.Owner{Session: h.Session(id), Address: tick.Address{keyLog: log}},
		state: threadState{Terminals: []terminal{{PID: self.PID, Started: self.Started}}, Closed: now.Add(-time.Minute)},
	}
}

func (s *snapshot) load(age time.Duration, t thread) {
	t.ID = idAt(s.now.Add(-age))
	s.host.threads = append(s.host.threads, t)
}

func TestOnlyEvidenceMakesAnEndAQuitOrAMove(t *testing.T) {
	const moved = "moved"
	ends := func(s *snapshot) { s.state.Terminals[0].Started = "another" }
	tempLock := write(t, filepath.Join(t.TempDir(), ".lock"), "")
	for shows, c := range map[string]struct {
		change func(*snapshot)
		want   tick.Reason
	}{
		"the terminal went to another thread":        {func(*snapshot) {}, tick.Quit},
		"the terminal was quit":                      {ends, tick.Quit},
		"the terminal was killed":                    {func(s *snapshot) { ends(s); s.state.Terminals[0].TempLock = tempLock }, tick.ProcessEnded},
		"the evidence of its crash has been deleted": {func(s *snapshot) { ends(s); s.state.Crashed = true }, tick.ProcessEnded},
		"no terminal is known":                       {func(s *snapshot) { s.state.Terminals = nil }, tick.ProcessEnded},
		"all died at once":                           {func(s *snapshot) { ends(s); s.host = host{}; s.state.Closed = time.Time{} }, tick.ProcessEnded},
		"it may be a rewind":                         {func(s *snapshot) { s.state.Closed = s.now }, harness.Transient},
		"the daemon may be restarting":               {func(s *snapshot) { s.host = host{}; s.state.Closed = s.now.Add(-2 * settleTime) }, harness.Transient},
		"the daemon was stopped":                     {func(s *snapshot) { s.host = host{} }, tick.ProcessEnded},

		"a new thread took its place":         {func(s *snapshot) { s.load(time.Minute, thread{}) }, moved},
		"the other thread is an old one":      {func(s *snapshot) { s.load(2*time.Hour, thread{}) }, tick.Quit},
		"the new thread is a fork":            {func(s *snapshot) { s.load(time.Minute, thread{ForkedFrom: "x"}) }, tick.Quit},
		"the new thread is in another folder": {func(s *snapshot) { s.load(time.Minute, thread{Dir: "/other"}) }, tick.Quit},
		"the new thread is an editor's":       {func(s *snapshot) { s.load(time.Minute, thread{Originator: "codex_vscode"}) }, tick.Quit},
		"it may be in a second terminal": {func(s *snapshot) {
			s.load(time.Minute, thread{})
			s.state.Terminals = append(s.state.Terminals, s.state.Terminals[0])
		}, tick.Quit},
	} {
		s := closedSnapshot(t)
		c.change(&s)
		observed := s.explainUnloaded()
		if observed.MovedTo != nil {
			observed.Reason = moved
		}
		if observed.Reason != c.want {
			t.Errorf("%s: got %+v, want %s", shows, observed, c.want)
		}
	}
}

func TestBeatsWaitOnlyWhileAThreadMayBeAbandoned(t *testing.T) {
	for shows, c := range map[string]struct {
		change func(*snapshot, *thread)
		want   bool
	}{
		"it is on screen":                {func(*snapshot, *thread) {}, false},
		"its only terminal has no focus": {func(_ *snapshot, t *thread) { t.unread = true }, false},
		"it is read, beside another":     {func(s *snapshot, _ *thread) { s.load(4*time.Hour, thread{}) }, false},
		"it is unread, beside another":   {func(s *snapshot, t *thread) { t.unread = true; s.load(4*time.Hour, thread{}) }, true},
		"its terminal has ended":         {func(s *snapshot, _ *thread) { s.state.Terminals[0].Started = "another" }, true},
		"it has outlasted the delay":     {func(s *snapshot, _ *thread) { s.state.Terminals[0].Started = "another"; s.now = s.now.Add(time.Hour) }, false},
	} {
		s := closedSnapshot(t)
		s.host.daemon = new(daemon)
		own := thread{ID: s.owner.ID, Log: s.owner.Address[keyLog]}
		c.change(&s, &own)
		if _, got := s.mayBeAbandoned(own); got != c.want {
			t.Errorf("%s: doubt is %t", shows, got)
		}
	}
}

func TestACrashIsRememberedThroughALaterTurn(t *testing.T) {
	site, id := harness.Site{State: t.TempDir()}, idAt(time.Now())
	dead := terminal{PID: os.Getpid(), Started: "another", TempLock: write(t, filepath.Join(t.TempDir(), ".lock"), "")}
	for _, err := range []error{recordOpen(site, id, []terminal{dead}), recordOpen(site, id, nil), recordClosed(site, id, time.Now()), os.Remove(dead.TempLock)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if n, _ := readState(site, id); !n.crashed() {
		t.Fatalf("%+v", n)
	}
}
