package codex_test

import (
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/codex/codextest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestTheNextThreadTakesOverBeforeTheHostHasUnloadedTheLast(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	c := codextest.New(s)
	s.Must("heartbeat", "add", "brian", "--harness", "codex")
	settings := filepath.Join(s.HeartbeatHome(), "agents", "brian.toml")
	s.Write(settings, s.Read(settings)+"on_new_session = \"adopt\"\n")
	open := func(generation int) *codextest.Session {
		t.Helper()
		session := c.Start()
		session.Say("hello")
		if got := s.StatusOf("brian"); got.Generation != generation {
			t.Fatalf("want generation %d: %+v", generation, got)
		}
		return session
	}

	first := open(1)
	open(1).Quit() // the owner lives
	first.Quit()
	next := open(2)
	s.Start("heartbeat", "run")
	if got := s.WaitVerdict("brian", "alive"); got.Owner.Session != next.Thread() {
		t.Errorf("the next thread is %s: %+v", next.Thread(), got)
	}
}
