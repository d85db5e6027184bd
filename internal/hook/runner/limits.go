package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A limitError says which of the user's limits has stopped a turn.
type limitError tick.Problem

func (e limitError) Error() string { return e.Detail }

// timeLimit returns how long the turn may take, or 0.
func (t *turn) timeLimit() (time.Duration, error) {
	limit := cmp.Or(t.job.TurnLimit, t.agent.Settings.TurnLimit)
	return limit, limitError{tick.Overrun, "it was stopped at its turn_limit of " + tick.Span(limit)}
}

// overspent returns an error if a turn that has cost this much must make no further call.
// It reads the state each time, because the day may change, and the watchdog adds to its total.
func (t *turn) overspent(tokens int64) error {
	a := t.agent
	if tokens == 0 || t.job.DailyTokens+a.Settings.DailyTokens == 0 {
		return nil
	}
	s, _ := a.Store.Load() // without it, the turn's own cost still counts
	policy, now := a.Policy(), a.Now().Instant
	for _, c := range []struct {
		whose       string
		before, cap int64
	}{
		{"the job", s.Inbox.Jobs[t.job.Name].SpentToday(policy, now).Total(), t.job.DailyTokens},
		{"the agent", max(0, s.SpentToday(policy, now).Total()-s.Turns.Watch.Charged.Total()), a.Settings.DailyTokens},
	} {
		if used := c.before + tokens; c.cap > 0 && used >= c.cap {
			return limitError{tick.TokenCap, fmt.Sprintf("it was stopped, because %s has used %d tokens today, and its daily_tokens is %d", c.whose, used, c.cap)}
		}
	}
	return nil
}

// stopIfRemoved ends a turn whose agent's file has been deleted, since nothing would show
// it any more. An editor may take the file away for a moment, so that takes two looks.
func (t *turn) stopIfRemoved(ctx context.Context, stop context.CancelCauseFunc) {
	for missing := false; clock.Sleep(ctx, 2*time.Second); {
		_, err := os.Lstat(t.agent.Home.AgentFile(t.agent.Name))
		if missing && errors.Is(err, fs.ErrNotExist) {
			stop(ErrInterrupted)
		}
		missing = errors.Is(err, fs.ErrNotExist)
	}
}

var errLostLease = limitError{tick.NoLease, "it was stopped, because this machine no longer holds the agent"}

// killIfLost ends a shared agent's turn when the grant does. Another machine may
// be about to start one, so the program gets no time to finish.
func (t *turn) killIfLost(ctx context.Context, stop context.CancelCauseFunc) {
	if t.agent.AwaitLoss(ctx) {
		stop(errLostLease)
		t.program.Stop(0)
	}
}
