// Package doctor checks each link between the scheduler and the human. It uses
// the logic that the daemons use, and sends and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// An exam writes findings as they are made.
type exam struct {
	out      io.Writer
	registry *agent.Registry
	machine  config.Machine
	broken   int
}

// Examine checks the machine and the named agent, or every agent if name is "".
// It reports whether every link holds.
func Examine(ctx context.Context, registry *agent.Registry, name string, out io.Writer) (sound bool, err error) {
	report, err := status.Collect(ctx, registry, name)
	if err != nil {
		return false, err
	}
	e := &exam{out: out, registry: registry}
	e.heading(string(registry.Home))
	e.settings(len(report.Agents))
	e.modes()
	e.daemon(unit.Heartbeat, report.Daemons.Heartbeat)
	e.daemon(unit.Watchdog, report.Daemons.Watchdog)
	e.services(ctx)
	e.warnings(report.Warnings, tick.BadSettings, tick.NoProgram)
	for _, a := range report.Agents {
		e.agent(ctx, a)
	}

	if e.broken == 0 {
		fmt.Fprintln(out, installed.Spell("\nEvery link holds. `watchdog test-wake NAME --alert` tries them for real."))
	} else {
		fmt.Fprintf(out, "\nBroken links: %d.\n", e.broken)
	}
	return e.broken == 0, nil
}

func (e *exam) heading(text string) { fmt.Fprintln(e.out, plain.Line(text)) }

func (e *exam) write(mark, link, format string, args ...any) {
	fmt.Fprintf(e.out, "  %-4s  %-9s  %s\n", mark, link, plain.Line(installed.Spell(fmt.Sprintf(format, args...))))
}

func (e *exam) ok(link, format string, args ...any)   { e.write("ok", link, format, args...) }
func (e *exam) warn(link, format string, args ...any) { e.write("warn", link, format, args...) }

func (e *exam) fail(link, format string, args ...any) {
	e.broken++
	e.write("FAIL", link, format, args...)
}

// check fails on an error, and otherwise says that the link is as described.
func (e *exam) check(link string, err error, format string, args ...any) {
	if err != nil {
		e.fail(link, "%s", fault.Sentence(err))
	} else {
		e.ok(link, format, args...)
	}
}

// warnings passes on those of status, but for the reasons that a link has named.
func (e *exam) warnings(all []tick.Problem, said ...tick.Reason) {
	for _, w := range all {
		if !slices.Contains(said, w.Reason) {
			e.warn("warning", "%s", w.Detail)
		}
	}
}

func (e *exam) settings(agents int) {
	var err error
	e.machine, err = e.registry.Home.Machine()
	e.check("settings", err, "config.toml is good, or absent")
	if e.machine.Ping != "" {
		e.ok("ping", "the machine has a dead-man's switch")
	}
	if agents == 0 {
		e.warn("agents", "there are none; add one with `heartbeat add NAME`")
	}
}

// modes finds what other users can get at: settings hold notification secrets
// and commands to run, and the state holds the key.
func (e *exam) modes() {
	var open []string
	_ = filepath.WalkDir(string(e.registry.Home)+"/", func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil // not there yet, or gone since it was listed
		}
		if info, err := d.Info(); err == nil && d.Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			open = append(open, path)
		}
		return nil
	})
	fix := "run `chmod -R go= " + plain.Shell(string(e.registry.Home)) + "`"
	switch {
	case len(open) == 0:
		e.ok("modes", "only you can read the home folder")
	case filepath.Clean(open[0]) == string(e.registry.Home):
		e.fail("modes", "other users can get into %s; %s", e.registry.Home, fix)
	default:
		e.warn("modes", "%s is not private (%d such in all); %s", open[0], len(open), fix)
	}
}

func (e *exam) daemon(role unit.Daemon, d status.Daemon) {
	switch {
	case d.State == daemon.Running:
		e.ok(string(role), "running")
	case !d.Needed:
		e.ok(string(role), "%s, and no agent needs it", d.State)
	case d.State == daemon.Frozen:
		e.fail(string(role), "its process does not answer; run `watchdog restart`")
	default:
		e.fail(string(role), "down; run `watchdog install`, or `%s run` in the foreground", role)
	}
}

func (e *exam) services(ctx context.Context) {
	files, err := unit.Installed()
	if err != nil {
		e.fail("services", "%s", fault.Sentence(err))
	}
	found := false
	for _, f := range files {
		if f.Home == string(e.registry.Home) {
			found = true
			e.service(ctx, f)
		}
	}
	if found {
		return
	}
	if _, err := service.Detect(); err != nil {
		e.warn("services", "%s", fault.Sentence(err))
	} else {
		e.warn("services", "none is installed for this home folder, so a reboot ends the daemons; run `watchdog install`")
	}
}

func (e *exam) service(ctx context.Context, f unit.File) {
	name := f.Daemon.Service()
	if err := f.Check(); err != nil {
		e.fail("services", "%s", fault.Sentence(err))
		return
	}
	state, err := service.At(f.Place, nil).Status(ctx, f.Daemon)
	if err == nil && state.State != service.Running {
		err = fault.New("%s is %s (%s)", name, state.State, state.Detail).Try("run `watchdog start`")
	}
	e.check("services", err, "%s is running", name)
}
