// Package messages holds the commands that put text in an agent's inbox, list it, and
// take the agent's own words to its human.
package messages

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/scheduler"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// A Receipt stands for a message, or a job's run, that has been saved.
type Receipt struct {
	Agent *agent.Agent
	// Job is the message's ID or the job's name. N is the run's number, or 0 for any.
	Job string
	N   uint64
}

func (r Receipt) is(job string, n uint64) bool { return job == r.Job && (r.N == 0 || n == r.N) }

func (r Receipt) in(s tick.State) (tick.Run, bool) {
	return s.Inbox.Find(func(run tick.Run) bool { return r.is(run.Job, run.N) })
}

func (r Receipt) isWaiting(s tick.State) bool {
	run, open := r.in(s)
	return open && run.Phase == tick.RunWaiting
}

// Fate says how the run has ended, or that it has not.
func (r Receipt) Fate() string {
	if ended, found := r.result(); found {
		return "on record as " + string(ended.Outcome)
	}
	return "in the inbox"
}

func (r Receipt) result() (inbox.Record, bool) {
	return r.Agent.Results().Find(time.Time{}, func(e inbox.Record) bool { return e.Kind == tick.Job && r.is(e.Job, e.N) })
}

// Dispatch delivers what is due, up to this run, if no scheduler is there to do so.
// If the run will not leave soon, it writes why to notes. The run is saved, so nothing
// here is an error, which would have the caller send it again.
func (r Receipt) Dispatch(ctx context.Context, notes io.Writer) {
	a := r.Agent
	state := daemon.AskInbox(ctx, a.Home, unit.Heartbeat)
	for serve := state != daemon.Running; serve && ctx.Err() == nil; {
		_, acted, err := scheduler.Serve(ctx, a)
		if err != nil {
			fmt.Fprintf(notes, "Warning: %s.\n", plain.Line(fault.Sentence(err)))
		}
		s, _ := a.Store.Load() // Serve has reported that
		serve = acted && err == nil && r.isWaiting(s)
	}
	if waits := r.explain(ctx, notes); waits && state != daemon.Running {
		fmt.Fprintln(notes, Unserved(state, "it leaves"))
	}
}

// explain reports whether the run waits, and writes the cause unless that passes in a moment.
func (r Receipt) explain(ctx context.Context, notes io.Writer) (waits bool) {
	v := r.Agent.Observe(ctx)
	if !r.isWaiting(v.State) {
		return false
	}
	run, _ := r.in(v.State)
	if why := whyWaits(r.Agent, v, run); why.Reason != queued && why.Reason != tick.Outstanding && why.Reason != tick.SlowDelivery {
		fmt.Fprintf(notes, "It waits in the inbox: %s.\n", strings.TrimSuffix(plain.Line(installed.Spell(why.Detail)), "."))
	}
	return true
}

// Unserved returns the warning for a scheduler that is in no state to serve the inbox.
func Unserved(scheduler daemon.State, what string) string {
	fix := "`watchdog restart`"
	if scheduler == daemon.Down {
		fix = "`watchdog install`, or `heartbeat run`"
	}
	return installed.Spell(fmt.Sprintf("Warning: the scheduler is %s, and %s only once it is at work; run %s.", scheduler, what, fix))
}

const (
	lookPace = 50 * time.Millisecond
	// askPace is that for seeing whether a scheduler has come or gone.
	askPace = 2 * time.Second
)

// Await returns the run's reply, or why the model gave none. With a timeout of 0,
// it waits until the run ends. A delivery that it has begun is not cut short by the timeout.
func (r Receipt) Await(ctx context.Context, timeout time.Duration, notes io.Writer) (reply string, err error) {
	r.explain(ctx, notes)
	a, waiting := r.Agent, ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var (
		asked  time.Time
		served bool
	)
	over := clock.Poll(waiting, lookPace, func() bool {
		if time.Since(asked) > askPace {
			asked, served = time.Now(), daemon.AskInbox(ctx, a.Home, unit.Heartbeat) == daemon.Running
		}
		if !served {
			_, _, _ = scheduler.Serve(ctx, a) // it is tried again, and the inbox says why it waits
		}
		var s tick.State
		s, err = a.Store.Load()
		_, open := r.in(s)
		return !open
	})
	if err != nil {
		return "", err
	} else if !over {
		return "", r.unfinished(context.WithoutCancel(ctx))
	}
	switch ended, found := r.result(); {
	case !found:
		return "", fault.New("%s has ended, and its result is no longer kept", r.Job)
	case ended.Outcome != tick.RunAnswered:
		return "", fault.New("%s", ended.Sentence(a.Policy()))
	default:
		return ended.Reply, nil
	}
}

func (r Receipt) unfinished(ctx context.Context) error {
	a := r.Agent
	v := a.Observe(ctx)
	run, _ := r.in(v.State)
	if !r.isWaiting(v.State) {
		return fault.New("no answer yet: %s is with the agent", r.Job).Try("`watchdog log %s --replies` will have the reply", a.Name)
	}
	return fault.New("no answer yet: %s waits in the inbox: %s", r.Job, whyWaits(a, v, run).Detail).
		Try("it is still sent, unless you run `heartbeat cancel %s %s`", a.Name, r.Job)
}

// ParseAt reads the time of a reminder. The name is that of the flag or argument.
func ParseAt(name, text string, now time.Time) (time.Time, error) {
	at, err := schedule.ParseWhen(text, now, schedule.Ahead)
	if err != nil {
		return at, fault.Usage("%s %q: %w", name, text, err)
	}
	if at.Before(now) {
		return at, fault.Usage("%s %q is in the past: it is now %s", name, text, now.Format("2006-01-02 15:04 MST")).
			Try("give a later time")
	}
	return at, nil
}
