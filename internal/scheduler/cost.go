package scheduler

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// proveModel is the longest that a gate can keep beats from the model. A probe
// proves the route, and nothing behind it.
const proveModel = 6 * time.Hour

// gateClosed is the reason of a beat for which the gate found nothing to do.
const gateClosed tick.Reason = "gate-closed"

// A weight says whether a due beat is worth a model call.
type weight struct {
	spare     tick.Problem // why it is not, or zero
	news      string       // from a gate that opened
	gateError string       // from one that neither opened nor closed
}

func weigh(ctx context.Context, a *agent.Agent, v agent.View) weight {
	if capped, ok := a.Capped(v); ok {
		return weight{spare: capped}
	}
	if a.Settings.Gate == nil {
		return weight{}
	}

	ctx, cancel := context.WithTimeout(ctx, a.Settings.Timeout)
	defer cancel()
	gate := command.Command{Argv: a.Settings.Gate, Dir: a.Settings.Dir, Env: a.Env(v.State.Lease, tick.Beat)}
	news, err := gate.Run(ctx)
	switch exit, _ := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return weight{news: news}
	case exit == nil || exit.ExitCode() != 1:
		return weight{gateError: fault.Sentence(err)}
	case needsModel(&v.State, v.Now.Instant):
		return weight{}
	}
	return weight{spare: tick.Problem{Reason: gateClosed, Detail: "the gate found nothing to do"}}
}

// needsModel reports whether only an answer can show that the agent is well.
func needsModel(s *tick.State, now tick.Instant) bool {
	last := s.Ledger.Real
	if last.IsZero() {
		last = s.Lease.Restarted
	}
	return s.Ledger.Failure.Count > 0 || now.Age(last) >= proveModel
}

// needsProof reports whether the route is in doubt, so that a skipped beat
// would move the line over an outage, or keep an incident open.
func needsProof(a *agent.Agent, v agent.View) bool {
	s := &v.State
	if sent := s.Ledger.Sent; sent.N > s.Tick.N && !sent.At.IsZero() || v.Now.Follows(s.Ledger.Woken.At, s.Tick.At) {
		return true
	}
	watch, _ := a.LoadWatch() // a record that cannot be read holds no incident
	return watch.Incident.IsOpen() && !v.Now.Follows(s.Tick.At, watch.Incident.Opened)
}

func canProbe(ctx context.Context, a *agent.Agent, v agent.View) bool {
	prober, ok := a.Harness.(harness.Prober)
	if !ok {
		return false
	}
	route, err := a.Harness.Route(ctx, a.Site(), v.State.Lease.Owner)
	return err == nil && prober.Probes(route.Name())
}
