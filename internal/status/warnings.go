package status

import (
	"errors"
	"fmt"
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings that only status gives.
const (
	NoEffect      tick.Reason = "no-effect"
	AlertStuck    tick.Reason = "alert-stuck"
	PromptProblem tick.Reason = "prompt-unreadable"
	LegacyText    tick.Reason = "legacy-encoding"
	NoPage        tick.Reason = "cannot-listen"
	NoFolder      tick.Reason = "dir-missing"
	SharedOwner   tick.Reason = "shared-owner"
	SharedRoom    tick.Reason = "shared-room"
	Misnamed      tick.Reason = "misnamed"
)

func (c collector) warnings(a *agent.Agent, v agent.View) []tick.Problem {
	var found []tick.Problem
	warn := func(reason tick.Reason, format string, args ...any) {
		found = append(found, tick.Problem{Reason: reason, Detail: fmt.Sprintf(format, args...)})
	}
	if a.Fault != nil {
		warn(tick.BadSettings, "%s; the last good settings are in use", fault.Sentence(a.Fault))
	}
	if a.Warning != nil {
		warn(LegacyText, "%s", fault.Sentence(a.Warning))
	}
	if info, err := os.Stat(a.Settings.Dir); err != nil || !info.IsDir() {
		warn(NoFolder, "the agent's folder %q is missing or out of reach; put it back, or correct dir in %q", a.Settings.Dir, a.Home.AgentFile(a.Name))
	}
	if err := prompt.Check(a.Settings.Prompt); errors.Is(err, textfile.ErrLegacy) {
		warn(LegacyText, "%s", fault.Sentence(err))
	} else if err != nil {
		warn(PromptProblem, "%s; the last saved prompt is in use", fault.Sentence(err))
	}
	if v.Err == nil && v.Judgement.Reason != tick.CannotWrite {
		if err := a.Writable(); err != nil {
			warn(tick.CannotWrite, "%s", fault.Sentence(err))
		}
	}
	if wirer, ok := a.Harness.(harness.Wirer); ok {
		found = append(found, wirer.Check(a.Site())...)
	}
	if a.OwnTimer() {
		found = append(found, v.State.Ledger.Timer.Warnings(a.Policy(), v.Now.Instant)...)
	}
	if capped, ok := v.State.Capped(a.Policy(), v.Now.Instant); ok {
		found = append(found, capped)
	}
	if cause := v.State.Ledger.GateError; cause != "" && a.Settings.Gate != nil {
		warn(tick.GateFailed, "%s", cause)
	}
	switch _, metered := a.Harness.(harness.Meter); {
	case a.OwnTimer() && (a.Settings.Gate != nil || a.Settings.DailyTokens > 0):
		warn(NoEffect, `gate and daily_tokens cannot hold back the agent's own timer; remove them, or set timer = "scheduler"`)
	case a.Settings.DailyTokens > 0 && !metered:
		warn(NoEffect, "the %s harness reports no tokens, so daily_tokens is never reached; remove it", a.Settings.Harness)
	}
	if a.Settings.Revive.On && !a.Revives() {
		warn(NoEffect, "the %s harness has no way of its own to revive an agent; set revive to a command", a.Settings.Harness)
	}
	for _, copied := range v.State.Ledger.Copies {
		if !a.Ended(copied) {
			warn(tick.Copied, "session %s is a copy of the conversation, and gets no beats", copied)
		}
	}
	if err := spool.Stuck(a.Home.Alerts(), a.Name, v.Now.Wall); err != nil {
		warn(AlertStuck, "%s", fault.Sentence(err))
	}
	if problem, ok := notify.For(a, c.machine, c.desktop).Unreachable(); ok {
		found = append(found, problem)
	}
	return found
}
