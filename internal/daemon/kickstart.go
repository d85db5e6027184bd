package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/launchctl"
	"github.com/heartbeat/heartbeat/service/unit"
)

// Kickstarting returns a [Config.Peer] that first has launchd start a peer which is
// missed, since launchd can put off a restart for good. It asks once for each
// absence, and calls report unless that brings the peer back.
//
// A service that was stopped is not loaded, and so stays stopped. A system service
// is left to launchd, because only root can start it.
func Kickstarting(peer unit.Daemon, h home.Dir, log zerolog.Logger, report func(context.Context, State) time.Duration) func(context.Context, State) time.Duration {
	var asked time.Time
	return func(ctx context.Context, state State) time.Duration {
		switch {
		case state == Running:
			asked = time.Time{}
		case state == Frozen:
		case !asked.IsZero():
			if wait := PeerGrace - time.Since(asked); wait > 0 {
				return wait
			}
		case isLaunchAgent(peer, h):
			started, err := launchctl.Desktop().Kickstart(ctx, peer.Service())
			if started || err != nil {
				log.Warn().Err(err).Msgf("launchd had not started %s, and was told to", peer.Service())
			}
			if started {
				asked = time.Now()
				return PeerGrace
			}
		}
		return report(ctx, state)
	}
}

func isLaunchAgent(d unit.Daemon, h home.Dir) bool {
	place, err := unit.UserPlace(unit.Launchd)
	if err != nil {
		return false
	}
	files, _ := place.Files() // doctor names the ones that cannot be read
	return slices.ContainsFunc(files, func(f unit.File) bool { return f.Daemon == d && f.Home == string(h) })
}
