package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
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
}

// Occupied reports whether a message would have to wait.
func (v View) Occupied() bool { return v.Activity == tick.Working || v.Activity == tick.Obstructed }

// Observe looks at the agent and judges it. It changes nothing.
func (a *Agent) Observe(ctx context.Context) View {
	s, err := a.Store.Load()
	if err != nil {
		return a.blind(err)
	}
	return a.judge(ctx, s)
}

func (a *Agent) judge(ctx context.Context, s tick.State) View {
	v := View{State: s, Observation: a.look(ctx, s.Lease), Now: a.Now()}
	v.Judgement = tick.Judge(s, a.Policy(), v.Presence, v.Now)
	if v.Judgement.Verdict == tick.Stale {
		// Silence proves nothing where a tick could not have been written.
		if err := a.Writable(); err != nil {
			v.Judgement = a.unknown(tick.CannotWrite, err, v.Now)
		}
	}
	return v
}

// blind is the view of an agent whose state cannot be read.
func (a *Agent) blind(err error) View {
	reason := tick.CannotRead
	switch {
	case errors.Is(err, tick.ErrNotArmed):
		reason = tick.NotArmed
	case errors.As(err, new(*tick.DamagedError)):
		reason = tick.DamagedState
	case errors.As(err, new(*tick.FormatError)):
		reason = tick.NewerFormat
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EROFS):
		reason = tick.CannotWrite
	}
	v := View{Err: a.explain(err), Now: a.Now()}
	v.Judgement = a.unknown(reason, v.Err, v.Now)
	return v
}

func (a *Agent) unknown(reason tick.Reason, err error, now tick.Moment) tick.Judgement {
	return tick.Judgement{
		Verdict: tick.Unknown, Problem: tick.Problem{Reason: reason, Detail: fault.Sentence(err)},
		Urgent: true, Review: now.Wall.Add(a.Policy().Settle()),
	}
}

// explain adds the fix to an error from the store.
func (a *Agent) explain(err error) error {
	switch {
	case errors.Is(err, tick.ErrNotArmed):
		return fault.New("%w", err).Try("start a daemon, or run `heartbeat arm %s`", a.Name)
	case errors.As(err, new(*tick.DamagedError)):
		return fault.New("%w", err).Try("`heartbeat arm %s` repairs it", a.Name)
	case errors.As(err, new(*tick.FormatError)):
		return fault.New("%w", err).Try("upgrade heartbeat and watchdog")
	case errors.Is(err, tick.ErrLockStuck):
		return fault.New("%w", err).Try("look for a stopped heartbeat or watchdog process, and continue or end it")
	}
	return err
}

// Writable reports why the state could not be saved, without trying to.
func (a *Agent) Writable() error {
	var disk unix.Statfs_t
	if err := unix.Statfs(a.Folder, &disk); err == nil && disk.Blocks > 0 && disk.Bavail == 0 {
		return fault.New("the disk that holds %s is full", a.Folder).Try("free some space")
	}
	if err := unix.Access(a.Folder, unix.W_OK); err != nil {
		return fault.New("cannot write to %s: %w", a.Folder, err).Try("make it writable")
	}
	return nil
}

// look asks the harness about the owner, and checks its answer against the process.
func (a *Agent) look(ctx context.Context, lease tick.Lease) harness.Observation {
	if _, hosted := a.Host(); hosted && !lease.Owned() {
		return harness.Observation{Presence: tick.Presence{Reason: tick.NoOwner, Detail: fmt.Sprintf(
			"no conversation has this heartbeat yet; start %s in %s", a.Settings.Harness, a.Settings.Dir)}}
	}
	return a.lookAt(ctx, lease.Owner)
}

func (a *Agent) lookAt(ctx context.Context, owner tick.Owner) harness.Observation {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	sight := a.Harness.Look(ctx, a.Site(), owner)
	if owner.PID == 0 || sight.MovedTo != nil {
		return sight
	}
	switch info, err := a.Find(owner.PID, owner.Started); {
	case sight.Activity == tick.Absent, sight.Reason == harness.Transient:
	case errors.Is(err, proc.ErrGone):
		sight.Presence = tick.Presence{Activity: tick.Absent, Reason: tick.ProcessEnded, Detail: fmt.Sprintf(
			"the owner's process (pid %d) has ended; resume the conversation", owner.PID)}
	case err != nil:
		sight.Presence = tick.Presence{Activity: tick.Unseen, Reason: tick.CannotRead, Detail: err.Error()}
	case info.Stopped && sight.Activity == tick.Working:
		sight.Presence = tick.Presence{} // a turn that cannot move excuses nothing
	}
	return sight
}
