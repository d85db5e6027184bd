package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/launchctl"
	"github.com/heartbeat/heartbeat/service/unit"
)

func TestAMissedPeerIsKickstartedBeforeItIsReported(t *testing.T) {
	scripts, err := filepath.Abs("../../service/testdata/bin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, home, job string
		looks           []State
		starts          int
		reported        string
	}{
		{"it comes back", "/h", "pending", []State{Down, Running}, 1, "running"},
		{"it was never started", "/h", "pending", []State{NotStarted, Running}, 1, "running"},
		{"it stays away", "/h", "pending", []State{Down, Down, Down}, 1, "down down"},
		{"it dies again", "/h", "pending", []State{Down, Running, Down, Running}, 2, "running running"},
		{"it is frozen", "/h", "pending", []State{Frozen}, 0, "frozen"},
		{"it was stopped", "/h", "unloaded", []State{Down}, 0, "down"},
		{"it serves another home", "/other", "pending", []State{Down}, 0, "down"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			for name, value := range map[string]string{"PATH": scripts + ":/usr/bin:/bin", "HOME": dir, "SCRIPTED": dir, "DOMAIN": string(launchctl.Desktop())} {
				t.Setenv(name, value)
			}
			plist, err := unit.Unit{Daemon: unit.Watchdog, Program: "/bin/watchdog", Home: c.home}.Render(unit.Launchd)
			if err != nil {
				t.Fatal(err)
			}
			write := func(name string) {
				path := filepath.Join(dir, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(plist), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			write("Library/LaunchAgents/agent-watchdog.plist")

			var reported []string
			look := Kickstarting(unit.Watchdog, home.Dir("/h"), zerolog.Nop(), func(_ context.Context, state State) time.Duration {
				reported = append(reported, string(state))
				return 0
			})
			synctest.Test(t, func(t *testing.T) {
				for _, state := range c.looks {
					_ = os.Remove(filepath.Join(dir, "agent-watchdog.running")) // if an earlier look started it
					write("agent-watchdog." + c.job)
					time.Sleep(look(t.Context(), state))
				}
			})
			starts, _ := os.ReadFile(filepath.Join(dir, "starts"))
			if got := strings.Join(reported, " "); got != c.reported || strings.Count(string(starts), "\n") != c.starts {
				t.Errorf("reported %q and started %q; want %q and %d starts", got, starts, c.reported, c.starts)
			}
		})
	}
}
