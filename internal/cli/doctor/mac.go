package doctor

import (
	"context"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/power"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// sleep checks that the machine stays awake. Sleep raises no alert, so this is
// the only word of a Mac that will spend the night that way.
func (c *checker) sleep(ctx context.Context, report status.Report) {
	if c.failOn("sleep", report.Warnings, status.MaySleep) {
		return
	}
	var heldBy string
	if report.Daemons.Watchdog.State == daemon.Running {
		heldBy = c.registry.Home.Awake().HeldBy
	}
	var mac power.Settings
	var err error
	if c.system == "darwin" {
		mac, err = power.ReadSettings(ctx)
	}

	switch {
	case heldBy != "" && mac.OnBattery && mac.IdleSleep > 0:
		c.warn("sleep", "keep_awake holds only on mains power, and on its battery this Mac sleeps after %s idle; plug it in", tick.Span(mac.IdleSleep))
	case heldBy != "":
		c.ok("sleep", "%s keeps the machine awake", heldBy)
	case c.machine.KeepAwake:
		c.warn("sleep", "keep_awake is set, and no watchdog holds the machine awake yet")
	case err != nil:
		c.warn("sleep", "cannot tell whether this Mac sleeps: %s", fault.Sentence(err))
	case mac.IdleSleep > 0:
		c.warn("sleep", "this Mac sleeps after %s idle, and then sends no beat and no alert; set keep_awake = true in %s",
			tick.Span(mac.IdleSleep), c.registry.Home.ConfigFile())
	case c.system == "darwin":
		c.ok("sleep", "this Mac does not sleep when idle")
	}
}

// keychain warns of a program that a system service would start with no login.
func (c *checker) keychain(a *agent.Agent) {
	locked := slices.ContainsFunc(c.units, func(f unit.File) bool { return f.Place.Manager == unit.Launchd && f.Place.System })
	s, traits := a.Settings, a.Harness.Traits()
	if locked && traits.Keychain != "" && (s.Headless || s.Revive.On) && s.EnvFile == "" {
		c.warn("login", "a system service cannot open your Keychain, so the %s that it starts is logged out; put %s, in a file that env_file names",
			traits.Program, traits.Keychain)
	}
}
