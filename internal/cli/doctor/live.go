package doctor

import (
	"context"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

const livePlan = `After the usual checks, this goes through the installed services. It will:
  1. kill each daemon in turn, once no message is being delivered, and wait for it to come back
  2. have both daemons read each agent's folder
  3. send each agent a test wake, which costs a turn of its model
  4. send a test alert on each of the agent's channels`

// livePace is how often a wait looks again.
const livePace = 200 * time.Millisecond

// Live is [Check], and then tries the installed services for real. It says what it
// will do first. Timeout is the limit on each wait.
func Live(ctx context.Context, registry *agent.Registry, name string, timeout time.Duration, out io.Writer) (sound bool, err error) {
	report, err := status.Collect(ctx, registry, name)
	if err != nil {
		return false, err
	}
	fmt.Fprintf(out, "%s\n\n", livePlan)
	c := newChecker(registry, out)
	c.all(ctx, report)

	fmt.Fprintln(out)
	c.heading("Live: the services")
	if t := (trial{c, timeout}); t.daemons(ctx) {
		t.agents(ctx, report.Agents)
	}
	return c.conclude("All were tried for real; check that you got the test alert."), nil
}

// A trial is the part of the checks that acts.
type trial struct {
	*checker
	timeout time.Duration
}

// daemons reports whether both services came back. It spares the second daemon if
// the first did not, since that one is left to tell the human.
func (t trial) daemons(ctx context.Context) bool {
	if len(t.units) < len(unit.Daemons()) {
		t.fail("services", "they are not installed for this home folder, so nothing was tried; run `watchdog install`")
		return false
	}
	for _, f := range t.units[:len(unit.Daemons())] { // the user's, if the machine has a pair too
		took, err := t.restart(ctx, f)
		if t.check(string(f.Daemon), err, "was killed, and %s had it back in %s", f.Place.Manager, took.Round(100*time.Millisecond)); err != nil {
			return false
		}
	}
	return true
}

// restart kills a daemon, and returns how long its manager took to replace it.
func (t trial) restart(ctx context.Context, f unit.File) (time.Duration, error) {
	var (
		old  int
		busy string // a delivery dies with its sender, and may be the agent's whole turn
		err  error
	)
	t.await(ctx, func() bool {
		old, err = t.servicePID(ctx, f)
		busy = t.delivering()
		return err != nil || busy == ""
	})
	switch {
	case err != nil:
		return 0, fault.New("was not killed, because %w", err).Try("end any `%s run` of your own, and run `watchdog restart`", f.Daemon)
	case busy != "":
		return 0, fault.New("was not killed, because a message to %s is still being delivered", busy).Try("try again later, or raise --timeout")
	}
	killed := time.Now()
	if err := syscall.Kill(old, syscall.SIGKILL); err != nil {
		return 0, fault.New("cannot be killed: %w", err).Try("run this as the service's user")
	}
	if !t.await(ctx, func() bool { pid, err := t.servicePID(ctx, f); return err == nil && pid != old }) {
		return 0, fault.New("was killed, and is not back after %s", tick.Span(time.Since(killed))).Try("run `watchdog start` now")
	}
	return time.Since(killed), nil
}

// servicePID returns the process of a daemon that answers, and that its manager runs.
// Nothing would bring back one that was started by hand.
func (t trial) servicePID(ctx context.Context, f unit.File) (int, error) {
	conn, state := daemon.Dial(ctx, t.registry.Home, f.Daemon)
	if conn == nil {
		return 0, fmt.Errorf("it is %s", state)
	}
	conn.Close()
	managed, err := service.At(f.Place, nil).Status(ctx, f.Daemon)
	if err == nil && (managed.PID == 0 || managed.PID != conn.PID) {
		err = fmt.Errorf("process %d is not the one that %s runs", conn.PID, f.Place.Manager)
	}
	return conn.PID, err
}

// delivering names an agent with a delivery under way, or returns "".
func (t trial) delivering() string {
	names, _ := t.registry.Home.Names() // the checks have named what cannot be read
	for _, name := range names {
		if a, err := t.registry.Open(name); err == nil {
			state, _ := a.Store.Load()
			if _, underWay := state.Delivering(a.Now().Instant); underWay {
				return name
			}
		}
	}
	return ""
}

func (t trial) await(ctx context.Context, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	return clock.Poll(ctx, livePace, done)
}

func (t trial) agents(ctx context.Context, reports []status.Agent) {
	if len(reports) == 0 {
		t.fail("agents", "there are none, so no folder, wake or alert was tried; add one with `heartbeat add NAME`")
	}
	for _, report := range reports {
		a, err := t.registry.Open(report.Name)
		if err != nil { // the checks have named it
			continue
		}
		fmt.Fprintln(t.out)
		t.heading("Live: " + a.Name)
		for _, role := range unit.Daemons() {
			t.check("folder", t.readFolder(ctx, role, a.Name), "`%s run` has read %s", role, a.Settings.Dir)
		}
		t.wakeAndAlert(ctx, a)
	}
}

func (t trial) readFolder(ctx context.Context, role unit.Daemon, name string) error {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	return daemon.ReadFolder(ctx, t.registry.Home, role, name)
}

func (t trial) wakeAndAlert(ctx context.Context, a *agent.Agent) {
	tried := false
	result := watchdog.Test{Agent: a.Name, Alert: true, Timeout: t.timeout}.Try(ctx, a, io.Discard, func(channel, failure string) {
		switch tried = true; {
		case failure != "":
			t.fail("alert", "%s: %s", channel, failure)
		case channel == config.Desktop:
			t.ok("alert", "the desktop accepted it, which does not prove that it was shown")
		default:
			t.ok("alert", "%s accepted it", channel)
		}
	})
	if !tried {
		t.fail("alert", "none was sent; check that notify in %s names a channel", a.Home.ConfigFile())
	}
	t.check("wake", result, "the test was answered")
}
