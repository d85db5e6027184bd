package watchdog

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/power"
)

// holdRetry is the wait after failing to hold the machine. A login, or a change of
// policy, can end a refusal with no event to say so. A Mac may sleep after a minute.
const holdRetry = 30 * time.Second

// keepAwake holds the machine awake whenever the settings ask for it, until ctx ends.
func (m *machine) keepAwake(ctx context.Context, changed <-chan struct{}) {
	// await reports false if ctx ends before the setting has this value.
	await := func(value bool) bool {
		for m.settings.Load().KeepAwake != value {
			select {
			case <-changed:
			case <-ctx.Done():
				return false
			}
		}
		return ctx.Err() == nil
	}
	m.publishAwake(home.Awake{}) // or what a killed watchdog left would stand
	for await(true) {
		wanted, release := context.WithCancel(ctx)
		var holder sync.WaitGroup
		holder.Go(func() { m.hold(wanted, power.InhibitorFor(runtime.GOOS)) })
		await(false)
		release()
		holder.Wait()
		m.publishAwake(home.Awake{})
	}
}

// hold tries to hold the machine, again and again, until ctx ends.
func (m *machine) hold(ctx context.Context, inhibitor power.Inhibitor) {
	for {
		err := inhibitor.Hold(ctx, func() { m.publishAwake(home.Awake{HeldBy: inhibitor.Name()}) })
		if err != nil {
			m.publishAwake(home.Awake{Fault: "keep_awake is set, and the machine may sleep: " + fault.Sentence(err)})
		}
		if !clock.Sleep(ctx, holdRetry) {
			return
		}
	}
}

// publishAwake logs and saves a, if it is news.
func (m *machine) publishAwake(a home.Awake) {
	switch {
	case a == m.registry.Home.Awake():
		return
	case a.Fault != "":
		m.log.Error().Msg(a.Fault)
	case a.HeldBy != "":
		m.log.Info().Msgf("%s keeps the machine awake", a.HeldBy)
	}
	if err := m.registry.Home.PublishAwake(a); err != nil {
		m.log.Warn().Err(err).Msg("status will not know whether the machine is kept awake")
	}
}
