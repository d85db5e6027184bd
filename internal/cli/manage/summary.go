package manage

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/envfile"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

func summary(a *agent.Agent, isNew bool, notes []string) []string {
	verb := "Updated"
	if isNew {
		verb = "Added"
	}
	return append([]string{
		fmt.Sprintf("%s %s: %s in %s, %s.", verb, a.Name, a.Settings.Kind(), a.Settings.Dir, a.Settings.Schedule),
		fmt.Sprintf("Its settings are in %s.", a.Home.AgentFile(a.Name)),
	}, notes...)
}

func nextSteps(ctx context.Context, a *agent.Agent, lease tick.Lease) []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	hosted := a.Hosted()
	v := a.Observe(ctx)
	switch {
	case lease.Quit, hosted && v.Activity == tick.Absent:
		say("Its conversation, session %s, has ended. Resume it, or open another there and run this again.", lease.Owner.ID)
	case lease.Owned():
		say("Session %s has the heartbeat.", lease.Owner.Session)
	case a.Headless():
		say("The first beat starts its conversation, and `heartbeat attach %s` opens it.", a.Name)
	case hosted:
		say("No conversation is open there. The next one to start gets the heartbeat.")
	}
	if a.Headless() {
		say("Nobody is there to approve anything, so it can do only what its program's settings, or --args, allow without asking.")
		if a.Settings.EnvFile == "" {
			say("A service has none of this shell's variables. If the program needs an API key, name a file of them with --env-file.")
		}
	} else if !hosted && a.Settings.Deliver == nil {
		say("Its program takes messages with the Go package tick/client.")
	} else if !hosted {
		var flags []string
		if id := lease.Owner.ID; id != "" {
			flags = []string{"--session", id}
		}
		say("Once its model has answered a message, the program must pipe it to: %s", a.Writer().Command("tick", flags...))
	} else if _, err := exec.LookPath(a.Harness.Traits().Program); err != nil && !lease.Owned() {
		say("Warning: %s is not on the PATH. For another program, add the agent again with --harness, or with `-- COMMAND`.", a.Harness.Traits().Program)
	}
	if _, asks := a.Harness.(harness.TimerHost); a.OwnTimer() && !asks {
		say("For the text of its timer, run: %s", a.Writer().Command("arm"))
	}

	if v.Reason == tick.NoProgram || a.Headless() && v.Reason != "" {
		say("Warning: %s.", v.Detail)
	} else if _, err := envfile.Read(a.Settings.EnvFile); err != nil {
		say("Warning: %s.", fault.Sentence(err))
	}
	if h, ok := a.Harness.(harness.IdleLimiter); ok {
		if limit, by := h.IdleLimit(lease.Owner); limit > 0 && a.Settings.Schedule.Cadence() >= limit {
			say("Warning: %s ends a conversation that is idle for %.0f minutes, so beats must come sooner; run `heartbeat add %s --every %.0fm`.",
				by, limit.Minutes(), a.Name, limit.Minutes()*2/3)
		}
	}
	lines = append(lines, consentWarnings(a)...)
	checklist, err := a.CheckPrompt()
	for _, warning := range checklist {
		say("Warning: %s.", warning.Detail)
	}
	if errors.Is(err, textfile.ErrLegacy) {
		say("Warning: %s.", fault.Sentence(err))
	} else if err != nil {
		say("Warning: %s; beats carry the prompt %s until that is fixed.", fault.Sentence(err), lease.Prompt)
	}
	machine, _ := notify.Machine(a.Home) // status reports a bad file
	for _, warning := range []error{a.Warning, machine.Warning} {
		if warning != nil {
			say("Warning: %s.", fault.Sentence(warning))
		}
	}
	if a.Settings.Shared && !machine.Cluster.IsSet() {
		say("Warning: it is shared, and gets nothing until %s sets cluster.", a.Home.ConfigFile())
	} else if a.Settings.Shared {
		say("It is shared, so it runs here only while no other machine has it. `watchdog status --all` shows which does.")
	}
	destinations := notify.For(a, machine, desktop.Available)
	if warning, ok := destinations.Warning(); ok {
		say("Warning: %s.", warning.Detail)
	} else if err := destinations.Unproven(runtime.GOOS); err != nil {
		say("Warning: %s.", fault.Sentence(err))
	}
	var missing []string
	for _, role := range unit.Daemons() {
		if daemon.Serves(role, a, lease) && daemon.Ask(ctx, a.Home, role) != daemon.Running {
			missing = append(missing, fmt.Sprintf("`%s run`", role))
		}
	}
	if len(missing) > 0 {
		say("Next: `watchdog install`, or %s in the foreground. Then `watchdog test-wake %s`.", strings.Join(missing, " and "), a.Name)
	} else {
		say("Next: `watchdog test-wake %s` proves the route.", a.Name)
	}
	return lines
}
