package daemon

import (
	"context"
	"os"
	"time"
)

const (
	// PeerGrace is how long the other daemon may be away before it is missed. A
	// service manager restarts it, or stops us too, well within that.
	PeerGrace = 10 * time.Second
	// StartGrace takes its place for a daemon that has not run yet, which someone
	// may be starting by hand.
	StartGrace = 30 * time.Second
)

// NotStarted is the state of a peer that is down, and has neither been seen to run
// nor left the socket of a crash. Only a [PeerWatch] tells it from [Down].
const NotStarted State = "not-started"

// A PeerWatch decides when the other daemon is missed. It does no I/O, and lives
// as long as the daemon that watches. The zero value is ready for use.
type PeerWatch struct {
	hasRun bool
	away   bool
	since  time.Duration
}

// Observe takes what a look found, and whether the peer's socket exists, at a time
// on a clock that stands still in sleep. It returns the state to report. While it
// is too early to say, that is "", and wait is the time until the next look.
func (w *PeerWatch) Observe(found State, socket bool, now time.Duration) (state State, wait time.Duration) {
	if !w.hasRun && (socket || found != Down) {
		w.hasRun, w.away = true, false // it may only now be starting, so its grace starts too
	}
	if found == Running {
		w.away = false
		return Running, 0
	}
	if !w.away {
		w.away, w.since = true, now
	}
	grace := PeerGrace
	if !w.hasRun {
		found, grace = NotStarted, StartGrace
	}
	if wait = w.since + grace - now; wait > 0 {
		return "", wait
	}
	return found, 0
}

// watchPeer reports the state of the other daemon. It learns of a death from a
// connection that it holds open. It asks whether the peer is frozen only when told
// to check, so that two idle daemons do not wake each other.
func (c Config) watchPeer(ctx context.Context, peerChecks <-chan struct{}) {
	var watch PeerWatch
	peer, start := peerOf(c.Role), time.Now()
	for ctx.Err() == nil {
		conn, found := Dial(ctx, c.Registry.Home, peer)
		_, missing := os.Stat(socketPath(c.Registry.Home, peer))
		state, wait := watch.Observe(found, missing == nil, time.Since(start))
		if state != "" && ctx.Err() == nil {
			wait = c.Peer(ctx, state)
		}
		if found == Frozen && (wait == 0 || wait > PeerGrace) {
			wait = PeerGrace // no event says that it has gone on
		}

		var again <-chan time.Time
		if wait > 0 {
			again = time.After(wait)
		}
		var ended chan struct{}
		if conn != nil {
			ended = make(chan struct{})
			go func() {
				defer close(ended)
				_ = conn.receive(ctx, new(any)) // nothing comes but the end
			}()
		}
		select {
		case <-again:
		case <-ended:
		case <-peerChecks:
		case <-ctx.Done():
		}
		if conn != nil {
			conn.Close()
		}
	}
}
