package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const (
	// settleTime is how long a status file may disagree with its process: while that
	// starts or ends, and until a hook has explained a new session id.
	settleTime = 10 * time.Second
	// restartTime is how long the background service may take to start a process.
	restartTime = 30 * time.Second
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
		if r, ok := restOf(owner, now); ok {
			return r.observe(owner)
		}
		return findMoved(owner, s, now)
	}
	if began := s.process.StartTime(); clock.Within(now, began, settleTime) {
		return harness.Observation{Presence: harness.InTransition(began, "Claude Code is starting")}
	}
	// The status file is removed before the last hooks run, which updates the time of
	// its folder.
	if removed := files.ModTime(statusDir(configDir(owner.Address))); errors.Is(err, fs.ErrNotExist) && clock.Within(now, removed, settleTime) {
		return harness.Observation{Presence: harness.InTransition(removed, "Claude Code seems to be ending")}
	}
	return harness.Observation{Presence: unseen(err)}
}

func unseen(err error) tick.Presence {
	return tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable, Detail: unreadable(err)}
}

// presence describes a process that runs owner's conversation.
func presence(ctx context.Context, site harness.Site, owner tick.Owner, s status, now time.Time) tick.Presence {
	since := s.StateSince.Time()
	switch s.State {
	case "idle", "shell": // "shell" is idle, with a command running in the background
	case "busy":
		// A stopped process does no work, whatever it last wrote.
		if !s.process.Stopped {
			return tick.Presence{Activity: tick.Working, Since: since, Progress: lastWork(owner.Address[keyLog])}
		}
	case "waiting":
		detail := describeDialog(s.WaitingFor, owner.Address[keyLog])
		return tick.Presence{Activity: tick.Obstructed, Reason: tick.Dialog, Detail: detail, Since: since}
	default:
		if began := s.StartedAt.Time(); s.State == "" && clock.Within(now, began, settleTime) {
			return harness.InTransition(began, "Claude Code is starting")
		}
		return unseen(fmt.Errorf("process %d reports the unknown status %.80q", s.PID, s.State))
	}
	route, block := chooseRoute(ctx, site, owner, s)
	if block != nil {
		return tick.Presence{Activity: tick.Obstructed, Reason: block.Reason, Detail: block.Detail}
	}
	if typed, ok := route.(wake.Tmux); ok {
		if p := checkPane(ctx, site, owner, typed); p.Activity != tick.Idle {
			return p
		}
	}
	return tick.Presence{Activity: tick.Idle, Since: since}
}

// findMoved searches for a conversation that its process no longer runs. s is the
// status of that process, or the zero value if it has ended.
func findMoved(owner tick.Owner, s status, now time.Time) harness.Observation {
	live, err := liveStatuses(configDir(owner.Address))
	if err != nil {
		return harness.Observation{Presence: unseen(err)}
	}
	handover := lastHandover(owner)
	parked := s.Session == owner.ID
	for _, next := range live {
		if next.holds(handover.to) || parked && next.Job == s.ParkedJob ||
			owner.PID == 0 && next.holds(owner.ID) && next.lasts() {
			return harness.Observation{Presence: harness.InTransition(now, "the conversation has moved"), MovedTo: new(next.successor(owner))}
		}
	}

	if parked && handover.to == "" {
		handover.at = s.UpdatedAt.Time()
	}
	switched := cmp.Or(s.SessionSince, s.UpdatedAt).Time()
	gone := tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded}
	switch {
	case clock.Within(now, handover.at, restartTime):
		return harness.Observation{Presence: harness.InTransition(handover.at, "the conversation is moving to the background")}
	case parked || handover.to != "":
		gone.Detail = "the conversation moved to the background, and has ended there"
	case owner.PID == 0 && len(owner.Address) > 0: // only a hook gives an address, so it did run
		return harness.Observation{Presence: unseen(fmt.Errorf("neither its hooks nor its status files name the process of %s", owner.ID))}
	case s.Session == "":
		// The background service restarts a job that has crashed.
		j, isJob := jobToRespawn(owner)
		if j.State == "crashed" && clock.Within(now, j.Updated, restartTime) {
			return harness.Observation{Presence: harness.InTransition(j.Updated, "Claude Code is restarting the conversation after a crash")}
		}
		// Its log may not say yet that it has put the job to rest.
		if removed := files.ModTime(statusDir(configDir(owner.Address))); isJob && clock.Within(now, removed, logDelay) {
			return harness.Observation{Presence: harness.InTransition(removed, "Claude Code seems to be ending")}
		}
		gone.Detail = fmt.Sprintf("the process of %s has ended", owner.Session)
	case clock.Within(now, switched, settleTime):
		return harness.Observation{Presence: harness.InTransition(switched, "Claude Code is changing conversation")}
	default:
		gone.Detail = fmt.Sprintf("process %d now runs another conversation", s.PID)
	}
	if inDesktopApp(owner) {
		gone.Detail += "; " + desktopHint
		return harness.Observation{Presence: gone}
	}
	gone.Detail += fmt.Sprintf("; carry on with `claude --resume %s`", cmp.Or(handover.to, owner.ID))
	return harness.Observation{Presence: gone}
}
