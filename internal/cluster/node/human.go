package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

// human is the real [cluster.Human].
type human struct {
	node   *Node
	outbox *alert.Outbox
	since  tick.Instant // of the trouble that report last had
}

// audience names those whose channels get an alert about a machine: every agent, and with ""
// the machine itself. The outbox sends to each channel once.
func (h *human) audience() []string {
	names, _ := h.node.registry.Home.Names() // the machine's own channels remain
	if len(names) == 0 || h.node.settings.Load().Notify != nil {
		return append(names, "")
	}
	return names
}

func (h *human) Tell(id string, a spool.Alert) (delivered bool) {
	a.Agents = h.audience()
	h.queued(h.outbox.Put(id, alert.Alert(a)))
	return !h.outbox.Delivered(spool.Shared, id).IsZero()
}

func (h *human) Worried(subject spool.Subject) bool {
	_, open := h.outbox.Open("", subject)
	return open
}

func (h *human) Reachable() bool {
	machine := *h.node.settings.Load()
	return slices.ContainsFunc(h.audience(), func(name string) bool {
		a, err := h.node.registry.Open(name)
		if err != nil {
			return slices.ContainsFunc(machine.Channels(), func(c string) bool { return c != config.Desktop || desktop.Available() == nil })
		}
		_, unreachable := notify.For(a, machine, desktop.Available).Unreachable()
		return !unreachable
	})
}

// report tells the human of a trouble that keeps this machine from its cluster, once that has
// lasted, and with the zero value, of its end. The channel says when to call again.
func (h *human) report(trouble tick.Problem, patience time.Duration) (again <-chan time.Time) {
	now := h.node.registry.Now().Instant
	a := alert.Alert{Kind: alert.AllClear, Subject: spool.Cluster, Time: now.Wall}
	told, open := h.outbox.Open("", spool.Cluster)
	if trouble.Reason == "" {
		if h.since = (tick.Instant{}); open {
			a.Detail = fmt.Sprintf("%s is over, %s after it was last told", told.Reason, tick.Span(now.Wall.Sub(told.Time)))
			h.queued(h.outbox.Report(a))
		}
		return nil
	}
	h.since = cmp.Or(h.since, now)
	if wait := patience - now.Since(h.since); wait > 0 {
		return time.After(wait)
	}
	a.Kind, a.Reason, a.Detail = alert.Trouble, trouble.Reason, trouble.Detail
	if trouble.Reason == cluster.Unreachable {
		a.Detail = "its shared agents get nothing, and it watches no other machine: " + a.Detail
	}
	if !open || a.IsNewsAfter(told) {
		a.Agents = h.audience()
		h.queued(h.outbox.Report(a))
	}
	return time.After(alert.Reminder)
}

func (h *human) queued(err error) {
	if err != nil {
		h.node.log.Error().Err(err).Msg("the alert would not survive a restart")
	}
}
