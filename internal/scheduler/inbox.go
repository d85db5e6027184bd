package scheduler

import (
	"context"
	"errors"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/tick"
)

// beginRun returns the task that carries out a plan for a run, or nil if something has come first.
func (s *Scheduler) beginRun(ctx context.Context, a *agent.Agent, v agent.View, plan tick.Plan) (daemon.Task, error) {
	r, _ := v.State.Inbox.Run(plan.Run)
	if plan.Action == tick.RunJobGate {
		return s.beginJobGate(ctx, a, r)
	}
	switch d, err := delivery.Run(ctx, a, v, r); {
	case err == nil:
		return d.Task, nil
	case delivery.IsBlocked(err), delivery.IsBusy(err), errors.Is(err, delivery.ErrReplan):
		return nil, nil
	default:
		return nil, err
	}
}

func (s *Scheduler) beginJobGate(ctx context.Context, a *agent.Agent, r tick.Run) (daemon.Task, error) {
	job, err := a.Job(r.Job)
	if err != nil {
		return nil, err
	}
	begin := func(t *agent.Txn) command.Command {
		t.BeginJobGate(r, a.Self(), a.Settings.Timeout, t.Now)
		return command.Command{Argv: job.Gate, Dir: a.Settings.Dir, Env: append(a.Env(t.Lease, tick.Job), "HEARTBEAT_JOB="+r.Job)}
	}
	return s.askGate(ctx, a, begin, func(t *agent.Txn, run gateRun) {
		answer, trouble := run.answer("runs are")
		if run.interrupted() && run.news() == "" {
			answer = tick.GateUnasked
		} else if trouble != "" {
			t.Note(journal.Entry{Event: journal.Warning, N: r.N, Job: r.Job, Reason: tick.GateFailed, Detail: trouble})
		}
		t.EndJobGate(r.N, answer, run.news(), trouble, a.Policy(), t.Now)
	})
}

// Serve does one step for the inbox alone, as a command must where no scheduler runs.
// It returns the view that it acted on, and whether it did.
func Serve(ctx context.Context, a *agent.Agent) (v agent.View, acted bool, err error) {
	if v, _ = a.Reconcile(ctx); v.Err != nil {
		return v, false, v.Err
	}
	plan := tick.NextRun(v.State, a.Policy(), a.Facts(v))
	if plan.Run == 0 {
		return v, false, nil
	}
	task, err := new(Scheduler).beginRun(ctx, a, v, plan)
	if task != nil {
		err = task(ctx)(context.WithoutCancel(ctx))
	}
	return v, true, err
}
