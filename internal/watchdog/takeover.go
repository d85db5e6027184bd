package watchdog

import (
	"context"
	"fmt"
	"strings"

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
	paused := e.view.Judgement.Verdict == tick.Paused
	detail := fmt.Sprintf("%s has taken it over from %s, under generation %d", grant.Record.Machine, grant.From, grant.Tenure)
	if paused {
		detail += "; it is still paused"
	}
	if grant.Lacking != nil {
		detail += "; these jobs have stopped, because its file here lacks them: " + strings.Join(grant.Lacking, ", ")
	}
	e.raise(fmt.Sprintf("%d-takeover", grant.Tenure), alert.Alert{Kind: alert.Notice, Reason: alert.TookOver, Detail: detail})
	e.save()
	if _, e.err = a.Update(ctx, func(t *agent.Txn) error { t.Announced(); return nil }); e.err != nil {
		return
	}
	if a.Revives() && a.Settings.Revive.Command != nil && !s.Lease.Owned() && !paused {
		e.revive(ctx)
	}
}

// reportLeftBehind tells of the messages that a move has left on this machine, once for each move.
func (e *escalation) reportLeftBehind() {
	s := &e.view.State
	tenure := s.Sharing.Grant.Record.Tenure
	if left, ok := s.LeftBehind(e.view.Now.Instant); ok && s.Sharing.Grant.Tenure == 0 && e.work.LeftBehind != tenure {
		e.Alert(fmt.Sprintf("%d-left-behind", tenure), e.aboutWork(alert.Alert{Kind: alert.Notice, Reason: left.Reason, Detail: left.Detail}))
		e.work.LeftBehind = tenure
	}
}
