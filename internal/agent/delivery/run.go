package delivery

import (
	"context"
	"errors"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// ErrReplan says that a run was not sent, and that the state has changed since it was planned.
var ErrReplan = errors.New("the inbox has changed")

// Run begins the delivery of the run that the planner has chosen on the view v.
func Run(ctx context.Context, a *agent.Agent, v agent.View, r tick.Run) (*Delivery, error) {
	text, job, err := runText(a, r)
	if err != nil {
		return nil, postpone(ctx, a, r.N, err)
	}
	facts := a.Facts(v)
	return begin(ctx, a, v, tick.Job, func(t *agent.Txn) (wake.Message, error) {
		facts.Now = a.Now()
		if plan := tick.NextRun(*t.State, a.Policy(), facts); plan.Action != tick.SendRun || plan.Run != r.N {
			return wake.Message{}, ErrReplan
		}
		r, _ := t.Inbox.Run(r.N)
		stamp := t.IssueRun(r, a.JobPolicy(job), t.Now)
		t.Note(journal.Entry{Event: journal.Job, N: r.N, Job: r.Job, Session: t.Lease.Owner.ID})
		return wake.Message{Stamp: stamp, Text: a.WriterFor(job.Forward).Run(stamp, t.Now.Wall, r, text)}, nil
	})
}

func runText(a *agent.Agent, r tick.Run) (text string, job config.Job, err error) {
	if r.Trigger.IsMessage() {
		m, err := a.Texts().Load(r.Job)
		return m.Text, job, err
	}
	if job, err = a.Job(r.Job); err == nil {
		text, err = agent.JobText(job)
	}
	return text, job, err
}

// postpone has a run whose text cannot be read wait, so that it holds no other up.
func postpone(ctx context.Context, a *agent.Agent, n uint64, cause error) error {
	_, err := a.Update(ctx, func(t *agent.Txn) error {
		if r, open := t.Inbox.Run(n); open {
			why := tick.Problem{Reason: tick.BadJob, Detail: fault.Sentence(cause)}
			if t.Unsendable(r, why, t.Now); r.Backoff.Problem != why {
				t.NoteRetry(r, why)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ErrReplan
}
