package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/tick"
)

// relayReplies returns when to try again, or zero.
func (e *escalation) relayReplies() (next time.Time) {
	last := e.view.State.Inbox.Filed.Reply
	if last <= e.work.relayed {
		return next
	}
	done, err := relay(e.agent, e.Replies())
	if e.err = cmp.Or(err, e.err); !done {
		return e.view.Now.Wall.Add(e.agent.Policy().Poll())
	}
	e.work.relayed = last
	return next
}

// relay queues the replies that are for the human, and reports whether all found room.
func relay(a *agent.Agent, outbox *alert.Outbox) (done bool, err error) {
	after := outbox.LastReply(a.Name)
	if after == 0 { // the queue may have been deleted, and the log goes back for weeks
		after = a.Now().Wall.Add(-alert.Reminder).UnixMicro()
	}
	for _, r := range a.Results().After(after) {
		if !r.ForHuman {
			continue
		}
		room, putErr := outbox.PutReply(r.Seq, alert.Alert{
			Agent: a.Name, Kind: alert.Reply, Time: r.Time, Source: r.Kind, Job: r.Job, Detail: spoken(a, r),
		})
		if err = cmp.Or(err, putErr); !room {
			return false, err
		}
	}
	return true, err
}

// spoken returns what the human gets of a reply. A quiet word is never part of that.
func spoken(a *agent.Agent, r inbox.Record) string {
	if r.Kind == inbox.Told || r.Kind == inbox.Report {
		return r.Reply
	}
	if r.Quiet {
		return "Nothing to report."
	}
	news, _ := inbox.News(r.Reply, a.Settings.Quiet)
	return news
}

// Relay sends an agent's replies now, for a command that finds no watchdog to do so.
func Relay(ctx context.Context, a *agent.Agent) error {
	m := newMachine(a.Registry, zerolog.Nop())
	m.reload()
	_ = m.replies.Load() // status names a file that cannot be used
	_, err := relay(a, m.replies)
	m.replies.Flush(ctx, m.replyChannels, func(sent alert.Alert, r alert.Result) {
		if m.delivered(sent, r); err == nil && r.Err != nil && sent.Agent == a.Name {
			err = fmt.Errorf("%s: %w", r.Channel, r.Err)
		}
	})
	return err
}

// fileReport puts the daily report among the replies when it is due, and returns when
// the next is. Asking for it, or for another time, does not set one off.
func (e *escalation) fileReport(ctx context.Context) (next time.Time) {
	a, w, now := e.agent, &e.work, e.view.Now
	daily, wanted := a.ReportSchedule()
	if !wanted {
		w.Schedule, w.Report = "", tick.Instant{}
		return next
	}
	if w.Schedule != daily.ID() {
		w.Schedule, w.Report = daily.ID(), now.Instant
	}
	due := tick.Policy{Schedule: daily}.Due(w.Report, now.Instant)
	if due.After(now.Wall) {
		return due
	}
	if e.view.Judgement.Reason != tick.ByUser && e.view.Judgement.Verdict != tick.Standby {
		since := now.Place(w.Report)
		if dayBefore := due.AddDate(0, 0, -1); dayBefore.Before(since) {
			since = dayBefore
		}
		if e.err = a.FileReport(ctx, due, e.Digest(a, e.view, since)); e.err != nil {
			return now.Wall.Add(a.Policy().Poll())
		}
	}
	w.Report = now.Instant
	return daily.Next(now.Wall)
}
