package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const (
	// moment is how long a process may be out of step with its status: as it
	// starts, as it ends, and until a hook has told us what a new id means.
	moment = 10 * time.Second
	// relaunch is how long the background service may take to start a process.
	relaunch = 30 * time.Second
)

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	return look(ctx, site, owner, time.Now())
}

func look(ctx context.Context, site harness.Site, owner tick.Owner, now time.Time) harness.Observation {
	if owner.ID == "" {
		return harness.Observation{}
	}
	s, err := statusOf(ctx, owner)
	switch {
	case err == nil && s.holds(owner.ID):
		return harness.Observation{Presence: presence(ctx, site, owner, s, now)}
	case err == nil || isGone(err):
		return follow(owner, s, now)
	}
	if began := s.process.StartTime(); within(now, began, moment) {
		return harness.Observation{Presence: harness.InTransition(began, "Claude Code is starting")}
	}
	// The file is removed before the last hooks run, and that dates its folder.
	if dir, statErr := os.Stat(statusDir(configDir(owner.Address))); statErr == nil && errors.Is(err, fs.ErrNotExist) && within(now, dir.ModTime(), moment) {
		return harness.Observation{Presence: harness.InTransition(dir.ModTime(), "Claude Code seems to be ending")}
	}
	return harness.Observation{Presence: unseen(err)}
}

// within reports whether t is less than d away. A step of the clock can put t
// in the future, and must not stretch a short wait into a long one.
func within(now, t time.Time, d time.Duration) bool { return now.Sub(t).Abs() < d }

func unseen(err error) tick.Presence {
	return tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable, Detail: unreadable(err)}
}

// presence describes a process that runs owner's conversation.
func presence(ctx context.Context, site harness.Site, owner tick.Owner, s status, now time.Time) tick.Presence {
	since := s.StateSince.time()
	switch s.State {
	case "idle", "shell": // "shell" is idle, with a command running in the background
	case "busy":
		// A stopped process does no work, whatever it last wrote.
		if !s.process.Stopped {
			return tick.Presence{Activity: tick.Working, Since: since, Progress: lastWrite(owner.Address[keyLog])}
		}
	case "waiting":
		detail := fmt.Sprintf("Claude Code waits for an answer (%.80q); give it in the conversation", cmp.Or(s.WaitingFor, "dialog"))
		return tick.Presence{Activity: tick.Obstructed, Reason: tick.Dialog, Detail: detail, Since: since}
	default:
		if began := s.StartedAt.time(); s.State == "" && within(now, began, moment) {
			return harness.InTransition(began, "Claude Code is starting")
		}
		return unseen(fmt.Errorf("process %d reports the unknown status %.80q", s.PID, s.State))
	}
	route, block := choose(ctx, site, owner, s)
	if block != nil {
		return tick.Presence{Activity: tick.Obstructed, Reason: block.Reason, Detail: block.Detail}
	}
	if typed, ok := route.(wake.Tmux); ok {
		if p := typed.Check(ctx); p.Activity != tick.Idle {
			return p
		}
	}
	return tick.Presence{Activity: tick.Idle, Since: since}
}

// follow looks for a conversation that its process no longer runs. s is the
// status of that process, or the zero value if it has ended.
func follow(owner tick.Owner, s status, now time.Time) harness.Observation {
	live, err := running(configDir(owner.Address))
	if err != nil {
		return harness.Observation{Presence: unseen(err)}
	}
	handover := lastHandover(owner)
	parked := s.Session == owner.ID
	for _, next := range live {
		if next.holds(handover.to) || parked && next.Job == s.ParkedJob ||
			owner.PID == 0 && next.holds(owner.ID) && !isHeadless(next.Entrypoint) {
			return harness.Observation{Presence: harness.InTransition(now, "the conversation has moved"), MovedTo: new(next.successor(owner))}
		}
	}

	if parked && handover.to == "" {
		handover.at = s.UpdatedAt.time()
	}
	switched := cmp.Or(s.SessionSince, s.UpdatedAt).time()
	gone := tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded}
	switch {
	case within(now, handover.at, relaunch):
		return harness.Observation{Presence: harness.InTransition(handover.at, "the conversation is moving to the background")}
	case parked || handover.to != "":
		gone.Detail = "the conversation moved to the background, and has ended there"
	case owner.PID == 0 && len(owner.Address) > 0: // a hook spoke for it, so it did run
		return harness.Observation{Presence: unseen(fmt.Errorf("neither its hooks nor its status files name the process of %s", owner.ID))}
	case s.Session == "":
		// The background service restarts a job that has crashed.
		if j, _ := jobOf(owner); j.State == "crashed" && within(now, j.Updated, relaunch) {
			return harness.Observation{Presence: harness.InTransition(j.Updated, "Claude Code is restarting the conversation after a crash")}
		}
		gone.Detail = fmt.Sprintf("the process of %s has ended", owner.Session)
	case within(now, switched, moment):
		return harness.Observation{Presence: harness.InTransition(switched, "Claude Code is changing conversation")}
	default:
		gone.Detail = fmt.Sprintf("process %d now runs another conversation", s.PID)
	}
	gone.Detail += fmt.Sprintf("; carry on with `claude --resume %s`", cmp.Or(handover.to, owner.ID))
	return harness.Observation{Presence: gone}
}
