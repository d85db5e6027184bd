package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// Serves reports whether an agent depends on the daemon now.
func Serves(r unit.Daemon, a *agent.Agent, lease tick.Lease) bool {
	_, paused := lease.Paused(a.Now().Wall)
	return !paused && (r == unit.Watchdog || !a.OwnTimer() || a.HasWork())
}

// Dependants returns the agents that the daemon serves now.
func Dependants(r unit.Daemon, registry *agent.Registry) []*agent.Agent {
	names, _ := registry.Home.Names() // the daemon's loop logs that
	var agents []*agent.Agent
	for _, name := range names {
		a, err := registry.Open(name)
		if err != nil {
			continue
		}
		if lease, _ := a.Store.Lease(); Serves(r, a, lease) {
			agents = append(agents, a)
		}
	}
	return agents
}

func peerOf(r unit.Daemon) unit.Daemon {
	if r == unit.Heartbeat {
		return unit.Watchdog
	}
	return unit.Heartbeat
}

func socketPath(h home.Dir, r unit.Daemon) string { return filepath.Join(h.Run(), string(r)+".sock") }
func lockPath(h home.Dir, r unit.Daemon) string   { return filepath.Join(h.Run(), string(r)+".lock") }

// A State says whether a daemon is at work.
type State string

// The states of a daemon.
const (
	Running State = "running"
	Down    State = "down"
	Frozen  State = "frozen" // it has a process, and its loop does not answer
)

// answerLimit is how long a loop has to answer. It never waits on an agent, so
// only a machine in trouble needs more than a millisecond.
const answerLimit = 2 * time.Second

// A greeting opens every connection. The loop itself orders it, so it proves
// more than that a process exists.
type greeting struct {
	PID int `json:"pid"`
	// Inbox is not set by the first release, which knows no jobs, messages or replies.
	Inbox bool `json:"inbox"`
}

// A Conn is a connection to a daemon that has answered.
type Conn struct {
	conn    net.Conn
	decoder *json.Decoder
	greeting
}

// Dial connects to a daemon. The connection is nil unless it is running.
func Dial(ctx context.Context, h home.Dir, r unit.Daemon) (*Conn, State) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	conn, state := connect(ctx, h, r)
	if conn == nil {
		return nil, state
	}

	c := &Conn{conn: conn, decoder: json.NewDecoder(conn)}
	if err := c.receive(ctx, &c.greeting); err != nil {
		c.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, Frozen
		}
		return nil, Down
	}
	return c, Running
}

// connect reaches a daemon's socket, or says why it cannot.
func connect(ctx context.Context, h home.Dir, r unit.Daemon) (net.Conn, State) {
	for {
		conn, err := atShortPath(socketPath(h, r), func(path string) (net.Conn, error) { return net.Dial("unix", path) })
		switch {
		case err == nil:
			return conn, Running
		case errors.Is(err, syscall.EAGAIN): // callers have queued up unanswered
			return nil, Frozen
		case !errors.Is(err, syscall.ECONNREFUSED) || !isLocked(h, r):
			return nil, Down
		}
		// macOS refuses a caller when the queue is full. So does any system while
		// a daemon starts or dies, but that passes.
		if !clock.Sleep(ctx, answerLimit/50) {
			return nil, Frozen
		}
	}
}

// Ask returns the state of a daemon.
func Ask(ctx context.Context, h home.Dir, r unit.Daemon) State {
	conn, state := Dial(ctx, h, r)
	if conn != nil {
		conn.Close()
	}
	return state
}

// Outdated is the state of a daemon that runs, and is too old to serve the inbox.
const Outdated State = "of an earlier release"

// AskInbox is [Ask] for work that the first release does not do.
func AskInbox(ctx context.Context, h home.Dir, r unit.Daemon) State {
	conn, state := Dial(ctx, h, r)
	if conn == nil {
		return state
	}
	if conn.Close(); !conn.Inbox {
		return Outdated
	}
	return state
}

// Call sends one request to the daemon's [Config.Serve], and reads its reply.
func (c *Conn) Call(ctx context.Context, request, reply any) error {
	if err := json.NewEncoder(c.conn).Encode(request); err != nil {
		return err
	}
	return c.receive(ctx, reply)
}

// Close ends the connection.
func (c *Conn) Close() { _ = c.conn.Close() }

func (c *Conn) receive(ctx context.Context, v any) error {
	defer context.AfterFunc(ctx, func() { _ = c.conn.SetReadDeadline(time.Now()) })()
	return c.decoder.Decode(v)
}
