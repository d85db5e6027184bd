package manage

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// PauseCaveat says why a pause or a resume may not reach the machine that runs a shared
// agent, or returns "". It gives the watchdog a moment to record the change.
func PauseCaveat(ctx context.Context, a *agent.Agent) string {
	const pace, limit = 50 * time.Millisecond, 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var s tick.State
	recorded := !a.Settings.Shared || clock.Poll(ctx, pace, func() bool {
		s, _ = a.Store.Load() // one that cannot be read holds nothing
		return !s.Sharing.Holds(a.Now().Instant) || s.Record(a.Policy()).Pause == s.Sharing.Grant.Record.Pause
	})
	switch role, holder := s.Sharing.Role(a.Now().Instant), s.Sharing.Grant.Holder; {
	case role == tick.Owning && recorded:
		return ""
	case role == tick.StandingBy && holder != "":
		return holder + " has the agent, so run this there. A pause here only keeps this machine from taking over."
	}
	return "The cluster has not recorded this, so a machine that takes over may not know; run this on the others too."
}
