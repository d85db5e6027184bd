package watchdog

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
)

// outbox keeps one alert for each id, as the real one does.
type outbox struct {
	Effects
	alerts map[string]alert.Alert
}

func (o outbox) Alert(id string, a alert.Alert) { o.alerts[id] = a }

func TestAFileThatStaysUnusableIsReportedOnceForEachEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := outbox{alerts: map[string]alert.Alert{}}
		u := unusable{effects: sent, since: map[string]time.Time{}}
		noUnit, file := errors.New("no unit"), filepath.Join(t.TempDir(), "brian.toml")
		for i, step := range []struct {
			after  time.Duration
			err    error
			alerts int
		}{
			{0, noUnit, 0},
			{editTime - time.Second, noUnit, 0},
			{time.Second, agent.ErrNoAgent, 0},
			{0, noUnit, 0}, // a new file gets its own time
			{editTime, noUnit, 1},
			{editTime, noUnit, 1},
			{0, errors.New("no harness"), 2},
		} {
			time.Sleep(step.after)
			if err := os.WriteFile(file, []byte("a file with "+step.err.Error()), 0o600); err != nil {
				t.Fatal(err)
			}
			if u.note("brian", file, step.err); len(sent.alerts) != step.alerts {
				t.Fatalf("after step %d, want %d alerts, got %v", i, step.alerts, sent.alerts)
			}
		}
	})
}
