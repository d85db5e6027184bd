package claude

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// armDoorbell is how a running conversation gets its doorbell.
const armDoorbell = "quit the conversation and resume it with `claude --resume`, or run /compact in it"

// Route implements [harness.Harness].
func (Harness) Route(ctx context.Context, site harness.Site, owner tick.Owner) (wake.Route, error) {
	if owner.ID == "" {
		return nil, harness.Blocked(tick.NoOwner, "no conversation has been adopted yet; start Claude Code in %s", site.Dir)
	}
	s, err := reach(ctx, owner)
	if err != nil {
		return nil, err
	}
	route, block := choose(ctx, site, owner, s)
	if block != nil {
		return nil, block
	}
	return route, nil
}

// reach returns the status of owner's process if a message sent now would land
// in owner's conversation.
func reach(ctx context.Context, owner tick.Owner) (status, error) {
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

// choose picks a route that opens no dialog and overrides no choice of the user.
// It takes tmux only by name: what is typed reaches the model as the human's own
// words, and the conversations that lack another route are those that never ask.
func choose(ctx context.Context, site harness.Site, owner tick.Owner, s status) (wake.Route, *wake.BlockedError) {
	p := policyOf(site, owner, s)
	bell := doorbell{doorOf(site, owner.Session), owner}
	noBell := func(why string) *wake.BlockedError {
		return harness.Blocked(tick.NoRoute, "%s, and this process has no doorbell yet; %s", why, armDoorbell)
	}

	switch {
	case site.Route == pane.RouteName:
		return keyboard(ctx, owner), nil
	case site.Route == doorbellRoute && bell.door.installed():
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
	case site.Route != inboxRoute && bell.door.installed():
		return bell, nil
	case p.accepts && s.Socket != "":
		return inbox{owner}, nil
	case site.Route == inboxRoute:
		return nil, harness.Blocked(reason, `%s; set route = "auto" in the agent's file to use the doorbell`, why)
	}
	return nil, noBell(why)
}
