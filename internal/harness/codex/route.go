package codex

import (
	"context"
	"fmt"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Route implements [harness.Harness].
func (Harness) Route(ctx context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	if owner.ID == "" {
		return nil, harness.Blocked(tick.NoOwner, "no conversation has been adopted yet; start Codex in %s", site.Dir)
	}
	ctx, cancel := context.WithTimeout(ctx, rpcTimeout)
	defer cancel()
	s, err := reachable(ctx, site, owner)
	defer s.host.daemon.close()
	switch {
	case err != nil:
		return nil, err
	case site.Route != pane.RouteName:
		return queue{site, owner}, nil
	}
	return s.tmux()
}

// reachable takes a snapshot, or fails if a message sent now would not run. The
// check is needed because Codex accepts a message for a thread that no host runs,
// and keeps it for whoever opens the thread next.
func reachable(ctx context.Context, site harness.Site, owner tick.Owner) (snapshot, error) {
	if isStopped(owner) {
		return snapshot{}, fmt.Errorf("process %d is stopped, and takes no message", owner.PID)
	}
	s, err := takeSnapshot(ctx, site, owner)
	switch {
	case err != nil:
		return s, harness.Blocked(tick.Unreadable, "%s", unreadable(err))
	case !s.host.runs(owner.ID):
		return s, harness.Blocked(tick.ProcessEnded, "Codex is not running the conversation; carry on with `codex resume %s`", owner.ID)
	}
	return s, nil
}

// tmux returns the route to the pane that shows the owner. Nothing ties a
// thread to a terminal, so there must be only one of each.
func (s snapshot) tmux() (wake.Tmux, error) {
	const instead = `; set route = "auto" in the agent's file`
	if len(s.others()) > 0 {
		return wake.Tmux{}, harness.Blocked(tick.NoRoute, "Codex has other threads open, so no pane is known to show this one"+instead)
	}
	if s.host.daemon == nil {
		return tmuxRoute(s.host.Session(s.owner.ID)), nil
	}
	open := s.host.home.clients(s.site.Dir)
	if len(open) != 1 {
		return wake.Tmux{}, harness.Blocked(tick.NoRoute, "%d Codex terminals were found in %s, so no pane is known to show this thread"+instead, len(open), s.site.Dir)
	}
	return tmuxRoute(open[0].session(s.owner.ID)), nil
}

func tmuxRoute(terminal tick.Session) wake.Tmux {
	return pane.Route(tick.Owner{Session: terminal, Address: pane.Of(terminal.PID)}, readScreen)
}
