package scenario

import (
	"errors"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli/digest"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A channel is one way to the human.
type channel struct {
	// Until mended, it fails every message, or only those of one kind.
	mended  time.Time
	refuses alert.Kind
	refused int
	// last is the last word on each subject, and got all that a story has yet to check.
	last map[spool.Subject]alert.Alert
	got  []string
}

// The outbox names the channels so.
const phone, chat, program = "ntfy", "ntfy #2", "on_alert"

func (w *world) directory(string) alert.Channels {
	return alert.Channels{
		Notify: []string{"ntfy://localhost/phone", "ntfy://localhost/chat"}, OnAlert: []string{"page"},
		Cadence: w.agent().Settings.Schedule.Cadence(),
	}
}

func (w *world) Alert(id string, a alert.Alert) {
	w.alerts, w.told = append(w.alerts, label(a)), append(w.told, a.Detail)
	w.observer.raised(a)
	w.check(w.outbox.Put(id, a))
	w.outboxDue = w.now.Awake
}

func (w *world) Report(a alert.Alert) {
	w.alerts, w.told = append(w.alerts, label(a)), append(w.told, a.Detail)
	w.observer.raised(a)
	w.check(w.outbox.Report(a))
	w.outboxDue = w.now.Awake
}

func (w *world) Troubles(agent string) []alert.Alert { return w.outbox.Troubles(agent) }

func (w *world) Replies() *alert.Outbox {
	w.repliesDue = w.now.Awake
	return w.replies
}

func (*world) Digest(a *agent.Agent, v agent.View, since time.Time) string {
	return digest.Write(a, v, since)
}

// sendReplies runs the outbox for replies, to one channel that never fails.
func (w *world) sendReplies() {
	channels := func(string) alert.Channels {
		return alert.Channels{Notify: []string{"ntfy://localhost/phone"}, Replies: true}
	}
	for w.repliesDue > 0 && w.repliesDue <= w.now.Awake && w.daemons["watchdog"].step != nil {
		plan := w.replies.Next(channels)
		for _, m := range plan.Send {
			for _, a := range m.Alerts {
				w.forwarded = append(w.forwarded, a.Detail)
			}
			w.replies.Record(m, nil, channels)
		}
		if len(plan.Send) > 0 {
			continue
		}
		if w.repliesDue = 0; !plan.Again.IsZero() {
			w.repliesDue = w.now.Awake + max(plan.Again.Sub(w.now.Wall), time.Millisecond)
		}
	}
}

func label(a alert.Alert) string { return strings.TrimSuffix(string(a.Kind)+":"+string(a.Reason), ":") }

// watchPeer has a daemon report on the other one, if anything has changed or is due.
func (w *world) watchPeer(d *loop, peer unit.Daemon, other *loop) {
	found := daemon.Down
	if other.step != nil {
		found = daemon.Running
	}
	if d.step == nil || found == daemon.Running && d.peer == found {
		return
	}
	d.peer = found
	state, wait := d.peerWatch.Observe(found, true, w.now.Awake)
	if state != "" {
		again, err := watchdog.ReportPeer(w.outbox, peer, state, func() []string {
			if lease, _ := w.agent().Store.Lease(); daemon.Serves(peer, w.agent(), lease) {
				return []string{name}
			}
			return nil
		}, w.now.Wall)
		w.check(err)
		wait, w.outboxDue = again.Sub(w.now.Wall), w.now.Awake
	}
	d.peerDue = w.now.Awake + max(wait, 0)
}

// sendAlerts runs the outbox, as whichever daemon lives does.
func (w *world) sendAlerts() {
	scheduler, watchdog := w.daemons["scheduler"], w.daemons["watchdog"]
	w.watchPeer(scheduler, unit.Watchdog, watchdog)
	w.watchPeer(watchdog, unit.Heartbeat, scheduler)
	for w.outboxDue > 0 && w.outboxDue <= w.now.Awake && (scheduler.step != nil || watchdog.step != nil) {
		plan := w.outbox.Next(w.directory)
		for _, m := range plan.Send {
			w.outbox.Record(m, w.deliver(m), w.directory)
		}
		if len(plan.Send) > 0 {
			continue
		}
		if w.outboxDue = 0; !plan.Again.IsZero() {
			w.outboxDue = w.now.Awake + max(plan.Again.Sub(w.now.Wall), time.Millisecond)
		}
	}
}

func (w *world) deliver(m alert.Message) error {
	c := w.channels[m.Channel]
	if w.now.Wall.Before(c.mended) && (c.refuses == "" || c.refuses == m.Kind()) {
		c.refused++
		return errors.New("503 Service Unavailable")
	}
	for _, a := range m.Alerts {
		if c.got = append(c.got, label(a)); a.Kind != alert.Notice {
			c.last[a.Subject] = a
		}
	}
	return nil
}
