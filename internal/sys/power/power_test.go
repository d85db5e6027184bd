package power

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// standIn puts a script on PATH, ahead of any real program, and returns its path.
func standIn(t *testing.T, name, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(path)+":/usr/bin:/bin")
	return path
}

// The fixtures are written after reports, and were not recorded on a Mac.
func TestSettingsSayWhenAMacSleeps(t *testing.T) {
	standIn(t, "pmset", `case $* in -g) cat "testdata/$FIXTURE.txt" ;; "-g ps") echo "Now drawing from '$SOURCE Power'" ;; esac`)
	for _, c := range []struct {
		fixture, source string
		want            Settings
		fails           bool
	}{
		{"laptop", "Battery", Settings{time.Minute, true}, false},
		{"laptop", "AC", Settings{IdleSleep: time.Minute}, false},
		{"server", "AC", Settings{}, false},
		{"disabled", "AC", Settings{}, false},
		{"no-sleep-line", "AC", Settings{}, true},
	} {
		t.Setenv("FIXTURE", c.fixture)
		t.Setenv("SOURCE", c.source)
		if got, err := ReadSettings(t.Context()); got != c.want || (err != nil) != c.fails {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestCaffeinateIsTiedToThisProcessAndItsEndIsAFailure(t *testing.T) {
	path := standIn(t, "caffeinate", `echo "$@" >"$0.got"`)
	err := InhibitorFor("darwin").Hold(t.Context(), func() {})
	got, _ := os.ReadFile(path + ".got")
	if string(got) != fmt.Sprintln("-s -w", os.Getpid()) || err == nil || !strings.Contains(fault.Sentence(err), "caffeinate has ended; turn sleep off") {
		t.Errorf("it got %q, and Hold returned %v", got, err)
	}
}

func TestARefusedInhibitorNeverCountsAsHeld(t *testing.T) {
	standIn(t, "systemd-inhibit", "echo 'Failed to inhibit: Access denied' >&2; exit 1")
	err := InhibitorFor("linux").Hold(t.Context(), func() { t.Error("it counted as held") })
	if err == nil || !strings.Contains(err.Error(), "Access denied") || !strings.Contains(fault.Hint(err), "polkit") {
		t.Errorf("Hold returned %v", err)
	}
}

func TestAHoldEndsWithItsContext(t *testing.T) {
	standIn(t, "systemd-inhibit", "exec cat")
	ctx, release := context.WithCancel(t.Context())
	defer release()
	if err := InhibitorFor("linux").Hold(ctx, release); err != nil || ctx.Err() == nil {
		t.Errorf("Hold returned %v, and held %v", err, ctx.Err() != nil)
	}
}
