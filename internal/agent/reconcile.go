package agent

import (
	"context"
	"errors"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// Reconcile brings the state up to date with the world, and returns the view of
// it. Both daemons do this first in each step, so that either can serve alone.
// If a prompt is still being saved, or the conversation is between two states,
// again says how soon to call again.
func (a *Agent) Reconcile(ctx context.Context) (v View, again time.Duration) {
	s, err := a.Load(ctx)
	if err != nil {
		return unreadable(a, err), 0
	}
	s = a.undoRollback(ctx, s)
	// Each change is tried again on the next call, so one that fails is passed over.
	try := func(change func(*Txn) error) {
		if saved, err := a.Update(ctx, change); err == nil {
			s = saved
		}
	}
	// when makes a change if it is needed, both now and once the lock is held.
	when := func(needed func(*tick.State) bool, change func(*Txn)) bool {
		if !needed(&s) {
			return false
		}
		try(func(t *Txn) error {
			if needed(t.State) {
				change(t)
			}
			return nil
		})
		return true
	}

	if s.Lease.Terms != a.Terms() {
		try((*Txn).takeTerms)
	}
	// A standby gets the newest prompt when it takes over.
	if text, wait, err := prompt.Read(a.Settings.Prompt); err == nil && s.Sharing.Holds(a.Now().Instant) {
		if current, _ := a.Prompt(s.Lease); current.Text != text {
			if again = wait; wait == 0 {
				try((*Txn).takePrompt)
			}
		}
	}
	when(func(s *tick.State) bool { return s.Lease.Pause.RanOut(a.Now().Wall) }, func(t *Txn) {
		t.Resume(t.Now)
		t.Note(journal.Entry{Event: journal.Resume, Detail: "the pause ran out"})
	})
	when(func(s *tick.State) bool { return a.Ended(s.Deliveries.Current.Sender) }, (*Txn).Abandon)

	// What a look has found holds only for the owner and the turn that it saw.
	v = judge(ctx, a, s)
	follow := ownerChange(ctx, a, v)
	if when(func(s *tick.State) bool { return follow != nil && s.Lease.Owner.Session == v.State.Lease.Owner.Session }, follow) {
		v = judge(ctx, a, s)
	}
	if watch := s.Turns.Watch; s.Watching() && worthSaving(watch, v, a.Policy()) {
		if sweeper, ok := a.Harness.(harness.Sweeper); ok && v.progress.Error.Reason == tick.CutShort {
			sweeper.Sweep(a.Site())
		}
		when(func(s *tick.State) bool { return s.Turns.Watch.Same(watch) }, func(t *Txn) {
			t.NoteEnding(t.FollowTurn(v.progress, v.Presence, a.Policy(), t.Now))
		})
		v = judge(ctx, a, s)
	}
	turn := v.State.Ledger.Turn
	if when(func(s *tick.State) bool { return v.Failure != nil && !turn.At.IsZero() && s.Ledger.Turn == turn }, func(t *Txn) { t.EndTurn(tick.Ending{Error: v.Failure}) }) {
		v = judge(ctx, a, s)
	}
	untended := func(s *tick.State) bool {
		tended := *s
		return s.Lease.Owner.Session == v.State.Lease.Owner.Session && tended.TendInbox(a.Policy(), a.Facts(v))
	}
	if when(untended, func(t *Txn) { t.tendInbox(a.Facts(v)) }) {
		v = judge(ctx, a, s)
	}
	trackHold := func(s *tick.State) { s.TrackHold(v.Judgement.Verdict, v.Presence, a.Policy(), v.Now.Instant) }
	tracked := s
	trackHold(&tracked)
	when(func(s *tick.State) bool {
		return s.Ledger.Hold == v.State.Ledger.Hold && s.Ledger.Hold != tracked.Ledger.Hold
	}, func(t *Txn) { trackHold(t.State) })

	if again == 0 && unsettled(a, v) {
		again = time.Second
	}
	return v, again
}

// unsettled reports whether the conversation may change with no event to say so.
func unsettled(a *Agent, v View) bool {
	turn := v.State.Ledger.Turn.At
	mayFail := a.Harness.Traits().SilentFailures && !turn.IsZero() && (v.Occupied() || v.Now.Since(turn) < a.Policy().Settle())
	return mayFail || v.Reason == harness.Transient
}

// Refresh is [Agent.Reconcile] for a command, which can wait for a prompt to be saved.
func (a *Agent) Refresh(ctx context.Context) View {
	v, again := a.Reconcile(ctx)
	if again > 0 {
		time.Sleep(again)
		v, _ = a.Reconcile(ctx)
	}
	return v
}

// Load reads the state. An agent that has none is armed first.
func (a *Agent) Load(ctx context.Context) (tick.State, error) {
	s, err := a.Store.Load()
	if errors.Is(err, tick.ErrNotArmed) {
		s, err = rebuild(ctx, a, func(t *Txn, whole bool) error {
			if whole {
				return nil // the other daemon was first
			}
			t.agree()
			return t.arm("a new agent")
		})
	}
	if err != nil {
		return s, withHint(err, a.Name)
	}
	saveLastGood(a)
	return s, nil
}
