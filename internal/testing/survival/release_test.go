package survival

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestAHomeOfFormat1OpensWhole(t *testing.T) {
	s := rig.New(t)
	archive, err := txtar.ParseFile("testdata/format-1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		s.Write(filepath.Join(s.Home, f.Name), strings.ReplaceAll(string(f.Data), "$HOME", s.Home))
	}
	has := func(text string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%q is missing from:\n%s", want, text)
			}
		}
	}

	has(s.Run("watchdog", "status", "loop", "--json").Stdout,
		`"generation":3,"prompt":"noble-toad","owner":{"session":"second"}`,
		`"last_tick":"20`, `"reason":"not-sent","wakes":3,"alerted":"20`,
		`{"session":"first","generation":1,"reason":"old-generation","count":1`)
	has(s.Run("watchdog", "status", "brian", "--json").Stdout, `"verdict":"paused"`, `"session":"de5b56e9"`)
	has(s.Must("heartbeat", "prompt", "show", "loop", "noble-fox"), "The first prompt.")
	has(s.Must("heartbeat", "room", "brief", "--agent", "brian"), "Water the plants.")
	if got, want := strings.Count(s.Must("watchdog", "log", "--json"), "\n"), 21; got != want {
		t.Errorf("the log has %d entries, want %d", got, want)
	}

	// A beat that was on its way still counts, and the count goes on.
	beat := s.Read(filepath.Join(s.Home, "work", "undelivered-beat"))
	if r := s.RunInput(beat, "heartbeat", "tick", "loop", "--session", "second"); r.Status != 0 {
		t.Error(r)
	}
	has(s.Must("heartbeat", "arm", "loop"), "generation 4")

	s.Must("heartbeat", "remove", "brian")
	if s.Exists(filepath.Join(s.Home, "work", ".claude", "settings.local.json")) {
		t.Error("remove did not unwire the hooks")
	}
}
