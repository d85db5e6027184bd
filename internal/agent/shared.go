package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// ErrElsewhere is wrapped in the error for work that is given to a standby.
var ErrElsewhere = errors.New("is on another machine")

// Holds reports whether the agent is this machine's to serve, as of now.
func (a *Agent) Holds() bool {
	if !a.Settings.Shared {
		return true
	}
	s, err := a.Store.Load()
	return err == nil && s.Sharing.Holds(a.Now().Instant)
}

// AwaitLoss waits until a shared agent is no longer this machine's to serve. It reports
// false if ctx ends first, and at once for an agent that is not shared.
func (a *Agent) AwaitLoss(ctx context.Context) bool {
	const pace = 200 * time.Millisecond // well inside the margin of the shortest cluster_ttl
	return a.Settings.Shared && clock.Poll(ctx, pace, func() bool { return !a.Holds() })
}

// CanStart reports whether this machine can run the agent with no human there.
func (a *Agent) CanStart() bool {
	return a.Headless() || a.Settings.Deliver != nil || a.Settings.Revive.Command != nil
}

// AwaitRecord gives the watchdog a moment to record a generation that has just begun.
func (a *Agent) AwaitRecord(ctx context.Context) {
	const pace, limit = 20 * time.Millisecond, 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	clock.Poll(ctx, pace, func() bool {
		s, _ := a.Store.Load() // the caller meets that error too
		j, _ := s.Unheld(a.Now().Instant)
		return j.Reason != tick.Unrecorded
	})
}

// elsewhere refuses work that would wait here while the agent runs on another machine.
func (t *Txn) elsewhere() error {
	if holder := t.Sharing.Grant.Holder; t.Sharing.Role(t.Now) == tick.StandingBy && holder != "" {
		return fault.New("%s %w, %s", t.Agent.Name, ErrElsewhere, holder).
			Try("run this there, or move the agent with `heartbeat arm %s --here`", t.Agent.Name)
	}
	return nil
}

// Follow is [tick.State.Follow], with a change of holder in the journal.
func (t *Txn) Follow(epoch string, role tick.Role, holder string, r tick.Record) {
	before := t.Sharing.Grant
	t.State.Follow(epoch, role, holder, r)
	if holder != "" && holder != before.Holder {
		t.Note(journal.Entry{Event: journal.Standby, Generation: r.Generation, Detail: holder + " has the agent"})
	}
}

// Keep is [tick.State.Keep], with the start or the end of a gap in the journal.
func (t *Txn) Keep(epoch string, r tick.Record) {
	held := t.Sharing.Grant.Epoch == epoch && t.Sharing.Grant.Role == tick.Owning
	if t.State.Keep(epoch, r, t.Now); !held {
		t.Note(journal.Entry{Event: journal.Takeover, Reason: "kept", Detail: r.Machine + " has the agent, and no other machine has had it meanwhile"})
	}
}

// TakeOver is [tick.State.TakeOver] with the newest prompt.
func (t *Txn) TakeOver(epoch string, last, taken tick.Record) error {
	version, err := t.newestPrompt()
	if err != nil {
		return err
	}
	a := t.Agent
	t.State.TakeOver(epoch, last, taken, version.Name, a.Policy(), a.Facts(View{Now: a.Now()}))
	detail := fmt.Sprintf("%s has taken the agent over from %s", taken.Machine, last.Machine)
	if last.Doubt {
		detail = taken.Machine + " has the agent, after the cluster lost its data"
	}
	t.Note(journal.Entry{Event: journal.Takeover, Detail: detail})
	return nil
}
