package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/harness/all"
	"github.com/heartbeat/heartbeat/service/unit"
)

// serving returns a home folder on which a watchdog answers with serve.
func serving(t *testing.T, serve func(context.Context, json.RawMessage) any) home.Dir {
	t.Helper()
	h := home.Dir(t.TempDir())
	lock, err := acquireLock(t.Context(), h, unit.Watchdog)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lock.release)
	go func() {
		for {
			select {
			case conn := <-lock.callers:
				go greet(t.Context(), conn, serve)
			case <-t.Context().Done():
				return
			}
		}
	}()
	return h
}

// Opening a named pipe blocks, as opening a folder does while macOS asks the user.
func TestAReadThatBlocksIsNamedAndHoldsUpNoOther(t *testing.T) {
	guarded := filepath.Join(t.TempDir(), "Documents")
	if err := syscall.Mkfifo(guarded, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	registry := Registry(home.Dir(t.TempDir()))
	registry.Harnesses = all.Harnesses()
	for name, dir := range map[string]string{"guarded": guarded, "free": t.TempDir()} {
		settings := fmt.Appendf(nil, "harness = 'command'\ndeliver = ['true']\ndir = %q", dir)
		if err := errors.Join(os.MkdirAll(registry.Home.Agents(), 0o700), os.WriteFile(registry.Home.AgentFile(name), settings, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	h := serving(t, func(daemonCtx context.Context, request json.RawMessage) any {
		giveUp()
		return ServeFolders(registry, nil)(daemonCtx, request)
	})
	if err := ReadFolder(ctx, h, unit.Watchdog, "guarded"); err == nil || !strings.Contains(err.Error(), "still waiting to read") {
		t.Errorf("the guarded folder: %v", err)
	}
	if err := ReadFolder(t.Context(), h, unit.Watchdog, "free"); err != nil {
		t.Errorf("an empty folder: %v", err)
	}
	if err := os.WriteFile(guarded, nil, 0o600); err != nil { // the user clicks
		t.Error(err)
	}
}

func TestADaemonThatKnowsNoSuchRequestHasNotReadTheFolder(t *testing.T) {
	for name, serve := range map[string]func(context.Context, json.RawMessage) any{
		"hangs up":    nil,
		"misreads it": func(context.Context, json.RawMessage) any { return map[string]string{"error": "no such agent"} },
	} {
		if err := ReadFolder(t.Context(), serving(t, serve), unit.Watchdog, "brian"); err == nil || !strings.Contains(err.Error(), "did not try") {
			t.Errorf("one that %s: %v", name, err)
		}
	}
}
