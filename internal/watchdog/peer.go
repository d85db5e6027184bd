package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// ReportPeer queues what is news in the state of a daemon, as a [daemon.PeerWatch]
// in the other one gave it, and in the fact that this other one runs. It returns when
// to call it again if nothing changes, or zero. Its error is as for [alert.Outbox.Put].
//
// The outbox remembers what was said, across the restarts of both daemons, so it may be
// called at every look. It does no other I/O, and calls dependants only for a daemon that
// is away, to name the agents that need it. While there are none, nobody is told.
func ReportPeer(outbox *alert.Outbox, peer unit.Daemon, state daemon.State, dependants func() []string, now time.Time) (again time.Time, err error) {
	for _, role := range []unit.Daemon{unit.Heartbeat, unit.Watchdog} {
		if _, open := outbox.Open("", spool.Subject(role)); open && (role != peer || state == daemon.Running) {
			err = errors.Join(err, outbox.Report(alert.Alert{
				Kind: alert.AllClear, Subject: spool.Subject(role), Time: now, Detail: fmt.Sprintf("`%s run` is running again", role),
			}))
		}
	}
	if state == daemon.Running {
		return again, err
	}

	// Whoever runs one daemon by itself may mean to, and is not reminded.
	told, open := outbox.Open("", spool.Subject(peer))
	if open && state == daemon.NotStarted {
		return again, err
	}
	if news := absence(peer, state, now); !open || news.IsNewsAfter(told) {
		if news.Agents = dependants(); len(news.Agents) == 0 {
			return again, err
		}
		told, err = news, errors.Join(err, outbox.Report(news))
	}
	return told.Time.Add(alert.Reminder), err
}

func absence(role unit.Daemon, state daemon.State, now time.Time) alert.Alert {
	loss := "no beats are sent"
	if role == unit.Watchdog {
		loss = "no agent is checked or woken"
	}
	detail := fmt.Sprintf("`%s run` is %s, so %s; try `watchdog restart`, or restart it by hand", role, state, loss)
	if state == daemon.NotStarted {
		state = daemon.Down
		detail = fmt.Sprintf("`%s run` is down and was not seen to start, so %s; start it, or run `watchdog install`", role, loss)
	}
	return alert.Alert{Kind: alert.Trouble, Subject: spool.Subject(role), Reason: tick.Reason(string(role) + "-" + string(state)), Detail: detail, Time: now}
}

// StandIn does for the scheduler, which links no notification code, what a watchdog in
// this state cannot: it tells the human so, and sends the alerts that are due. It
// returns how long to wait before the next report, or 0 if none is needed.
func StandIn(ctx context.Context, registry *agent.Registry, log zerolog.Logger, state daemon.State) time.Duration {
	m := newMachine(registry, log)
	m.reload()
	m.loadOutbox()
	again := m.reportPeer(unit.Watchdog, state)
	if due := m.outbox.Flush(ctx, m.channels, m.delivered); again.IsZero() || !due.IsZero() && due.Before(again) {
		again = due
	}
	return until(again)
}

func (m *machine) reportPeer(peer unit.Daemon, state daemon.State) (again time.Time) {
	before, _ := m.outbox.Open("", spool.Subject(peer))
	again, err := ReportPeer(m.outbox, peer, state, func() (names []string) {
		for _, a := range daemon.Dependants(peer, m.registry) {
			names = append(names, a.Name)
		}
		return names
	}, time.Now())
	m.queued("", err)
	if after, open := m.outbox.Open("", spool.Subject(peer)); open && !after.Time.Equal(before.Time) {
		m.log.Warn().Msg(after.Detail)
	} else if !open && before.Kind != "" {
		m.log.Info().Msgf("%s is running again", peer)
	}
	return again
}

// until returns a wait that is 0 only for the zero time.
func until(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return max(time.Until(t), time.Millisecond)
}
