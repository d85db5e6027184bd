package scheduler

import (
	"context"
	"errors"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// A gateRun is how a gate ended.
type gateRun struct {
	output   string
	err      error
	cutShort bool
}

// interrupted reports whether our own end stopped the gate.
func (g gateRun) interrupted() bool { return errors.Is(g.err, context.Canceled) }

// news returns what the gate had to say. One that was cut short may not say it again.
func (g gateRun) news() string {
	if g.err != nil && !g.cutShort {
		return ""
	}
	return message.News(g.output)
}

// answer reads the gate's status, and says what is wrong with it, if anything. Status 1
// means that there is nothing to do, but most programs crash with it too, and then they complain.
func (g gateRun) answer(subject string) (answer tick.Gate, trouble string) {
	var exit interface{ ExitCode() int }
	switch {
	case g.err == nil, g.interrupted():
		return tick.GatePassed, ""
	case !errors.As(g.err, &exit) || exit.ExitCode() != 1:
		return tick.GatePassed, fault.Sentence(g.err) + "; " + subject + " sent until the gate works"
	case errors.As(g.err, new(command.Stderr)):
		return tick.GateShut, fault.Sentence(g.err) + "; status 1 is taken for nothing to do, so if it has crashed, " + subject + " being skipped in error"
	}
	return tick.GateShut, ""
}

// askGate returns the task that runs a gate, or nil if a delivery has come first.
// Both functions are called under the agent's lock.
func (s *Scheduler) askGate(ctx context.Context, a *agent.Agent, begin func(*agent.Txn) command.Command, end func(*agent.Txn, gateRun)) (daemon.Task, error) {
	var gate command.Command
	_, err := a.Update(ctx, func(t *agent.Txn) error {
		if _, underWay := t.Delivering(t.Now); !underWay {
			gate = begin(t)
		}
		return nil
	})
	if err != nil || gate.Argv == nil {
		return nil, err
	}
	return func(ctx context.Context) func(context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
		defer cancel()
		var run gateRun
		if s.RunGate != nil {
			run.output, run.err = s.RunGate(ctx, gate)
		} else {
			run.output, run.err = gate.Output(ctx)
		}
		run.cutShort = ctx.Err() != nil

		return func(ctx context.Context) error {
			_, err := a.Update(ctx, func(t *agent.Txn) error { end(t, run); return nil })
			return err
		}
	}, nil
}

// beginGate returns the task that asks the gate of an agent's beats. News is saved
// before any beat is tried, since a gate may say it only once.
func (s *Scheduler) beginGate(ctx context.Context, a *agent.Agent) (daemon.Task, error) {
	begin := func(t *agent.Txn) command.Command {
		t.BeginGate(a.Self(), a.Settings.Timeout, t.Now)
		return command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir, Env: a.Env(t.Lease, tick.Beat)}
	}
	return s.askGate(ctx, a, begin, func(t *agent.Txn, run gateRun) {
		t.EndGate(a.Policy(), a.Now())
		if run.err == nil || run.news() != "" {
			t.GateOpened(run.news(), t.Now)
		}
		answer, trouble := run.answer("beats are")
		if s.answers.Store(a.Name, answer); trouble == "" {
			if answer == tick.GateShut {
				t.GateClosed()
			}
			return
		}
		if answer == tick.GatePassed || t.Ledger.GateError == "" {
			t.Note(journal.Entry{Event: journal.Warning, Reason: tick.GateFailed, Detail: trouble})
		}
		t.GateFailed(trouble)
	})
}

// takeAnswer returns what an agent's gate has just said. An answer serves one
// step, so a beat that was held meanwhile asks again. With no gate, a checklist
// with no task stands for one that is shut.
func (s *Scheduler) takeAnswer(a *agent.Agent, lease tick.Lease) tick.Gate {
	if answer, ok := s.answers.LoadAndDelete(a.Name); ok {
		return answer.(tick.Gate)
	}
	if a.Settings.Gate != nil {
		return tick.GateUnasked
	}
	if current, _ := a.Prompt(lease); current.Text == prompt.Withdrawn {
		return tick.GateShut
	}
	return tick.GatePassed
}
