package service

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
)

// Plan returns the units that run both daemons on the home folder: as user
// services, or as system services of account if that is not empty. watchdog is
// the path of that binary; the heartbeat is looked for beside it, then on PATH.
// places names further variables to record, which must hold no secret.
// The partner of an agent-watchdog is agent-heartbeat, and so for any prefix.
//
// Links in the paths are kept, so that an upgrade which moves a link to a new
// version does not leave the service on the old one.
func Plan(ctx context.Context, watchdog, home, account string, places ...string) ([]unit.Unit, error) {
	watchdog, err := filepath.Abs(watchdog)
	if err != nil {
		return nil, err
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	heartbeat, err := findHeartbeat(watchdog)
	if err != nil {
		return nil, err
	}
	env := environment(ctx, account, places, filepath.Dir(heartbeat), filepath.Dir(watchdog))
	return []unit.Unit{
		{Daemon: unit.Heartbeat, Program: heartbeat, Home: home, User: account, Env: env},
		{Daemon: unit.Watchdog, Program: watchdog, Home: home, User: account, Env: env},
	}, nil
}

func findHeartbeat(watchdog string) (string, error) {
	name := installed.NameBeside(unit.Heartbeat, watchdog)
	candidates := []string{filepath.Join(filepath.Dir(watchdog), name), name}
	if target, err := filepath.EvalSymlinks(watchdog); err == nil {
		candidates = append(candidates, filepath.Join(filepath.Dir(target), installed.NameBeside(unit.Heartbeat, target)))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", problem("install the two binaries in one folder", "there is no %s beside %q or on PATH", name, watchdog)
}
