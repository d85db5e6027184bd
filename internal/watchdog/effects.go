package watchdog

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/notify/ping"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// machine is the real [Effects].
type machine struct {
	registry *agent.Registry
	log      zerolog.Logger
	outbox   *alert.Outbox
	// replies has a queue of its own, so that none delays an alert. It costs nothing
	// until startReplies is called.
	replies      *alert.Outbox
	startReplies func()
	digest       Digest
	pinger       *ping.Pinger
	exits        *proc.Exits
	// settings holds the last good config.toml, from the first reload on.
	settings atomic.Pointer[config.Machine]
	// lastChannels holds, by agent, the alert.Channels for which its alerts were last bound.
	lastChannels sync.Map
}

func newMachine(registry *agent.Registry, log zerolog.Logger) *machine {
	return &machine{registry: registry, log: log, outbox: alert.NewOutbox(registry.Home.Alerts()), replies: alert.NewOutbox(registry.Home.Replies())}
}

func (m *machine) loadOutbox() {
	if err := m.outbox.Load(); err != nil {
		m.log.Error().Msg(fault.Sentence(err))
	}
}

func (m *machine) Alert(id string, a alert.Alert) { m.queued(a.Agent, m.outbox.Put(id, a)) }

func (m *machine) Report(a alert.Alert) { m.queued(a.Agent, m.outbox.Report(a)) }

func (m *machine) Troubles(agent string) []alert.Alert { return m.outbox.Troubles(agent) }

func (m *machine) Replies() *alert.Outbox {
	m.startReplies()
	return m.replies
}

func (m *machine) Digest(a *agent.Agent, v agent.View, since time.Time) string {
	return m.digest(a, v, since)
}

func (m *machine) queued(agent string, err error) {
	if err != nil {
		m.log.Error().Err(err).Str("agent", agent).Msg("the alert would not survive a restart")
	}
}

func (m *machine) Ping(url string, ok bool, body string) { m.pinger.Send(url, ok, body) }

func (m *machine) Await(agent string, process tick.Session) {
	m.exits.Watch(agent, process.PID, process.Started)
}

// Channels returns the ways to reach an agent's human.
func Channels(a *agent.Agent, shared config.Machine) alert.Channels {
	s := a.Settings
	lease, _ := a.Store.Lease() // an alert may be about this very file
	return alert.Channels{
		Notify: notify.For(a, shared, desktop.Available).Notify, OnAlert: s.OnAlert, Dir: s.Dir, Env: a.Env(lease, tick.Wake),
		Timeout: s.Timeout, Cadence: s.Schedule.Cadence(),
	}
}

// channels falls back on an agent's last good settings if its file has vanished, on
// the channels that it last had if it was removed, and only then on the machine's.
func (m *machine) channels(name string) alert.Channels {
	shared := *m.settings.Load()
	a, err := m.registry.Open(name)
	if errors.Is(err, agent.ErrNoAgent) {
		var kept textfile.File
		if kept, err = textfile.Read(filepath.Join(m.registry.Home.State(name), home.LastGood), 3*config.MaxFile); err == nil {
			a, err = m.registry.Draft(name, kept.Text)
		}
	}
	if err == nil {
		m.lastChannels.Store(name, Channels(a, shared))
	}
	if channels, known := m.lastChannels.Load(name); known {
		return channels.(alert.Channels)
	}
	return alert.Channels{Notify: shared.Channels()}
}

func (m *machine) replyChannels(name string) alert.Channels {
	channels := m.channels(name)
	channels.Replies = true
	return channels
}

// delivered records what became of one try on one channel.
func (m *machine) delivered(sent alert.Alert, r alert.Result) {
	noun, reason := spool.Alert(sent).Noun(), tick.Reason(spool.Failed)
	if sent.Kind == alert.Reply {
		reason = spool.ReplyFailed
	}
	if r.Err == nil {
		m.log.Info().Str("agent", sent.Agent).Str("channel", r.Channel).Msg("the " + noun + " was delivered")
		return
	}
	detail := fmt.Sprintf("%s: %v; it will be tried again", r.Channel, r.Err)
	if r.GaveUp {
		detail = fmt.Sprintf("%s: %v; %s", r.Channel, r.Err, spool.GivenUp)
	}
	if a, err := m.registry.Open(sent.Agent); err == nil && (r.Try == 1 || r.GaveUp) {
		a.Log(journal.Entry{Event: journal.Warning, Reason: reason, Detail: detail})
		return
	}
	m.log.Warn().Str("agent", sent.Agent).Msg("the " + noun + " failed on " + detail)
}
