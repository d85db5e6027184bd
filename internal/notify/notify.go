// Package notify decides where an agent's alerts go, and whether they can reach
// anyone. The packages below it do the sending, and only the watchdog links those
// that need the network.
package notify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/notify/scheme"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// NoChannel warns that an alert would reach nobody.
const NoChannel tick.Reason = "no-alert-channel"

// Destinations are the ways to one agent's human.
type Destinations struct {
	// Notify is the agent's own list, else the machine's, else the desktop.
	Notify []string
	// Default is set if nobody chose that list.
	Default bool

	settings config.Agent
	file     string // in which a notify list counts for the agent
	desktop  func() error
}

// For returns an agent's destinations. Desktop says why a desktop notification
// cannot be shown.
func For(a *agent.Agent, machine config.Machine, desktop func() error) Destinations {
	d := Destinations{Notify: a.Settings.Notify, settings: a.Settings, file: a.Home.AgentFile(a.Name), desktop: desktop}
	if d.Notify == nil {
		d.Notify, d.Default, d.file = machine.Channels(), machine.Notify == nil, a.Home.ConfigFile()
	}
	// A command that went with the agent's folder must not take the alerts along.
	if len(d.Notify) == 0 && machine.Notify != nil && lost(d.onAlert()) {
		d.Notify = machine.Notify
	}
	// On a server with a way of its own, the desktop is not missed.
	if d.Default && d.settings.OnAlert != nil && desktop() != nil {
		d.Notify = nil
	}
	return d
}

func (d Destinations) onAlert() command.Command {
	return Relocate(command.Command{Argv: d.settings.OnAlert, Dir: d.settings.Dir})
}

// Relocate returns an on_alert command that runs in the user's home if its own folder
// has gone, which may be the very thing to report. A program inside that folder stays lost.
func Relocate(c command.Command) command.Command {
	if lost(c) && (filepath.IsAbs(c.Argv[0]) || !strings.Contains(c.Argv[0], "/")) {
		c.Dir, _ = os.UserHomeDir() // failing that, it runs where we do
	}
	return c
}

func lost(c command.Command) bool {
	if len(c.Argv) == 0 || c.Dir == "" {
		return false
	}
	info, err := os.Stat(c.Dir)
	return err != nil || !info.IsDir()
}

// Warning says so if an alert would reach nobody, or a reply that the settings ask for.
func (d Destinations) Warning() (tick.Problem, bool) {
	if problem, unreachable := d.Unreachable(); unreachable || !d.settings.Speaks() {
		return problem, unreachable
	}
	return d.Unheard()
}

// Unreachable returns a warning if an alert would reach nobody.
func (d Destinations) Unreachable() (tick.Problem, bool) {
	if d.settings.Ping != "" {
		return tick.Problem{}, false
	}
	return d.unreachable("an alert")
}

// Unheard is [Destinations.Unreachable] for a reply, which no ping or pager takes.
func (d Destinations) Unheard() (tick.Problem, bool) {
	d.Notify = slices.DeleteFunc(slices.Clone(d.Notify), scheme.Pages)
	return d.unreachable("a reply")
}

func (d Destinations) unreachable(what string) (tick.Problem, bool) {
	works := func(channel string) bool {
		_, known := scheme.Of(channel)
		return known || channel == config.Desktop && d.desktop() == nil
	}
	if slices.ContainsFunc(d.Notify, works) {
		return tick.Problem{}, false
	}
	fix := "set notify in " + d.file
	if slices.ContainsFunc(d.Notify, func(channel string) bool { return channel != config.Desktop }) {
		fix = "notify in " + d.file + " names no known service"
	}
	if argv := d.settings.OnAlert; argv != nil {
		err := d.onAlert().Find()
		// A bare name is found on the watchdog's PATH, which need not be ours.
		if err == nil || !strings.Contains(argv[0], "/") {
			return tick.Problem{}, false
		}
		fix = "on_alert: " + fault.Sentence(err)
	}
	return tick.Problem{Reason: NoChannel, Detail: what + " would reach nobody; " + fix}, true
}
