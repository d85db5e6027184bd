package claude

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// doorbellHint tells the user how a running conversation gets its doorbell.
const doorbellHint = "quit the conversation and resume it with `claude --resume`, or run /compact in it"

// Route implements [harness.Harness].
func (Harness) Route(ctx context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	if owner.ID == "" {
		return nil, harness.Blocked(tick.NoOwner, "no conversation has been adopted yet; start Claude Code in %s", site.Dir)
	}
	if _, resting := restOf(owner, time.Now()); resting {
		return respawn{site, owner}, nil
	}
	s, err := reachable(ctx, owner)
	if err != nil {
		return nil, err
	}
	route, block := chooseRoute(ctx, site, owner, s)
	if block != nil {
		return nil, block
	}
	return route, nil
}

// reachable returns the status of owner's process, or an error if a message sent
// now would not arrive in owner's conversation.
func reachable(ctx context.Context, owner tick.Owner) (status, error) {
	s, err := statusOf(ctx, owner)
	switch {
	case isGone(err):
		return s, harness.Blocked(tick.ProcessEnded, "the process of %s has ended; resume the conversation", owner.Session)
	case err != nil:
		return s, harness.Blocked(tick.Unreadable, "%s", unreadable(err))
	case !s.holds(owner.ID):
		return s, harness.Blocked(tick.NoRoute, "process %d no longer runs conversation %s; resume the conversation", owner.PID, owner.ID)
	}
	return s, nil
}

// chooseRoute picks a route that opens no dialog and overrides no setting of the
// user. It picks tmux only when the settings name it, because typed text reaches
// the model as the user's own words, and the conversations that lack another route
// are the ones that never ask for permission.
func chooseRoute(ctx context.Context, site harness.Site, owner tick.Owner, s status) (wake.Route, *wake.BlockedError) {
	p := inboxPolicyOf(site, owner, s)
	bell := doorbell{bellDirOf(site, owner.Session), owner}
	noBell := func(why string) *wake.BlockedError {
		return harness.Blocked(tick.NoRoute, "%s, and this process has no doorbell yet; %s", why, doorbellHint)
	}

	switch {
	case site.Route == pane.RouteName:
		return tmuxRoute(ctx, owner), nil
	case site.Route == doorbellRoute && bell.dir.installed():
		return bell, nil
	case site.Route == doorbellRoute:
		return nil, noBell(`the agent's route is "doorbell"`)
	case p.closed != "":
		return nil, harness.Blocked(tick.InboundHeld, `%s, so no message is sent; remove that setting, or let only the heartbeat in with route = "doorbell" in the agent's file`, p.closed)
	}

	reason, why := tick.InboundHeld, p.risk
	if s.Socket == "" {
		reason, why = tick.NoRoute, "the conversation has no inbox"
	}
	switch {
	case why == "":
		return inbox{owner}, nil
	case site.Route != inboxRoute && bell.dir.installed():
		return bell, nil
	case p.accepts && s.Socket != "":
		return inbox{owner}, nil
	case site.Route == inboxRoute:
		return nil, harness.Blocked(reason, `%s; set route = "auto" in the agent's file to use the doorbell`, why)
	}
	return nil, noBell(why)
}
