// Package daemon is the loop that the scheduler and the watchdog share. It
// follows the home folder, calls its step for each agent when a deadline or an
// event asks for one, and otherwise sleeps.
package daemon

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/fsnotify/fsnotify"
	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/latch"
	"github.com/heartbeat/heartbeat/internal/sys/platform"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A Config is one daemon's part.
type Config struct {
	Role     unit.Daemon
	Registry *agent.Registry
	Log      zerolog.Logger

	// Step does what is due for an agent. Steps for one agent never overlap, and
	// none waits for a route or a command: it returns that work as a task.
	Step func(context.Context, *agent.Agent, agent.View) (Outcome, error)
	// Peer is told the other daemon's state at each look, once a [PeerWatch] is sure
	// of it. It returns how soon it needs the next look, or 0.
	Peer func(context.Context, State) time.Duration

	// The rest is optional.

	// Start runs once this is known to be the only daemon of its role.
	Start func(context.Context)
	// Reload runs at the start, and whenever config.toml may have changed.
	Reload func()
	// Lost is told of an agent that cannot be opened; see [agent.ErrNoAgent].
	Lost func(name string, err error)
	// Listed is told the outcome of each listing of the agents: nil, or why they
	// cannot be listed, with the fix. A failure is told again every few seconds
	// while it lasts, and nil follows when it is over. It must not wait.
	//
	// Meanwhile the agents are stepped on their last good settings, and their
	// Fault is this error, which matches [home.ErrUnlisted]. Any that have no
	// such settings within reach go to Lost with it.
	Listed func(err error)
	// Unhurried has the changes of an agent's state that follow each other closely, as
	// those of one beat do, share a step. Deadlines and Pokes are served at once all the same.
	Unhurried bool
	// Pokes names agents to step at once.
	Pokes <-chan string
	// Serve answers [Conn.Call].
	Serve func(context.Context, json.RawMessage) any
}

// settleTime lets an editor finish saving a file, and rm finish with a folder.
const settleTime = 200 * time.Millisecond

type loop struct {
	Config
	instanceLock *instanceLock
	files        *fileWatcher
	opener       *opener
	queue        *queue
	zones        zoneTracker
	scan         scan
	peerChecks   latch.Latch
	layoutChecks latch.Latch

	unsettled map[string]bool
	settled   <-chan time.Time

	tasks tasks

	mu      sync.Mutex
	logged  map[string]string // by agent: the trouble last logged
	checked time.Time
}

// Run runs a daemon until ctx ends.
func Run(ctx context.Context, c Config) (err error) {
	l := &loop{Config: c, peerChecks: latch.New(), unsettled: map[string]bool{}, logged: map[string]string{}}
	l.layoutChecks, l.opener = latch.New(), newOpener(openAndClose)
	l.zones.home, c.Registry.Zone = c.Registry.Home, l.zones.zone
	l.tasks.ended = map[string][]func(context.Context) error{}
	if l.instanceLock, err = acquireLock(ctx, c.Registry.Home, c.Role); err != nil {
		return err
	}
	defer l.instanceLock.release()
	if l.files, err = watchFiles(c.Registry.Home); err != nil {
		return err
	}
	defer l.files.Close()

	ctx, stop := context.WithCancel(ctx)
	l.queue = newQueue(ctx, l.step)
	defer l.tasks.drain(ctx)
	defer l.queue.wait()
	defer stop()

	c.Registry.Now() // the clock must have been read before a sleep to notice it
	if err := l.rescan(ctx); err != nil {
		return err
	}
	if c.Start != nil {
		c.Start(ctx)
	}
	go c.watchPeer(ctx, l.peerChecks)
	c.Log.Info().Str("home", string(c.Registry.Home)).Msgf("%s is running", c.Role)
	defer func() { c.Log.Info().Msgf("%s is stopping", c.Role) }()
	return l.run(ctx)
}

// run never waits on an agent, so that it can vouch for the daemon.
func (l *loop) run(ctx context.Context) error {
	jumps := clock.Jumps(ctx)

	var feed <-chan time.Time
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		feed = time.Tick(limit / 3)
	}
	var poll <-chan time.Time
	if platform.Mac { // kqueue misses some changes of the layout
		poll = time.Tick(searchTime)
	}
	notify(systemd.SdNotifyReady)

	for {
		select {
		case <-ctx.Done():
			return nil
		case <-feed:
			notify(systemd.SdNotifyWatchdog)
		case conn := <-l.instanceLock.callers:
			go greet(ctx, conn, l.Serve)
		case name := <-l.Pokes:
			l.queue.poke(name)
		case <-jumps:
			l.Registry.Now()
			l.debounce(everyone)
		case err := <-l.files.Errors:
			l.Log.Warn().Err(err).Msg("file events were lost; looking at every agent")
			l.debounce(everyone)
		case e := <-l.files.Events:
			l.hint(e)
		case <-l.layoutChecks:
			l.checkLayout()
		case <-poll:
			l.checkLayout()
		case <-l.scan.again:
			if !l.checkLayout() {
				l.reportScan()
			}
		case <-l.settled:
			if err := l.catchUp(ctx); err != nil {
				return err
			}
		}
	}
}

func (l *loop) hint(e fsnotify.Event) {
	switch h, path := l.Registry.Home, l.files.inHome(e.Name); {
	case path == lockPath(h, peerOf(l.Role)), path == socketPath(h, peerOf(l.Role)): // it may have begun to listen
		l.checkPeer()
	case path == lockPath(h, l.Role), path == socketPath(h, l.Role), path == h.ConfigFile(), slices.Contains(homeFolders(h), path):
		l.debounce(everyone)
	}
	names, settled := l.files.concerns(e)
	for _, name := range names {
		if settled && !l.Unhurried {
			l.queue.poke(name)
		} else {
			l.debounce(name)
		}
	}
}

// everyone stands for all agents. It is no agent's name.
const everyone = ""

// debounce has an agent looked at once its files have had time to settle.
func (l *loop) debounce(name string) {
	if len(l.unsettled) == 0 {
		l.settled = time.After(settleTime)
	}
	l.unsettled[name] = true
}

func (l *loop) catchUp(ctx context.Context) error {
	defer clear(l.unsettled)
	for name := range l.unsettled {
		if name != everyone {
			l.queue.poke(name)
		}
	}
	if l.unsettled[everyone] {
		return l.rescan(ctx)
	}
	return nil
}

func notify(state string) {
	_, _ = systemd.SdNotify(false, state) // systemd restarts a daemon that it does not hear from
}
