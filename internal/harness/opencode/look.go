package opencode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
)

// A wait for a retry that is longer than longRetry counts as a failure. OpenCode gives
// up after a few short waits, but waits for as long as a provider asks. A limit per
// minute is over sooner, and the turn then goes on as if nothing had happened.
const longRetry = time.Minute

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	live := liveReports(site)
	if owner.PID == 0 || proc.Ended(owner.PID, owner.Started) {
		return harness.Observation{MovedTo: successor(owner, live), Presence: harness.Presence(tick.Absent, tick.ProcessEnded,
			"no running OpenCode has the conversation; resume it with `opencode --session %s`", owner.ID)}
	}
	r, err := readReport(spool(site), owner.PID, owner.Started)
	if errors.Is(err, os.ErrNotExist) {
		return harness.Observation{Presence: harness.Presence(tick.Unseen, pluginMissing,
			"the plugin does not run in process %d; run `heartbeat add %s`, and restart OpenCode", owner.PID, site.Agent)}
	}
	if err != nil {
		return harness.Observation{Presence: harness.Presence(tick.Unseen, tick.Unreadable, "%v; run `heartbeat add %s`, and restart OpenCode", err, site.Agent)}
	}

	observed := harness.Observation{Presence: r.presence(owner.ID), Failure: r.Sessions[owner.ID].failure(time.Now())}
	if observed.Activity != tick.Idle {
		return observed
	}
	// Nothing in OpenCode keeps two processes from running one session at once.
	for _, other := range live {
		if state := other.Sessions[owner.ID]; state.Since != 0 {
			observed.Presence = state.working()
			return observed
		}
	}
	if site.Route == pane.RouteName {
		observed.Presence = r.checkPane(ctx, owner.ID)
	}
	return observed
}

// successor returns the process in which a conversation that has none can
// continue, or nil. That is a terminal that shows it, or else a server, unless the
// conversation was last in a terminal.
func successor(owner tick.Owner, live []report) *tick.Owner {
	i := slices.IndexFunc(live, func(r report) bool { return owner.PID == 0 && r.shows(owner.ID) })
	if i < 0 && role(owner.Address[keyRole]) != terminal {
		i = slices.IndexFunc(live, func(r report) bool { return r.Role == server })
	}
	if i < 0 {
		return nil
	}
	return new(live[i].owner(owner.ID))
}

// presence says what would keep a message out of one of the process's sessions.
func (r report) presence(id string) tick.Presence {
	state := r.Sessions[id]
	switch {
	case r.Role != server && r.Shown == nil:
		return harness.Presence(tick.Obstructed, pluginMissing,
			"the plugin does not report what OpenCode has on screen; check the heartbeat in its list of plugins, or run `watchdog doctor`")
	case r.Role != server && !r.shows(id):
		return harness.Presence(tick.Obstructed, offScreen,
			"OpenCode does not show the conversation; go back to it, or after /new send a first prompt and the heartbeat follows")
	case len(state.Dialogs) > 0:
		return harness.Presence(tick.Obstructed, tick.Dialog, "OpenCode waits for %s; give or refuse it", state.Asks[state.Dialogs[0]])
	case state.Since != 0:
		return state.working()
	case state.Undone:
		return harness.Presence(tick.Obstructed, undone, "a beat would discard the messages that /undo took back; send a prompt, or run /redo")
	}
	return tick.Presence{}
}

func (r request) String() string {
	if r.Tool == "" {
		return "a permission or an answer"
	}
	return fmt.Sprintf("an answer about %.40s `%s`", r.Tool, redact.Command(r.Subject))
}

func (s sessionState) working() tick.Presence {
	return tick.Presence{Activity: tick.Working, Since: s.Since.Time(), Progress: s.Progress.Time()}
}

// failure returns the error behind a long wait for a retry, which no event reports.
func (s sessionState) failure(now time.Time) *tick.TurnError {
	next := s.Retry.Next.Time()
	if max(next.Sub(now), time.Duration(s.Retry.Wait)*time.Millisecond) <= longRetry {
		return nil
	}
	failed := turnError{Message: s.Retry.Message}.problem()
	failed.RetryAt = next.UTC()
	return &failed
}

func (r report) checkPane(ctx context.Context, id string) tick.Presence {
	if r.Role != terminal {
		return harness.Presence(tick.Obstructed, tick.NoRoute, `a server has no pane that is known to show the conversation; set route = "auto" in the agent's file`)
	}
	return pane.Route(r.owner(id), readScreen).Check(ctx)
}
