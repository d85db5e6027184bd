package watchdog

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
)

// outbox keeps one alert for each id, as the real one does.
type outbox struct {
	Outside
	alerts map[string]alert.Alert
}

func (o outbox) Alert(id string, a alert.Alert) { o.alerts[id] = a }

func TestAFileThatStaysUnusableIsReportedOnceForEachFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := outbox{alerts: map[string]alert.Alert{}}
		u := unusable{outside: sent, since: map[string]time.Time{}}
		noUnit := errors.New("no unit")
		for i, step := range []struct {
			after  time.Duration
			err    error
			alerts int
		}{
			{0, noUnit, 0},
			{mendTime - time.Second, noUnit, 0},
			{time.Second, agent.ErrNoAgent, 0},
			{0, noUnit, 0}, // a new file gets its own time
			{mendTime, noUnit, 1},
			{mendTime, noUnit, 1},
			{0, errors.New("no harness"), 2},
		} {
			time.Sleep(step.after)
			if u.note("brian", step.err); len(sent.alerts) != step.alerts {
				t.Fatalf("after step %d, want %d alerts, got %v", i, step.alerts, sent.alerts)
			}
		}
	})
}
