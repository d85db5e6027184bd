package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every case here is refused, or only prints, so none can reach this machine's
// service manager. The rest is tested in service/guest.
func TestInstallCommandLine(t *testing.T) {
	bin, home := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "heartbeat"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("HOME", home)
	t.Setenv("HEARTBEAT_HOME", "")

	for _, c := range []struct {
		args string
		exit int
		want string
	}{
		{"--print systemd", 0, `ExecStart="` + bin + `/heartbeat" "run" "--home" "` + home + `/.heartbeat"`},
		{"--print launchd", 0, "==> agent-watchdog.plist <=="},
		{"--print systemd --system --user no-such-account --home /srv/agents", 0, "\nUser=no-such-account\n"},
		{"--print systemd --system --user no-such-account", 2, "no such account"},
		{"--print upstart", 2, "hint: write systemd or launchd"},
		{"--print systemd --system", 2, "--system and --user go together"},
		{"--print systemd --user brian", 2, "--system and --user go together"},
	} {
		var out strings.Builder
		app := newApp()
		app.Root.SetOut(&out)
		app.Root.SetErr(&out)
		if exit := app.Main(strings.Fields("install " + c.args)); exit != c.exit || !strings.Contains(out.String(), c.want) {
			t.Errorf("install %s: exit %d and\n%s\nwant %d and %q", c.args, exit, &out, c.exit, c.want)
		}
	}
	if made, err := os.ReadDir(home); len(made) > 0 || err != nil {
		t.Errorf("printing made %v (%v)", made, err)
	}
}
