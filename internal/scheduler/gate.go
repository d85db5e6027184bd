package scheduler

import (
	"context"
	"errors"
	"os/exec"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// runGate returns the task that asks an agent's gate. News is saved before any
// beat is tried, since a gate may say it only once.
func (s *Scheduler) runGate(a *agent.Agent, lease tick.Lease) daemon.Task {
	s.gates.Store(a.Name, tick.GateRunning)
	return func(ctx context.Context) func(context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
		defer cancel()
		gate := command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir, Env: a.Env(lease, tick.Beat)}
		output, result := gate.Output(ctx)

		return func(ctx context.Context) error {
			answer := tick.GatePassed
			_, err := a.Update(ctx, func(t *agent.Txn) error {
				switch exit, _ := errors.AsType[*exec.ExitError](result); {
				case result == nil:
					t.GateOpened(message.News(output), t.Now)
				case exit != nil && exit.ExitCode() == 1:
					answer = tick.GateShut
					t.GateClosed()
				case !errors.Is(result, context.Canceled): // by our own end
					t.GateFailed(fault.Sentence(result))
					t.Note(journal.Entry{Event: journal.Warning, Reason: tick.GateFailed, Detail: fault.Sentence(result)})
				}
				return nil
			})
			s.gates.Store(a.Name, answer)
			return err
		}
	}
}

// takeGate returns the state of an agent's gate. An answer serves one step, so
// a beat that was held meanwhile asks again.
func (s *Scheduler) takeGate(a *agent.Agent) tick.Gate {
	stored, _ := s.gates.Load(a.Name)
	switch gate, asked := stored.(tick.Gate); {
	case gate == tick.GateRunning:
		return gate
	case asked:
		s.gates.Delete(a.Name)
		return gate
	case a.Settings.Gate == nil:
		return tick.GatePassed
	}
	return tick.GateUnasked
}
