package watchdog

import (
	"context"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// Report tells the human that the watchdog has died or come back. The scheduler
// has it run in a process of its own, because it links no notification code.
func Report(ctx context.Context, registry *agent.Registry, log zerolog.Logger, state daemon.State) error {
	m := newMachine(registry, log)
	m.reload()
	if !m.daemonChanged(unit.Watchdog, state) {
		return nil
	}
	return m.outbox.Flush(ctx, m.channels, m.delivered)
}

// daemonChanged queues the news of a daemon, and reports whether it concerns
// anyone. Each set of channels hears it once, however many agents share it.
func (m *machine) daemonChanged(role unit.Daemon, state daemon.State) bool {
	news := alert.Alert{Kind: alert.AllClear, Detail: fmt.Sprintf("`%s run` is running again", role), Time: time.Now()}
	if state != daemon.Running {
		news.Kind, news.Reason = alert.Trouble, tick.Reason(string(role)+"-"+string(state))
		news.Detail = fmt.Sprintf("`%s run` is %s; try `watchdog restart`, or restart it by hand", role, state)
	}
	agents := daemon.Dependants(role, m.registry)
	if len(agents) == 0 {
		return state == daemon.Running
	}
	m.log.Warn().Msg(installed.Spell(news.Detail))

	told := map[string]bool{}
	for _, a := range agents {
		channels := fmt.Sprintf("%q %q", notify.For(a, *m.settings.Load(), desktop.Available).Notify, a.Settings.OnAlert)
		if told[channels] {
			continue
		}
		told[channels] = true
		news.Agent = ""
		if a.Settings.Notify != nil || a.Settings.OnAlert != nil {
			news.Agent = a.Name
		}
		m.Alert(fmt.Sprintf("%d-%s", news.Time.UnixMilli(), role), news)
	}
	return true
}
