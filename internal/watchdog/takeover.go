package watchdog

import (
	"context"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/tick"
)

// finishTakeover tells the human that a shared agent has come to this machine, and
// starts it if it has never run here. The ladder revives one that has.
func (e *escalation) finishTakeover(ctx context.Context) {
	a, s := e.agent, &e.view.State
	grant := s.Sharing.Grant
	if grant.From == "" || !s.Sharing.Holds(e.view.Now.Instant) {
		return
	}
	e.raise(fmt.Sprintf("%d-takeover", grant.Tenure), alert.Alert{
		Kind: alert.Notice, Reason: alert.TookOver,
		Detail: fmt.Sprintf("%s has taken it over from %s, under generation %d", grant.Record.Machine, grant.From, grant.Tenure),
	})
	e.save()
	if _, e.err = a.Update(ctx, func(t *agent.Txn) error { t.Announced(); return nil }); e.err != nil {
		return
	}
	if a.Revives() && a.Settings.Revive.Command != nil && !s.Lease.Owned() && e.view.Judgement.Verdict != tick.Paused {
		e.revive(ctx)
	}
}
