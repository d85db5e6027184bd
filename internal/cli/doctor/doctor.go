// Package doctor checks each link between the scheduler and the human. It uses
// the logic that the daemons use, and only [Live] sends or changes anything.
package doctor

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// A checker writes findings as they are made.
type checker struct {
	out      io.Writer
	registry *agent.Registry
	system   string // as in runtime.GOOS
	machine  config.Machine
	units    []unit.File // installed for this home folder
	broken   int
	unheard  bool // alerts have nowhere to go, or are held up
}

// Check checks the machine and the named agent, or every agent if name is "".
// It reports whether every link holds.
func Check(ctx context.Context, registry *agent.Registry, name string, out io.Writer) (sound bool, err error) {
	report, err := status.Collect(ctx, registry, name)
	if err != nil {
		return false, err
	}
	c := newChecker(registry, out)
	c.all(ctx, report)
	return c.conclude("`watchdog test-wake NAME --alert` tries them for real."), nil
}

func newChecker(registry *agent.Registry, out io.Writer) *checker {
	return &checker{out: out, registry: registry, system: runtime.GOOS}
}

func (c *checker) all(ctx context.Context, report status.Report) {
	c.heading(string(c.registry.Home))
	c.settings(report)
	c.modes()
	c.daemon(unit.Heartbeat, report.Daemons.Heartbeat)
	c.daemon(unit.Watchdog, report.Daemons.Watchdog)
	c.services(ctx)
	c.sleep(ctx, report)
	c.cluster(ctx, report)
	c.warnings(report.Warnings, cluster.Unreachable, cluster.NameTaken, cluster.NotShared, tick.BadSettings, tick.CannotRead, tick.NoProgram, status.MaySleep)
	for _, a := range report.Agents {
		c.agent(ctx, a)
	}
}

// conclude reports whether every link holds, and then names the user's next step.
func (c *checker) conclude(next string) (sound bool) {
	switch {
	case c.broken > 0:
		fmt.Fprintf(c.out, "\nBroken links: %d.\n", c.broken)
	case c.unheard:
		fmt.Fprintln(c.out, "\nEvery link holds but the last: alerts may not reach you.", installed.Spell(next))
	default:
		fmt.Fprintln(c.out, "\nEvery link holds.", installed.Spell(next))
	}
	return c.broken == 0
}

func (c *checker) heading(text string) { fmt.Fprintln(c.out, plain.Line(text)) }

func (c *checker) write(mark, link, format string, args ...any) {
	fmt.Fprintf(c.out, "  %-4s  %-9s  %s\n", mark, link, plain.Line(installed.Spell(fmt.Sprintf(format, args...))))
}

func (c *checker) ok(link, format string, args ...any)   { c.write("ok", link, format, args...) }
func (c *checker) warn(link, format string, args ...any) { c.write("warn", link, format, args...) }

func (c *checker) fail(link, format string, args ...any) {
	c.broken++
	c.write("FAIL", link, format, args...)
}

// check fails on an error, and otherwise says that the link is as described.
func (c *checker) check(link string, err error, format string, args ...any) {
	if err != nil {
		c.fail(link, "%s", fault.Sentence(err))
	} else {
		c.ok(link, format, args...)
	}
}

// failOn fails a link for each warning with this reason, and reports whether there was one.
func (c *checker) failOn(link string, warnings []tick.Problem, reason tick.Reason) (failed bool) {
	for _, w := range warnings {
		if w.Reason == reason {
			c.fail(link, "%s", w.Detail)
			failed = true
		}
	}
	return failed
}

// warnings passes on those of status, but for the reasons that a link has named.
func (c *checker) warnings(all []tick.Problem, said ...tick.Reason) {
	for _, w := range all {
		if !slices.Contains(said, w.Reason) {
			c.warn("warning", "%s", w.Detail)
			c.unheard = c.unheard || w.Reason == status.AlertStuck
		}
	}
}

func (c *checker) settings(report status.Report) {
	var err error
	c.machine, err = notify.Machine(c.registry.Home)
	c.check("settings", err, "config.toml is good, or absent")
	if c.machine.Ping != "" {
		c.ok("ping", "the machine has a dead-man's switch")
	}
	if !c.failOn("agents", report.Warnings, tick.CannotRead) && len(report.Agents) == 0 {
		c.warn("agents", "there are none; add one with `heartbeat add NAME`")
	}
}

// modes finds what other users can get at: settings hold notification secrets
// and commands to run, and the state holds the key.
func (c *checker) modes() {
	var open []string
	_ = filepath.WalkDir(string(c.registry.Home)+"/", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil // not there yet, or gone since it was listed
		}
		if info, err := d.Info(); err == nil && d.Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			open = append(open, path)
		}
		return nil
	})
	fix := "run `chmod -R go= " + plain.Shell(string(c.registry.Home)) + "`"
	switch {
	case len(open) == 0:
		c.ok("modes", "only you can read the home folder")
	case filepath.Clean(open[0]) == string(c.registry.Home):
		c.fail("modes", "other users can get into %s; %s", c.registry.Home, fix)
	default:
		c.warn("modes", "%s is not private (%d such in all); %s", open[0], len(open), fix)
	}
}

func (c *checker) daemon(role unit.Daemon, d status.Daemon) {
	switch {
	case d.State == daemon.Running:
		c.ok(string(role), "running")
	case !d.Needed:
		c.ok(string(role), "%s, and no agent needs it", d.State)
	case d.State == daemon.Frozen:
		c.fail(string(role), "its process does not answer; run `watchdog restart`")
	default:
		c.fail(string(role), "down; run `watchdog install`, or `%s run` in the foreground", role)
	}
}

func (c *checker) services(ctx context.Context) {
	files, err := unit.Installed()
	if err != nil {
		c.fail("services", "%s", fault.Sentence(err))
	}
	c.units = slices.DeleteFunc(files, func(f unit.File) bool { return f.Home != string(c.registry.Home) })
	for _, f := range c.units {
		c.check("services", checkService(ctx, f), "%s is running", f.Daemon.Service())
	}
	if len(c.units) > 0 {
		return
	}
	if _, err := service.Detect(); err != nil {
		c.warn("services", "%s", fault.Sentence(err))
	} else {
		c.warn("services", "none is installed for this home folder, so a reboot ends the daemons; run `watchdog install`")
	}
}

func checkService(ctx context.Context, f unit.File) error {
	if err := f.Check(); err != nil {
		return err
	}
	state, err := service.At(f.Place, nil).Status(ctx, f.Daemon)
	if err == nil && state.State != service.Running {
		return fault.New("%s is %s (%s)", f.Daemon.Service(), state.State, state.Detail).Try("run `watchdog start`")
	}
	return err
}
