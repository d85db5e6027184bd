package claude

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// startUp is how long a process may take to write its first status.
	startUp = 30 * time.Second
	// switchOver is how long a process may show a new session id before the
	// start hook has told us whether it is the same conversation.
	switchOver = 10 * time.Second
)

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Sight {
	if owner.ID == "" {
		return harness.Sight{}
	}
	s, err := statusOf(ctx, owner)
	switch {
	case err == nil && s.holds(owner.ID):
		return harness.Sight{Presence: presence(site, owner, s)}
	case err == nil || isGone(err):
		return follow(owner, s)
	}
	if began := startTime(s.process); within(began, startUp) {
		return harness.Sight{Presence: passing(began, "Claude Code is starting")}
	}
	return harness.Sight{Presence: unseen(err)}
}

// within reports whether t is less than d away. A step of the clock can put t
// in the future, and must not stretch a short wait into a long one.
func within(t time.Time, d time.Duration) bool { return time.Since(t).Abs() < d }

// passing is a state that ends by itself, and that no message should meet.
func passing(since time.Time, detail string) tick.Presence {
	return tick.Presence{Activity: tick.Working, Detail: detail, Since: since, Progress: since}
}

func unseen(err error) tick.Presence {
	return tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable, Detail: unreadable(err)}
}

// presence describes a process that runs owner's conversation.
func presence(site harness.Site, owner tick.Owner, s status) tick.Presence {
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
		if began := s.StartedAt.time(); s.State == "" && within(began, startUp) {
			return passing(began, "Claude Code is starting")
		}
		return unseen(fmt.Errorf("process %d reports the unknown status %.80q", s.PID, s.State))
	}
	if _, block := choose(site, owner, s); block != nil {
		return tick.Presence{Activity: tick.Obstructed, Reason: block.Reason, Detail: block.Detail}
	}
	return tick.Presence{Activity: tick.Idle, Since: since}
}

// follow looks for a conversation that its process no longer runs. s is the
// status of that process, or the zero value if it has ended.
func follow(owner tick.Owner, s status) harness.Sight {
	live, err := running(configDir(owner.Address))
	if err != nil {
		return harness.Sight{Presence: unseen(err)}
	}
	handover := lastHandover(owner)
	parked := s.Session == owner.ID
	for _, next := range live {
		if next.holds(handover.to) || parked && next.Job == s.ParkedJob ||
			owner.PID == 0 && next.holds(owner.ID) && !isHeadless(next.Entrypoint) {
			return harness.Sight{Presence: passing(time.Now(), "the conversation has moved"), MovedTo: new(next.successor(owner))}
		}
	}

	if parked && handover.to == "" {
		handover.at = s.UpdatedAt.time()
	}
	switched := cmp.Or(s.SessionSince, s.UpdatedAt).time()
	gone := tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded}
	switch {
	case within(handover.at, startUp):
		return harness.Sight{Presence: passing(handover.at, "the conversation is moving to the background")}
	case parked || handover.to != "":
		gone.Detail = "the conversation moved to the background, and has ended there"
	case s.Session == "":
		gone.Detail = fmt.Sprintf("the process of %s has ended", owner.Session)
	case within(switched, switchOver):
		return harness.Sight{Presence: passing(switched, "Claude Code is changing conversation")}
	default:
		gone.Detail = fmt.Sprintf("process %d now runs another conversation", s.PID)
	}
	gone.Detail += fmt.Sprintf("; carry on with `claude --resume %s`", cmp.Or(handover.to, owner.ID))
	return harness.Sight{Presence: gone}
}
