// Package scheduler sends what [tick.Next] decides. It never writes a tick: a
// beat that was sent is not a beat that arrived.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/agent/incident"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// A Scheduler serves any number of agents. The zero value is ready for use.
type Scheduler struct {
	// RunGate, if set, takes the place of [command.Command.Output].
	RunGate func(context.Context, command.Command) (string, error)

	answers    sync.Map // by agent: the tick.Gate that has just answered
	gatherings sync.Map // by agent: a gathering for each job that has one
}

// Step does what is due for an agent.
func (s *Scheduler) Step(ctx context.Context, a *agent.Agent, v agent.View) (daemon.Outcome, error) {
	if v.Err != nil {
		s.answers.Delete(a.Name)
		return daemon.Outcome{Next: v.Judgement.Review}, nil
	}
	folders, again, watchErr := s.watchFiles(ctx, a, v)
	outcome, err := s.act(ctx, a, v)
	outcome.Next, outcome.Folders = clock.Soonest(outcome.Next, again), folders
	return outcome, errors.Join(err, watchErr)
}

func (s *Scheduler) act(ctx context.Context, a *agent.Agent, v agent.View) (daemon.Outcome, error) {
	gate := s.takeAnswer(a, v.State.Lease)
	policy, facts := a.Policy(), gather(ctx, a, v, gate)
	retry := daemon.Outcome{Next: v.Now.Wall.Add(policy.Poll())}

	switch plan := tick.Next(v.State, policy, facts); plan.Action {
	case tick.RunGate:
		task, err := s.beginGate(ctx, a)
		return daemon.Outcome{Next: retry.Next, Task: task}, err
	case tick.SendRun, tick.RunJobGate:
		task, err := s.beginRun(ctx, a, v, plan)
		return daemon.Outcome{Next: retry.Next, Task: task}, err
	case tick.ClaimRun:
		_, err := a.Update(ctx, func(t *agent.Txn) error { t.ClaimRun(plan.Run); return nil })
		return retry, err
	case tick.SendBeat, tick.SendProbe:
		d, err := delivery.Beat(ctx, a, v, plan.Action == tick.SendProbe, func(t *agent.Txn) int { return record(t, plan, facts) })
		if delivery.IsBlocked(err) || delivery.IsBusy(err) {
			return retry, nil
		} else if err != nil {
			return retry, err
		}
		return daemon.Outcome{Next: retry.Next, Task: d.Task}, nil
	case tick.SpareBeat, tick.HoldBeat, tick.SkipBeat:
		if _, err := a.Update(ctx, func(t *agent.Txn) error { record(t, plan, facts); return nil }); err != nil {
			return retry, err
		}
		return daemon.Outcome{Next: plan.Until}, nil
	default:
		return daemon.Outcome{Next: plan.Until}, nil
	}
}

// gather collects the facts. Two of them take I/O, and matter only if the beat
// is not worth a model call.
func gather(ctx context.Context, a *agent.Agent, v agent.View, gate tick.Gate) tick.Facts {
	facts := a.Facts(v)
	facts.Gate = gate
	if _, capped := v.State.Capped(a.Policy(), v.Now.Instant); !capped && gate != tick.GateShut {
		return facts
	}
	watched, _ := incident.Load(a.Folder) // a record that cannot be read holds no incident
	facts.Incident = watched.NeedsTick()
	if prober, ok := a.Harness.(harness.Prober); ok {
		if _, blocked := facts.Obstacle(); !blocked {
			route, err := a.Harness.Route(ctx, a.Site(), v.State.Lease.Owner)
			facts.CanProbe = err == nil && prober.Probes(route.Name())
		}
	}
	return facts
}

// record is [tick.State.Did], with each beat that was not sent in the journal.
func record(t *agent.Txn, plan tick.Plan, facts tick.Facts) (missed int) {
	missed, skipped := t.Did(plan, t.Agent.Policy(), facts)
	if slept := t.Now.Slept(t.Ledger.Sent.At); missed > 0 && slept > 0 {
		t.Note(journal.Entry{Event: journal.Sleep, Reason: "asleep", Detail: fmt.Sprintf("%d due while the machine slept for %s", missed, tick.Span(slept))})
	} else if missed > 0 {
		t.Note(journal.Entry{Event: journal.Skip, Reason: "missed", Detail: fmt.Sprintf("%d due while the scheduler was not running", missed)})
	}
	if skipped {
		t.Note(journal.Entry{Event: journal.Skip, Reason: plan.Reason, Detail: plan.Detail})
	}
	return missed
}

// Now sends one beat at once, whatever the gate and the cap say.
func Now(ctx context.Context, a *agent.Agent) (tick.Stamp, error) {
	return delivery.Send(ctx, a, func(ctx context.Context, a *agent.Agent, v agent.View) (*delivery.Delivery, error) {
		if v.Judgement.Reason == tick.ByUser {
			return nil, fault.New("%s is paused", a.Name).Try("`heartbeat resume %s` sends a beat and carries on", a.Name)
		}
		return delivery.Beat(ctx, a, v, false, func(t *agent.Txn) int {
			t.DidUnplanned(t.Now)
			return 0
		})
	})
}
