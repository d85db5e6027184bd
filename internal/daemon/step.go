package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// step opens an agent afresh, has the daemon do its part, and returns how long
// to wait before the next.
func (l *loop) step(ctx context.Context, name string) time.Duration {
	file := l.Registry.Home.AgentFile(name)
	a, err := l.Registry.Open(name)
	if err != nil {
		if _, missing := os.Lstat(file); errors.Is(missing, fs.ErrNotExist) {
			err = agent.ErrNoAgent // whatever else is wrong with the name
		}
		l.files.follow(name, file)
		if l.Lost != nil {
			l.Lost(name, err)
		}
		if errors.Is(err, agent.ErrNoAgent) {
			l.complain(name, nil)
			return never
		}
		l.complain(name, err)
		return retryTime
	}
	l.files.follow(name, file, a.Settings.Prompt)

	v, again := a.Reconcile(ctx)
	next, err := l.Step(ctx, a, v)
	if ctx.Err() == nil {
		l.complain(name, cmp.Or(err, v.Err, a.Fault))
	}
	l.nudgeSoftly()

	wait := never
	if !next.IsZero() {
		wait = max(0, next.Sub(l.Registry.Now().Wall))
	}
	if again > 0 && (wait == never || again < wait) {
		wait = again
	}
	return wait
}

// retryTime is the pace for an agent whose file cannot be used. An edit is seen
// at once, but a passing failure to read it brings no event when it passes.
const retryTime = time.Minute

// complain logs an agent's trouble once, not at every step.
func (l *loop) complain(name string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		delete(l.said, name)
	} else if text := fault.Sentence(err); l.said[name] != text {
		l.said[name] = text
		l.Log.Error().Str("agent", name).Msg(text)
	}
}

// nudge has the peer checked.
func (l *loop) nudge() {
	select {
	case l.nudges <- struct{}{}:
	default:
	}
}

// nudgeSoftly has the peer checked while we are awake anyway.
func (l *loop) nudgeSoftly() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.nudged) > PeerGrace {
		l.nudged = time.Now()
		l.nudge()
	}
}
