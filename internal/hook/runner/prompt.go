package runner

import (
	"context"
	"errors"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// lingerLimit is how long a program that has replied may stay on, in silence, for work
// in the background. That may be a server, which never ends.
const lingerLimit = 10 * time.Minute

var errLingered = limitError{tick.Overrun, "it was stopped after " + tick.Span(lingerLimit) + " with no sign of work"}

// An outcome is how a turn ended.
type outcome struct {
	harness.Work
	// stopped is why we ended it, or nil.
	stopped error
	// lingered is why we ended a program whose turn had come to its reply, or nil.
	lingered error
}

// prompt runs the turn within its limits. The program has ended when it returns.
func (t *turn) prompt(ctx context.Context) (o outcome) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if limit, why := t.timeLimit(); limit > 0 {
		defer time.AfterFunc(limit, func() { stop(why) }).Stop()
	}
	go t.stopIfRemoved(ctx, stop)
	go t.killIfLost(ctx, stop)
	keepProgram := context.AfterFunc(ctx, func() { time.AfterFunc(stopTime, func() { t.program.Stop(0) }) })
	linger := time.AfterFunc(lingerLimit, func() { stop(errLingered) })
	linger.Stop()
	defer linger.Stop()

	var unstopped harness.Work // as it was before any stop
	o.Work = t.conversation.Prompt(ctx, t.text, func(w harness.Work) {
		if ctx.Err() == nil {
			unstopped = w
		}
		if linger.Stop(); w.Concluded {
			linger.Reset(lingerLimit)
		}
		if why := t.overspent(w.Spending); why != nil {
			stop(why)
		}
		t.saveProgress(w.Progress)
	})
	if !keepProgram() {
		o.stopped = context.Cause(ctx)
	}
	if t.stopProgram(); o.stopped != nil || o.Unfinished {
		proc.KillMarked(t.record.Mark())
	}
	if _, limited := errors.AsType[limitError](o.stopped); limited && unstopped.Concluded {
		unstopped.Tokens = o.Tokens
		return outcome{Work: unstopped, lingered: o.stopped}
	}
	return o
}

// saveProgress leaves out a sign of work that only follows another.
func (t *turn) saveProgress(p tick.Progress) {
	p.Error = tick.TurnError{} // it may hold a secret, and comes with the end
	if now := time.Now(); p != t.record.Progress || now.Sub(t.record.Active).Abs() >= time.Second {
		t.record.Progress, t.record.Active = p, now
		_ = t.record.Save(t.agent.Folder) // the limits do not rest on it
	}
}
