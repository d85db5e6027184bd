package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// lookLimit keeps a harness that does not answer from hanging status.
const lookLimit = 5 * time.Second

// A View is everything known about an agent at one moment.
type View struct {
	State tick.State
	// Err is set if the state could not be read. State is then empty.
	Err error
	harness.Observation
	Now       tick.Moment
	Judgement tick.Judgement

	progress tick.Progress // of the watched turn; State already has it
}

// Observe looks at the agent and judges it. It changes nothing.
func (a *Agent) Observe(ctx context.Context) View {
	s, err := a.Store.Load()
	if err != nil {
		return unreadable(a, err)
	}
	return judge(ctx, a, s)
}

func judge(ctx context.Context, a *Agent, s tick.State) View {
	v := View{State: s, Observation: lookAtOwner(ctx, a, s.Lease), Now: a.Now()}
	v.progress = a.ReadTurn(ctx, &s)
	v.State.FollowTurn(v.progress, v.Presence, a.Policy(), v.Now.Instant)
	v.Judgement = tick.Judge(v.State, a.Policy(), v.Presence, v.Now)
	v.Judgement.Problem = nameHooks(a, s.Lease.Owner, v.Judgement.Problem)
	if v.Judgement.Verdict == tick.Stale {
		// Silence proves nothing where a tick could not have been written.
		if err := a.Writable(); err != nil {
			v.Judgement = unknown(a, tick.CannotWrite, err, v.Now)
		}
	}
	if verdict := v.Judgement.Verdict; verdict != tick.Paused && verdict != tick.Gone {
		if err := heldUp(a); err != nil {
			v.Judgement = unknown(a, OpenBlocked, err, v.Now)
		}
	}
	return v
}

func unknown(a *Agent, reason tick.Reason, err error, now tick.Moment) tick.Judgement {
	return tick.Judgement{
		Verdict: tick.Unknown, Problem: tick.Problem{Reason: reason, Detail: fault.Sentence(err)},
		Urgent: true, Review: now.Wall.Add(a.Policy().Settle()),
	}
}

// withHint adds the fix to an error from the store.
func withHint(err error, name string) error {
	switch {
	case errors.Is(err, tick.ErrNotArmed):
		return fault.New("%w", err).Try("start a daemon, or run `heartbeat arm %s`", name)
	case errors.As(err, new(*tick.DamagedError)):
		return fault.New("%w", err).Try("`heartbeat arm %s` repairs it", name)
	case errors.As(err, new(*tick.FormatError)):
		return fault.New("%w", err).Try("upgrade heartbeat and watchdog")
	case errors.Is(err, tick.ErrLockStuck):
		return fault.New("%w", err).Try("look for a stopped heartbeat or watchdog process, and continue or end it")
	}
	return files.Explain(err)
}

func lookAtOwner(ctx context.Context, a *Agent, lease tick.Lease) harness.Observation {
	if a.Hosted() && !lease.Owned() {
		return harness.Observation{Presence: tick.Presence{Reason: tick.NoOwner, Detail: fmt.Sprintf(
			"no conversation has this heartbeat yet; start %s in %s", a.Settings.Harness, a.Settings.Dir)}}
	}
	return lookAt(ctx, a, lease.Owner)
}

// Look returns what a conversation is doing now.
func (a *Agent) Look(ctx context.Context, owner tick.Owner) tick.Presence {
	return lookAt(ctx, a, owner).Presence
}

// lookAt asks the harness about a conversation, and checks its answer against the process.
func lookAt(ctx context.Context, a *Agent, owner tick.Owner) harness.Observation {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	seen := a.Harness.Look(ctx, a.Site(), owner)
	if owner.PID == 0 || seen.MovedTo != nil {
		return seen
	}
	switch info, err := a.Find(owner.PID, owner.Started); {
	case seen.Activity == tick.Absent, seen.Reason == harness.Transient, seen.Reason == harness.Resting:
	case errors.Is(err, proc.ErrGone):
		seen.Presence = tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded, Detail: fmt.Sprintf(
			"the owner's process (pid %d) has ended; resume the conversation", owner.PID)}
	case err != nil:
		seen.Presence = tick.Presence{Activity: tick.Unseen, Reason: tick.CannotRead, Detail: err.Error()}
	case info.Stopped && seen.Activity == tick.Working:
		seen.Presence = tick.Presence{} // a turn that cannot move excuses nothing
	}
	return seen
}
