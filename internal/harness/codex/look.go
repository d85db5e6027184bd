package codex

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// A scene is everything that one look has found out about the owner.
type scene struct {
	site     harness.Site
	owner    tick.Owner
	host     host // see [locate]
	note     note
	noted    bool // a hook has run in the thread
	settings settings
	now      time.Time
}

// survey looks at the owner. The caller closes the host's daemon.
func survey(ctx context.Context, site harness.Site, owner tick.Owner) (s scene, err error) {
	s = scene{site: site, owner: owner, now: time.Now()}
	if s.host, err = locate(ctx, site, owner); err != nil {
		return s, err
	}
	s.note, s.noted = noteOf(site, owner)
	s.settings, _ = s.host.home.settings() // Check names a file that cannot be read
	return s, nil
}

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	if owner.ID == "" || isStopped(owner) {
		return harness.Observation{}
	}
	s, err := survey(ctx, site, owner)
	defer s.host.daemon.close()
	if err != nil {
		return harness.Observation{Presence: unseen(err)}
	}
	if !s.host.runs(owner.ID) {
		return s.fate()
	}
	t := s.host.thread(owner.ID)
	last := lastTurn(t.Log)
	sight := harness.Observation{Presence: s.presence(ctx, t, last)}
	if t.Status.Type != active {
		sight.Failure = last.Payload.Error.problem()
	}
	if !owner.SharesProcess(s.host.session(owner.ID)) {
		sight.MovedTo = new(s.host.owner(t))
	}
	return sight
}

// isStopped reports whether owner's host is frozen. It would accept a
// connection, and never answer.
func isStopped(owner tick.Owner) bool {
	p, err := proc.Find(owner.PID, owner.Started)
	return err == nil && p.Stopped
}

func unseen(err error) tick.Presence {
	return tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable, Detail: unreadable(err)}
}

func unreadable(err error) string {
	return fmt.Sprintf("Codex cannot be asked: %v; if it has been updated, update heartbeat too", err)
}

func obstructed(reason tick.Reason, format string, args ...any) tick.Presence {
	return tick.Presence{Activity: tick.Obstructed, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// presence describes a thread that is loaded.
func (s scene) presence(ctx context.Context, t thread, last row) tick.Presence {
	open := last.Payload.Type == turnStarted
	working := tick.Presence{Activity: tick.Working, Progress: lastWrite(t.Log)}
	if open {
		working.Since = last.Time
	}
	switch {
	case s.closing():
		return harness.InTransition(s.note.Closed, "Codex is closing or reloading the thread")
	case s.host.daemon == nil:
		// A turn that an earlier host left open will never end.
		if open && s.host.startedBefore(last.Time) {
			if seen := inPane(s.host.session(t.ID)).Check(ctx); seen.Reason == tick.Dialog {
				return seen
			}
			return working
		}
	case t.Status.Type == active && len(t.Status.Flags) > 0:
		return obstructed(tick.Dialog, "Codex waits for an answer (%.40s); give it in the conversation", t.Status.Flags[0])
	case t.Status.Type == active:
		return working
	case t.Status.Type != idle && t.Status.Type != failed:
		return unseen(fmt.Errorf("the thread has the unknown status %.40q", t.Status.Type))
	}

	if since, doubt := s.mayBeLeft(t); doubt {
		return tick.Presence{Activity: tick.Working, Since: since, Progress: since, Detail: "waiting to see whether a terminal still has the thread"}
	}
	if !s.noted && !s.settings.knowsPromptHook(s.site) {
		return obstructed(hooksUntrusted, "Codex will not run the hooks, so no beat could be recorded; %s", giveTrust)
	}
	if s.site.Route == pane.RouteName {
		route, block := s.tmux()
		if block != nil {
			return obstructed(block.Reason, "%s", block.Detail)
		}
		return route.Check(ctx)
	}
	waiting, err := s.backlog()
	if err != nil {
		return unseen(err)
	}
	if block := s.held(last, waiting); block != nil {
		return obstructed(block.Reason, "%s", block.Detail)
	}
	return tick.Presence{}
}

// startedBefore reports whether the host was running at t, going by the age of
// its scratch file.
func (h host) startedBefore(t time.Time) bool {
	return !lastWrite(h.home.terminal(h.process).Scratch).After(t)
}

// others lists the threads that share a host with the owner's.
func (s scene) others() []thread {
	return slices.DeleteFunc(slices.Clone(s.host.threads), func(t thread) bool { return t.ID == s.owner.ID })
}
