package manage

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// MoveHere is [Arm] for a shared agent that another machine may have. It leaves the request
// for the watchdog, and waits until the agent has come.
func MoveHere(ctx context.Context, a *agent.Agent, claim Claim, progress io.Writer) (tick.State, error) {
	if !a.Settings.Shared {
		return tick.State{}, fault.Usage("--here is only for a shared agent").Try("set shared = true in %s", a.Home.AgentFile(a.Name))
	}
	if daemon.Ask(ctx, a.Home, unit.Watchdog) != daemon.Running {
		return tick.State{}, fault.New("only the watchdog can move an agent, and it is not running here").Try("run `watchdog install`, or `watchdog run`")
	}
	v := a.Refresh(ctx)
	if v.Judgement.Reason == tick.NoLease {
		return tick.State{}, fault.New("%s cannot be moved: %s", a.Name, v.Judgement.Detail)
	}
	if v.Err != nil || claim != (Claim{}) || a.Holds() {
		if s, err := Arm(ctx, a, claim); err != nil || a.Holds() {
			return s, err
		}
	}

	ask := func(at tick.Instant) (tick.State, error) {
		return a.Update(context.WithoutCancel(ctx), func(t *agent.Txn) error { t.Ask(at); return nil })
	}
	if _, err := ask(a.Now().Instant); err != nil {
		return tick.State{}, err
	}
	if holder := v.State.Sharing.Grant.Holder; holder != "" {
		fmt.Fprintf(progress, "Waiting for %s to let go.\n", plain.Line(holder))
	}
	waiting, cancel := context.WithTimeout(ctx, tick.AskLimit)
	defer cancel()
	const pace = 100 * time.Millisecond
	moved := clock.Poll(waiting, pace, a.Holds)
	s, err := ask(tick.Instant{})
	if !moved {
		return s, fault.New("%s has not moved, and the request is withdrawn", a.Name).Try("`watchdog status --all` shows each machine")
	}
	return s, err
}
