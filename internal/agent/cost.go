package agent

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings about cost.
const (
	TokenCap   tick.Reason = "token-cap"
	GateFailed tick.Reason = "gate-failed"
	NoEffect   tick.Reason = "no-effect"
)

// Spent returns what beats have cost since midnight in the agent's zone.
func (a *Agent) Spent(ledger tick.Ledger, now tick.Instant) tick.Spending {
	return ledger.Spent.On(now.Wall.In(a.Settings.Schedule.Location()))
}

// TokensToday returns the day's cost, or nil if it is unknown.
func (a *Agent) TokensToday(v View) *tick.Tokens {
	spent := a.Spent(v.State.Ledger, v.Now.Instant)
	if _, metered := a.Harness.(harness.Meter); !metered || v.Err != nil || spent.Untold > 0 && spent.Total() == 0 {
		return nil
	}
	return &spent.Tokens
}

// Capped reports whether the day's tokens are used up.
func (a *Agent) Capped(v View) (tick.Problem, bool) {
	limit, used := a.Settings.DailyTokens, a.Spent(v.State.Ledger, v.Now.Instant).Total()
	if limit == 0 || used < limit || a.OwnTimer() {
		return tick.Problem{}, false
	}
	return tick.Problem{Reason: TokenCap, Detail: fmt.Sprintf(
		"beats have used %d tokens today, and daily_tokens is %d; they are kept from the model until midnight", used, limit)}, true
}

// CostWarnings returns what the user should know of the settings that save tokens.
func (a *Agent) CostWarnings(v View) []tick.Problem {
	var found []tick.Problem
	if capped, ok := a.Capped(v); ok {
		found = append(found, capped)
	}
	s := a.Settings
	if cause := v.State.Ledger.GateError; cause != "" && s.Gate != nil {
		found = append(found, tick.Problem{Reason: GateFailed, Detail: cause + "; beats are sent until the gate works"})
	}
	switch _, metered := a.Harness.(harness.Meter); {
	case a.OwnTimer() && (s.Gate != nil || s.DailyTokens > 0):
		found = append(found, tick.Problem{Reason: NoEffect, Detail: `gate and daily_tokens cannot hold back the agent's own timer; remove them, or set timer = "scheduler"`})
	case s.DailyTokens > 0 && !metered:
		found = append(found, tick.Problem{Reason: NoEffect, Detail: "the " + s.Harness + " harness reports no tokens, so daily_tokens is never reached; remove it"})
	}
	return found
}

// A Beat is what the sender wants of the next beat.
type Beat struct {
	Probe  bool
	Missed int    // beats that were due while nothing could be sent
	News   string // from the gate
}

// writeBeat issues a beat in the cheapest form that serves.
func (t *Txn) writeBeat(b Beat) (tick.Stamp, string, error) {
	a := t.Agent
	prompt, err := a.savedPrompt(t.Lease)
	if err != nil {
		return tick.Stamp{}, "", err
	}

	stamp, writer := t.Issue(tick.Beat, t.Now), a.Writer()
	form, text := tick.Full, writer.Beat(stamp, t.Now.Wall, b.Missed, prompt.text)
	switch {
	case b.Probe:
		form, text = tick.Probe, writer.Probe(stamp, t.Now.Wall)
	case t.Primed() && a.Settings.Repeat == config.RepeatShort && a.Harness.Traits().Compactions:
		form, text = tick.Short, writer.ShortBeat(stamp, t.Now.Wall, b.Missed, a.promptFile(prompt.Path))
	}
	t.Ledger.Shape(form)
	return stamp, message.WithNews(text, b.News), nil
}

// promptFile returns the shortest name by which the agent can read its prompt.
func (a *Agent) promptFile(version string) string {
	file := cmp.Or(a.Settings.Prompt, version)
	if rel, err := filepath.Rel(a.Settings.Dir, file); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return file
}
