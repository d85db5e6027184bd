package watchdog_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/service/unit"
)

// The watchdog dies while the channel is down for 20 s. After a minute both daemons
// are restarted. All of it runs on a simulated clock.
func ExampleReportPeer() {
	start, elapsed := time.Date(2026, 12, 21, 9, 0, 0, 0, time.UTC), time.Duration(0)
	now := func() time.Time { return start.Add(elapsed) }
	outbox := alert.NewMemoryOutbox(now)
	channels := func(string) alert.Channels {
		return alert.Channels{Notify: []string{"ntfy://example/topic"}, Cadence: 30 * time.Minute}
	}
	dependants := func() []string { return []string{"brian"} }

	// A faster loop would jump to the earliest of the three times that are ignored here.
	watch, found := new(daemon.PeerWatch), daemon.Down
	for ; elapsed < time.Hour; elapsed += time.Second {
		if elapsed == time.Minute {
			watch, found = new(daemon.PeerWatch), daemon.Running
		}
		if state, _ := watch.Observe(found, true, elapsed); state != "" {
			_, _ = watchdog.ReportPeer(outbox, unit.Watchdog, state, dependants, now())
		}
		for _, m := range outbox.Next(channels).Send { // whichever daemon lives does this
			var err error
			if elapsed < 20*time.Second {
				err = errors.New("503")
			}
			outbox.Record(m, err, channels)
			fmt.Println(elapsed, m.Channel, m.Kind(), m.Alerts[0].Subject, m.Alerts[0].Agents, err)
		}
	}
	// Output:
	// 10s ntfy trouble watchdog [brian] 503
	// 15s ntfy trouble watchdog [brian] 503
	// 25s ntfy trouble watchdog [brian] <nil>
	// 1m0s ntfy all-clear watchdog [brian] <nil>
}
