package unit_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/service/unit"
)

func TestSystemdAcceptsTheUnits(t *testing.T) {
	analyze := rig.New(t).Tool("systemd-analyze")
	dir := t.TempDir()
	args := []string{"verify", "--man=no"}
	for i, piece := range awkward {
		home := filepath.Join(dir, "x"+piece)
		u := unit.Unit{Daemon: unit.Watchdog, Program: home + "/watchdog", Home: home, Env: map[string]string{"PATH": home}}
		if i%2 == 0 {
			u.User = "agent"
		}
		path := filepath.Join(dir, fmt.Sprintf("ours-%d.service", i))
		write(t, u.Program, "#!/bin/sh\n", 0o700)
		write(t, path, render(t, u, unit.Systemd), 0o644)
		args = append(args, path)
	}
	// It exits 0 over a line that it drops, and may remark on this machine's own units.
	out, err := exec.Command(analyze, args...).CombinedOutput()
	if err != nil || strings.Contains(string(out), "ours-") {
		t.Errorf("%v\n%s", err, out)
	}
}
