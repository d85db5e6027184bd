package daemon

import (
	"context"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/clock"
)

// PeerGrace is how long the other daemon may be away before it is missed. A
// service manager restarts it, or stops us too, well within that.
const PeerGrace = 10 * time.Second

// watchPeer reports the other daemon's death, and its return. It learns of a
// death from a connection that it holds open. It asks whether the peer is
// frozen only when told to check, so that two idle daemons do not wake each other.
func (c Config) watchPeer(ctx context.Context, peerChecks <-chan struct{}) {
	peer := peerOf(c.Role)
	expected, reported := false, Running
	for ctx.Err() == nil {
		// One that has never run is not dead. One that crashed has left its socket.
		if _, err := os.Stat(socketPath(c.Registry.Home, peer)); err == nil {
			expected = true
		}
		conn, state := Dial(ctx, c.Registry.Home, peer)
		if conn == nil && expected && reported == Running {
			if !clock.Sleep(ctx, PeerGrace) {
				return
			}
			conn, state = Dial(ctx, c.Registry.Home, peer)
		}
		expected = expected || conn != nil
		if expected && ctx.Err() == nil && (state == Running) != (reported == Running) && c.Peer(ctx, state) {
			reported = state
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
		case <-ended:
		case <-peerChecks:
		case <-ctx.Done():
		}
		if conn != nil {
			conn.Close()
		}
	}
}
