package scheduler

import (
	"context"
	"errors"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// beginGate returns the task that asks an agent's gate, or nil if a delivery has
// come first. News is saved before any beat is tried, since a gate may say it only once.
func (s *Scheduler) beginGate(ctx context.Context, a *agent.Agent) (task daemon.Task, err error) {
	_, err = a.Update(ctx, func(t *agent.Txn) error {
		if _, underWay := t.Delivering(t.Now); !underWay {
			t.BeginGate(a.Self(), a.Settings.Timeout, t.Now)
			task = s.gateTask(a, command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir, Env: a.Env(t.Lease, tick.Beat)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return task, nil
}

func (s *Scheduler) gateTask(a *agent.Agent, gate command.Command) daemon.Task {
	return func(ctx context.Context) func(context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
		defer cancel()
		run := s.RunGate
		if run == nil {
			run = func(ctx context.Context, c command.Command) (string, error) { return c.Output(ctx) }
		}
		output, result := run(ctx, gate)
		cutShort := ctx.Err() != nil

		return func(ctx context.Context) error {
			answer := tick.GatePassed
			_, err := a.Update(ctx, func(t *agent.Txn) error {
				t.EndGate(a.Policy(), a.Now())
				if news := message.News(output); result == nil || cutShort && news != "" {
					t.GateOpened(news, t.Now)
				}
				if result != nil && !errors.Is(result, context.Canceled) { // by our own end
					answer = recordGate(t, result)
				}
				return nil
			})
			s.answers.Store(a.Name, answer)
			return err
		}
	}
}

// recordGate takes in the error of a gate that did not open. Status 1 means that there
// is nothing to do, but most programs crash with it too, and then they complain.
func recordGate(t *agent.Txn, result error) tick.Gate {
	answer, effect := tick.GatePassed, "beats are sent until the gate works"
	var exit interface{ ExitCode() int }
	if errors.As(result, &exit) && exit.ExitCode() == 1 {
		if !errors.As(result, new(command.Stderr)) {
			t.GateClosed()
			return tick.GateShut
		}
		answer, effect = tick.GateShut, "status 1 is taken for nothing to do, so if it has crashed, beats are being skipped in error"
	}
	detail := fault.Sentence(result) + "; " + effect
	if answer == tick.GatePassed || t.Ledger.GateError == "" {
		t.Note(journal.Entry{Event: journal.Warning, Reason: tick.GateFailed, Detail: detail})
	}
	t.GateFailed(detail)
	return answer
}

// takeAnswer returns what an agent's gate has just said. An answer serves one
// step, so a beat that was held meanwhile asks again.
func (s *Scheduler) takeAnswer(a *agent.Agent) tick.Gate {
	if answer, ok := s.answers.LoadAndDelete(a.Name); ok {
		return answer.(tick.Gate)
	}
	if a.Settings.Gate == nil {
		return tick.GatePassed
	}
	return tick.GateUnasked
}
