package status

import (
	"errors"
	"fmt"
	"os"

	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/sys/envfile"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings that only status gives.
const (
	NoEffect      tick.Reason = "no-effect"
	AlertStuck    tick.Reason = "alert-stuck"
	ReplyStuck    tick.Reason = "reply-stuck"
	WatchMissing  tick.Reason = "watch-missing"
	PromptProblem tick.Reason = "prompt-unreadable"
	LegacyText    tick.Reason = "legacy-encoding"
	NoPage        tick.Reason = "cannot-listen"
	MaySleep      tick.Reason = "may-sleep"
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
		warn(NoFolder, "the agent's folder %q is missing or out of reach; put it back, or run `heartbeat add %s --dir FOLDER`", a.Settings.Dir, a.Name)
	}
	checklist, err := a.CheckPrompt()
	if found = append(found, checklist...); errors.Is(err, textfile.ErrLegacy) {
		warn(LegacyText, "%s", fault.Sentence(err))
	} else if err != nil {
		warn(PromptProblem, "%s; the last saved prompt is in use", fault.Sentence(err))
	}
	if v.Err == nil && v.Judgement.Reason != tick.CannotWrite {
		if err := a.Writable(); err != nil {
			warn(tick.CannotWrite, "%s", fault.Sentence(err))
		}
	}
	if _, err := envfile.Read(a.Settings.EnvFile); err != nil && v.Reason != headless.BadEnv {
		warn(headless.BadEnv, "%s", fault.Sentence(err))
	}
	if remark, recent := v.State.RecentRemark(v.Now.Instant); recent && remark.Reason != v.Judgement.Reason {
		warn(remark.Reason, "%s ago, %s", tick.Span(v.Now.Age(remark.At)), remark.Detail)
	}
	if wirer, ok := a.Harness.(harness.Wirer); ok && !has(found, NoFolder) { // its hooks have gone with it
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
	found = append(found, v.State.TurnWarnings()...)
	for _, detail := range idleSettings(a) {
		warn(NoEffect, "%s", detail)
	}
	found = append(found, v.State.CopyWarnings(a.Settings.OnFork == config.Stay, a.Ended)...)
	if problem, ok := notify.For(a, c.machine, c.desktop).Warning(); ok {
		found = append(found, problem)
	}
	return found
}

// idleSettings describes each of the user's settings that can do nothing for this agent.
func idleSettings(a *agent.Agent) (found []string) {
	s := a.Settings
	metered := a.Metered()
	_, readsTurns := a.Harness.(harness.TurnReader)
	harnessLacks := func(lacks bool, what string) {
		if lacks {
			found = append(found, "the "+s.Harness+" harness "+what)
		}
	}
	if a.OwnTimer() && (s.Gate != nil || s.DailyTokens > 0) {
		found = append(found, `gate and daily_tokens cannot hold back the agent's own timer; remove them, or set timer = "scheduler"`)
	} else {
		harnessLacks(s.DailyTokens > 0 && !metered, "reports no tokens, so daily_tokens is never reached; remove it")
	}
	if s.EnvFile != "" && !s.Headless && !s.Revive.On {
		found = append(found, "env_file is only for headless turns and revives; remove it, or set revive")
	}
	for _, j := range s.Jobs() {
		harnessLacks(j.DailyTokens > 0 && !metered, "reports no tokens, so daily_tokens of the job "+j.Name+" is never reached; remove it")
	}
	harnessLacks(s.Revive.On && !a.Revives() && !s.Headless, "has no way of its own to revive an agent; set revive to a command")
	harnessLacks(s.LoopLimit != nil && *s.LoopLimit > 0 && !readsTurns, "shows no tool calls, so loop_limit is never reached; remove it")
	harnessLacks(s.TurnLimit > 0 && !readsTurns && s.Deliver == nil, "does not show how long a turn lasts, so turn_limit is never reached; remove it")
	harnessLacks(s.Stall > 0 && !readsTurns, "shows no open turn, so stall is never reached; remove it, or set turn_limit")
	return found
}
