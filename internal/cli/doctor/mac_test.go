package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness/claude"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/service/unit"
)

func TestDoctorSaysWhetherAMacWillSleep(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "pmset"), []byte("#!/bin/sh\necho \"$PMSET\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	for _, c := range []struct{ pmset, heldBy, want string }{
		{" sleep 10", "", `warn +sleep +this Mac sleeps after 10 min idle.*set keep_awake = true in .*config.toml`},
		{" sleep 0", "", `ok +sleep +this Mac does not sleep`},
		{" sleep 10", "caffeinate", `ok +sleep +caffeinate keeps`},
		{" sleep 10\nNow drawing from 'Battery Power'", "caffeinate", `warn +sleep .*plug it in`},
		{"", "", `warn +sleep +cannot tell`},
	} {
		t.Setenv("PMSET", c.pmset)
		var out strings.Builder
		mac := &checker{out: &out, registry: &agent.Registry{Home: home.Dir(t.TempDir())}, system: "darwin"}
		h := mac.registry.Home
		if err := errors.Join(os.Mkdir(h.Run(), 0o700), h.PublishAwake(home.Awake{HeldBy: c.heldBy})); err != nil {
			t.Fatal(err)
		}
		var report status.Report
		report.Daemons.Watchdog.State = daemon.Running
		if mac.sleep(t.Context(), report); !regexp.MustCompile(c.want).MatchString(out.String()) {
			t.Errorf("%+v: got %q", c, &out)
		}
	}
}

func TestDoctorWarnsOfAClaudeCodeThatWouldStartWithoutTheKeychain(t *testing.T) {
	system, user := unit.SystemPlace(unit.Launchd), unit.Place{Manager: unit.Launchd}
	for name, c := range map[string]struct {
		place    unit.Place
		settings config.Agent
		warns    bool
	}{
		"headless":         {system, config.Agent{Harness: "claude-code", Headless: true}, true},
		"revived":          {system, config.Agent{Harness: "claude-code", Revive: config.Revive{On: true}}, true},
		"never started":    {system, config.Agent{Harness: "claude-code"}, false},
		"with an env_file": {system, config.Agent{Harness: "claude-code", Headless: true, EnvFile: "/e"}, false},
		"a user's service": {user, config.Agent{Harness: "claude-code", Headless: true}, false},
		"under systemd":    {unit.SystemPlace(unit.Systemd), config.Agent{Harness: "claude-code", Headless: true}, false},
	} {
		var out strings.Builder
		(&checker{out: &out, units: []unit.File{{Place: c.place}}}).keychain(&agent.Agent{Settings: c.settings, Harness: claude.Harness{}})
		if strings.Contains(out.String(), "env_file") != c.warns {
			t.Errorf("%s: got %q", name, &out)
		}
	}
}
