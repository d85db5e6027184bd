package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// retryPace is well inside the gap that beats leave after [Contend].
const retryPace = 100 * time.Millisecond

// Send does a whole delivery for a command, which can wait. It begins as soon as
// the route is free, and follows a conversation that moves meanwhile.
func Send(ctx context.Context, a *agent.Agent, begin func(context.Context, *agent.Agent, agent.View) (*Delivery, error)) (tick.Stamp, error) {
	a.AwaitRecord(ctx)
	d, err := begin(ctx, a, a.Refresh(ctx))
	for (IsBusy(err) || hasMoved(err)) && Contend(ctx, a) == nil && clock.Sleep(ctx, retryPace) {
		d, err = begin(ctx, a, a.Refresh(ctx))
	}
	if err != nil {
		return tick.Stamp{}, err
	}
	d.Run(ctx)
	// If the record is not saved, it lapses when this process ends or at its timeout.
	if delivered, _ := d.Finish(ctx); !delivered {
		return d.Stamp, d.result
	}
	return d.Stamp, nil
}

func hasMoved(err error) bool {
	blocked, ok := errors.AsType[*wake.BlockedError](err)
	return ok && blocked.Reason == tick.WrongOwner
}

// Contend has the scheduler leave a gap after the delivery that is under way.
func Contend(ctx context.Context, a *agent.Agent) error {
	_, err := a.Update(ctx, func(t *agent.Txn) error {
		t.Contend()
		return nil
	})
	return err
}

// WarnOfWait tells the user if [Send] will have to wait for a slow delivery. It
// fails if this process is a part of that delivery, which would wait for itself.
func WarnOfWait(a *agent.Agent, out io.Writer) error {
	s, _ := a.Store.Load() // Send reports a state that cannot be read
	now := a.Now().Instant
	d, underWay := s.Delivering(now)
	for parent := range proc.Ancestors(os.Getpid()) {
		if underWay && parent.PID == d.Sender.PID && os.Getenv("HEARTBEAT_AGENT") == a.Name {
			return fault.New("%w, and this command is a part of it", &BusyError{d}).Try("run it after the turn has ended")
		}
	}
	if underWay && now.Since(d.Started) > time.Second {
		fmt.Fprintf(out, "Waiting for %s, which is still under way.\n", d)
	}
	return nil
}
