package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// A snapshot is everything that one look has found out about the owner.
type snapshot struct {
	site     harness.Site
	owner    tick.Owner
	host     host // see [findHost]
	state    threadState
	hasState bool // a hook has run in the thread
	settings settings
	now      time.Time
}

// takeSnapshot examines the owner. The caller closes the host's daemon.
func takeSnapshot(ctx context.Context, site harness.Site, owner tick.Owner) (s snapshot, err error) {
	s = snapshot{site: site, owner: owner, now: time.Now()}
	if s.host, err = findHost(ctx, site, owner); err != nil {
		return s, err
	}
	s.state, s.hasState = stateOf(site, owner)
	s.settings, _ = s.host.home.settings() // Check reports a file that cannot be read
	return s, nil
}

// Look implements [harness.Harness].
func (Harness) Look(ctx context.Context, site harness.Site, owner tick.Owner) harness.Observation {
	if owner.ID == "" || isStopped(owner) {
		return harness.Observation{}
	}
	s, err := takeSnapshot(ctx, site, owner)
	defer s.host.daemon.close()
	if err != nil {
		return harness.Observation{Presence: presenceOf(err)}
	}
	if !s.host.runs(owner.ID) {
		return s.explainUnloaded()
	}
	t := s.host.thread(owner.ID)
	last := lastTurn(t.Log)
	observed := harness.Observation{Presence: s.presence(ctx, t, last)}
	if t.Status.Type != active {
		observed.Failure = failureOf(t.Log, last)
	}
	if !owner.SharesProcess(s.host.Session(owner.ID)) {
		observed.MovedTo = new(s.host.owner(t))
	}
	return observed
}

// isStopped reports whether owner's host is frozen. It would accept a
// connection, and never answer.
func isStopped(owner tick.Owner) bool {
	p, err := proc.Find(owner.PID, owner.Started)
	return err == nil && p.Stopped
}

// presenceOf describes a thread that is blocked, or that could not be queried.
func presenceOf(err error) tick.Presence {
	if blocked, ok := errors.AsType[*wake.BlockedError](err); ok {
		return tick.Presence{Activity: tick.Obstructed, Reason: blocked.Reason, Detail: blocked.Detail}
	}
	return tick.Presence{Activity: tick.Unseen, Reason: tick.Unreadable, Detail: unreadable(err)}
}

func unreadable(err error) string {
	return fmt.Sprintf("cannot query Codex: %v; if it has been updated, update heartbeat too", err)
}

// presence describes a thread that is loaded.
func (s snapshot) presence(ctx context.Context, t thread, last record) tick.Presence {
	open := last.Payload.Type == turnStarted
	working := tick.Presence{Activity: tick.Working, Progress: files.ModTime(t.Log)}
	if open {
		working.Since = last.Time
	}
	switch {
	case s.closing():
		return harness.InTransition(s.state.Closed, "Codex is closing or reloading the thread")
	case s.host.daemon == nil:
		// A turn that an earlier host left open will never end.
		if open && s.host.startedBefore(last.Time) {
			if seen := tmuxRoute(s.host.Session(t.ID)).Check(ctx); seen.Reason == tick.Dialog {
				return dialog(t.Log)
			}
			return working
		}
	case t.Status.Type == active && len(t.Status.Flags) > 0:
		return dialog(t.Log)
	case t.Status.Type == active:
		return working
	case t.Status.Type != idle && t.Status.Type != failed:
		return presenceOf(fmt.Errorf("the thread has the unknown status %.40q", t.Status.Type))
	}

	if since, doubt := s.mayBeAbandoned(t); doubt {
		return tick.Presence{Activity: tick.Working, Since: since, Progress: since, Detail: "waiting to see whether a terminal still has the thread"}
	}
	if !s.hasState && !s.settings.everTrustedPromptHook(s.site) {
		return harness.Presence(tick.Obstructed, hooksUntrusted, "Codex will not run the hooks, so no beat could be recorded; %s", trustHint)
	}
	if s.site.Route == pane.RouteName {
		route, err := s.tmux()
		if err != nil {
			return presenceOf(err)
		}
		return route.Check(ctx)
	}
	if _, err := s.checkQueue(last); err != nil {
		return presenceOf(err)
	}
	return tick.Presence{}
}

// startedBefore reports whether the host was already running at t, judging by the
// time of its temporary lock file.
func (h host) startedBefore(t time.Time) bool {
	return !files.ModTime(h.home.terminal(h.Info).TempLock).After(t)
}

// others lists the threads that share a host with the owner's.
func (s snapshot) others() []thread {
	return slices.DeleteFunc(slices.Clone(s.host.threads), func(t thread) bool { return t.ID == s.owner.ID })
}
