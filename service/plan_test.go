package service_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

func plan(t *testing.T, watchdog string) []unit.Unit {
	t.Helper()
	units, err := service.Plan(t.Context(), watchdog, "/data", "", "CODEX_HOME", "OPENCODE_CONFIG")
	check(t, err)
	return units
}

func TestPlanRecordsLocationsAndNoSecret(t *testing.T) {
	bin := t.TempDir()
	program(t, filepath.Join(bin, "heartbeat"))
	watchdog := program(t, filepath.Join(bin, "watchdog"))

	t.Setenv("CODEX_HOME", "")
	want := plan(t, watchdog)[0].Env // whatever the test's own environment adds
	want["CODEX_HOME"] = "/data/codex"
	want["PATH"] = "/opt/node/bin:/usr/bin:" + bin + ":/usr/local/bin:/bin"

	t.Setenv("PATH", "/opt/node/bin:.::node_modules/.bin:/usr/bin:/opt/node/bin")
	t.Setenv("CODEX_HOME", "/data/codex")
	for _, name := range []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "OPENCODE_CONFIG_CONTENT", "HTTPS_PROXY", "TMUX"} {
		t.Setenv(name, "made-up")
	}
	for _, u := range plan(t, watchdog) {
		if !maps.Equal(u.Env, want) {
			t.Errorf("%s gets %v, want %v", u.Daemon, u.Env, want)
		}
	}
}

func TestPlanKeepsLinks(t *testing.T) {
	t.Setenv("PATH", "")
	versioned, bin := t.TempDir(), t.TempDir()
	for _, name := range []string{"heartbeat", "watchdog"} {
		check(t, os.Symlink(program(t, filepath.Join(versioned, name)), filepath.Join(bin, name)))
	}
	for _, u := range plan(t, filepath.Join(bin, "watchdog")) {
		if want := filepath.Join(bin, string(u.Daemon)); u.Program != want {
			t.Errorf("%s is run from %s, want %s", u.Daemon, u.Program, want)
		}
	}
}

func TestPlanLooksForTheHeartbeat(t *testing.T) {
	versioned, bin, onPath := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("PATH", onPath)
	watchdog := filepath.Join(bin, "watchdog")
	check(t, os.Symlink(program(t, filepath.Join(versioned, "watchdog")), watchdog))

	_, err := service.Plan(t.Context(), watchdog, "/data", "")
	wantProblem(t, err, "there is no heartbeat", "one folder")

	versioned, err = filepath.EvalSymlinks(versioned)
	check(t, err)
	for _, dir := range []string{versioned, onPath, bin} { // from last choice to first
		want := program(t, filepath.Join(dir, "heartbeat"))
		if got := plan(t, watchdog)[0].Program; got != want {
			t.Errorf("found %s, want %s", got, want)
		}
	}
}

func TestPlanPairsProgramsWithOnePrefix(t *testing.T) {
	bin := t.TempDir()
	program(t, filepath.Join(bin, "heartbeat"))
	want := program(t, filepath.Join(bin, "agent-heartbeat"))
	if got := plan(t, program(t, filepath.Join(bin, "agent-watchdog")))[0].Program; got != want {
		t.Errorf("found %s, want %s", got, want)
	}
}
