package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
)

// step opens an agent afresh, has the daemon do its part, and returns how long
// to wait before the next.
func (l *loop) step(ctx context.Context, name string) time.Duration {
	unsaved := l.tasks.finish(ctx, name)
	file := l.Registry.Home.AgentFile(name)
	a, err := l.Registry.Open(name)
	if errors.Is(err, home.ErrUnlisted) || err == nil && errors.Is(a.Fault, home.ErrUnlisted) {
		l.layoutChecks.Set()
	}
	if h := l.Registry.Home; err != nil && !files.Exists(h.Run()) && files.BrokenLink(h.Run()) == nil {
		l.layoutChecks.Set() // the whole home has gone, not the agent, whose channels are about to be needed
		return searchTime
	}
	if err != nil {
		if _, missing := os.Lstat(file); errors.Is(missing, fs.ErrNotExist) && !errors.Is(err, home.ErrUnlisted) {
			err = agent.ErrNoAgent // whatever else is wrong with the name
		}
		unwatched := l.files.follow(name, file)
		l.files.followFolders(name, nil)
		if l.Lost != nil {
			l.Lost(name, err)
		}
		if errors.Is(err, agent.ErrNoAgent) {
			l.Registry.Home.NoteRemoved(name, true)
			l.logOnce(name, nil)
			return never
		}
		if l.logOnce(name, err); unwatched {
			return searchTime
		}
		return retryTime
	}
	l.Registry.Home.NoteRemoved(name, false)

	v, again, ok := l.look(ctx, a)
	if !ok {
		return again
	}
	outcome, err := l.Step(ctx, a, v)
	if outcome.Task != nil {
		l.tasks.start(ctx, name, outcome.Task, l.queue.poke)
	}
	if ctx.Err() == nil {
		l.logOnce(name, cmp.Or(err, v.Err, unsaved, a.Fault))
	}
	l.checkIfDue()
	if isNew, unwatched := l.files.followFolders(name, outcome.Folders); isNew {
		again = settleTime
	} else if unwatched {
		again = cmp.Or(again, searchTime)
	}

	wait := never
	if !outcome.Next.IsZero() {
		wait = max(0, outcome.Next.Sub(l.Registry.Now().Wall))
	}
	if again > 0 && (wait == never || again < wait) {
		wait = again
	}
	return wait
}

// look is [agent.Agent.Reconcile], unless that would block in opening one of the agent's paths.
// It is not ok if the daemon then has nothing to do for the agent.
func (l *loop) look(ctx context.Context, a *agent.Agent) (v agent.View, again time.Duration, ok bool) {
	if path := l.opener.blocked(ctx, a.Paths()); path != "" {
		if lease, _ := a.Store.Lease(); ctx.Err() == nil && Serves(l.Role, a, lease) {
			return a.NoteUnopened(l.Role, path), searchTime, true
		}
		a.NoteOpened(l.Role)
		return v, searchTime, false
	}
	a.NoteOpened(l.Role)
	followed := []string{a.Home.AgentFile(a.Name)}
	if l.files.hasRoomFor(a.Name) {
		followed = append(followed, a.Settings.Prompt)
	}
	unwatched := l.files.follow(a.Name, followed...)
	if v, again = a.Reconcile(ctx); unwatched {
		again = cmp.Or(again, searchTime)
	}
	return v, again, true
}

// retryTime is the pace for an agent whose file cannot be used. An edit is seen
// at once, but a passing failure to read it brings no event when it passes.
const retryTime = time.Minute

// logOnce logs an agent's trouble once, not at every step.
func (l *loop) logOnce(name string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil || errors.Is(err, home.ErrUnlisted) { // rescan logs that, once for all
		delete(l.logged, name)
	} else if text := fault.Sentence(err); l.logged[name] != text {
		l.logged[name] = text
		l.Log.Error().Str("agent", name).Msg(text)
	}
}

// checkPeer has the peer checked.
func (l *loop) checkPeer() { l.peerChecks.Set() }

// checkIfDue has the peer and the home's layout checked while we are awake anyway.
func (l *loop) checkIfDue() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.checked) > PeerGrace {
		l.checked = time.Now()
		l.layoutChecks.Set()
		l.checkPeer()
	}
}
