package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/notify/scheme"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// Warnings that only status gives.
const (
	NoChannel     tick.Reason = "no-alert-channel"
	AlertStuck    tick.Reason = "alert-stuck"
	PromptProblem tick.Reason = "prompt-unreadable"
	LegacyText    tick.Reason = "legacy-encoding"
	NoPage        tick.Reason = "cannot-listen"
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
	if host, ok := a.Host(); ok {
		found = append(found, host.Check(a.Site())...)
	}
	if a.OwnTimer() {
		found = append(found, v.State.Ledger.Timer.Warnings(a.Policy(), v.Now.Instant)...)
	}
	found = append(found, a.CostWarnings(v)...)
	if a.Settings.Revive.On && !a.Revives() {
		warn(agent.NoEffect, "the %s harness has no way of its own to revive an agent; set revive to a command", a.Settings.Harness)
	}
	for _, copied := range v.State.Ledger.Copies {
		if !a.Ended(copied) {
			warn(tick.Copied, "session %s is a copy of the conversation, and gets no beats", copied)
		}
	}
	if err := spool.Stuck(a.Home.Alerts(), a.Name, v.Now.Wall); err != nil {
		warn(AlertStuck, "%s", fault.Sentence(err))
	}
	if problem, ok := Unreachable(a, c.machine, c.desktop); ok {
		found = append(found, problem)
	}
	return found
}

// Unreachable returns a warning if an alert about the agent would reach nobody.
// Desktop says why a desktop notification cannot be shown.
func Unreachable(a *agent.Agent, machine config.Machine, desktop func() error) (tick.Problem, bool) {
	works := func(channel string) bool {
		_, known := scheme.Of(channel)
		return known || channel == config.Desktop && desktop() == nil
	}
	s, notify := a.Settings, a.Notify(machine)
	if s.Ping != "" || slices.ContainsFunc(notify, works) {
		return tick.Problem{}, false
	}
	fix := "set notify in " + a.NotifyFile()
	if slices.ContainsFunc(notify, func(channel string) bool { return channel != config.Desktop }) {
		fix = "notify in " + a.NotifyFile() + " names no known service"
	}
	if s.OnAlert != nil {
		err := command.Command{Argv: s.OnAlert, Dir: s.Dir}.Find()
		// A bare name is found on the watchdog's PATH, which need not be ours.
		if err == nil || !strings.Contains(s.OnAlert[0], "/") {
			return tick.Problem{}, false
		}
		fix = "on_alert: " + fault.Sentence(err)
	}
	return tick.Problem{Reason: NoChannel, Detail: "an alert would reach nobody; " + fix}, true
}
