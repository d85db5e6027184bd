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
	"github.com/heartbeat/heartbeat/tick"
)

// longRetry is the wait from which a retry counts as a failure. OpenCode gives
// up after a few short ones, but waits as long as a provider asks.
const longRetry = time.Minute

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	live := liveReports(site)
	if _, err := proc.Find(owner.PID, owner.Started); owner.PID == 0 || errors.Is(err, proc.ErrGone) {
		return harness.Observation{MovedTo: successor(owner, live), Presence: presence(tick.Absent, tick.ProcessEnded,
			"no running OpenCode has the conversation; resume it with `opencode --session %s`", owner.ID)}
	}
	r, err := readReport(spool(site), owner.PID, owner.Started)
	if errors.Is(err, os.ErrNotExist) {
		return harness.Observation{Presence: presence(tick.Unseen, pluginMissing,
			"the plugin does not run in process %d; run `heartbeat add %s`, and restart OpenCode", owner.PID, site.Agent)}
	}
	if err != nil {
		return harness.Observation{Presence: presence(tick.Unseen, tick.Unreadable, "%v; run `heartbeat add %s`, and restart OpenCode", err, site.Agent)}
	}

	sight := harness.Observation{Presence: r.presence(owner.ID), Failure: r.Sessions[owner.ID].failure(time.Now())}
	if sight.Activity != tick.Idle {
		return sight
	}
	// Nothing in OpenCode keeps two processes from running one session at once.
	for _, other := range live {
		if f := other.Sessions[owner.ID]; f.Since != 0 {
			sight.Presence = f.working()
			return sight
		}
	}
	if site.Route == pane.RouteName {
		sight.Presence = r.checkPane(ctx, owner.ID)
	}
	return sight
}

// successor returns where a conversation with no process can go on: in a
// terminal that shows it, or in a server, unless it used to be in a terminal.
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
	f := r.Sessions[id]
	switch {
	case r.Role != server && r.Shown == nil:
		return presence(tick.Obstructed, pluginMissing,
			"nothing says what OpenCode has on screen; check the heartbeat in its list of plugins, or run `watchdog doctor`")
	case r.Role != server && !r.shows(id):
		return presence(tick.Obstructed, offScreen,
			"OpenCode does not show the conversation; go back to it, or after /new send a first prompt and the heartbeat follows")
	case len(f.Dialogs) > 0:
		return presence(tick.Obstructed, tick.Dialog, "OpenCode waits for a permission or an answer; give or refuse it")
	case f.Since != 0:
		return f.working()
	case f.Undone:
		return presence(tick.Obstructed, undone, "a beat would discard the messages that /undo took back; send a prompt, or run /redo")
	}
	return tick.Presence{}
}

func (f facts) working() tick.Presence {
	return tick.Presence{Activity: tick.Working, Since: f.Since.time(), Progress: f.Progress.time()}
}

// failure returns what is going wrong with no event to say so.
func (f facts) failure(now time.Time) *tick.Problem {
	if f.Retry.Next.time().Sub(now) <= longRetry {
		return nil
	}
	return new(turnError{Message: f.Retry.Message}.problem())
}

func (r report) checkPane(ctx context.Context, id string) tick.Presence {
	if r.Role != terminal {
		return presence(tick.Obstructed, tick.NoRoute, `a server has no pane that is known to show the conversation; set route = "auto" in the agent's file`)
	}
	return pane.Route(r.owner(id), readScreen).Check(ctx)
}

func presence(activity tick.Activity, reason tick.Reason, format string, args ...any) tick.Presence {
	return tick.Presence{Activity: activity, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
