package agent

import (
	"context"
	"errors"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// Reconcile brings the state up to date with the world, and returns the view of it:
// it arms a new agent, takes in new terms and a saved prompt, ends a timed pause,
// and follows the owner. If a prompt is still being saved, or the conversation
// is between two states, again says how soon to call again.
func (a *Agent) Reconcile(ctx context.Context) (v View, again time.Duration) {
	s, err := a.Load(ctx)
	if err != nil {
		return a.blind(err), 0
	}
	// Each step is done again on the next call, so one that fails is passed over.
	keep := func(next tick.State, err error) {
		if err == nil {
			s = next
		}
	}
	if s.Lease.Terms != a.Terms() {
		keep(a.Update(ctx, (*Txn).takeTerms))
	}
	text, again, err := prompt.Read(a.Settings.Prompt)
	if err == nil && !a.isCurrent(s.Lease, text) {
		if again == 0 {
			keep(a.Update(ctx, func(t *Txn) error { return t.takePrompt() }))
		}
	} else {
		again = 0
	}
	if expired(s.Lease.Pause, a.Now().Wall) {
		keep(a.Update(ctx, func(t *Txn) error {
			if expired(t.Lease.Pause, t.Now.Wall) {
				t.resume("the pause ran out")
			}
			return nil
		}))
	}

	v = a.judge(ctx, s)
	if follow := a.trail(ctx, v); follow != nil {
		keep(a.Update(ctx, func(t *Txn) error {
			if t.Lease.Owner.Session == s.Lease.Owner.Session {
				follow(t)
			}
			return nil
		}))
		v = a.judge(ctx, s)
	}
	if v.Failure != nil && !s.Ledger.Turn.At.IsZero() {
		keep(a.Update(ctx, func(t *Txn) error {
			if t.Ledger.Turn == s.Ledger.Turn {
				t.EndTurn(v.Failure, nil)
			}
			return nil
		}))
		v = a.judge(ctx, s)
	}
	if again == 0 && a.unsettled(v) {
		again = time.Second
	}
	return v, again
}

// unsettled reports whether the conversation may change with no event to say so.
func (a *Agent) unsettled(v View) bool {
	turn := v.State.Ledger.Turn.At
	mayFail := a.Harness.Traits().SilentFailures && !turn.IsZero() && (v.Occupied() || v.Now.Since(turn) < a.Policy().Settle())
	return mayFail || v.Reason == harness.Transient
}

// Refresh is [Agent.Reconcile] for a command, which can wait for a prompt to be saved.
func (a *Agent) Refresh(ctx context.Context) (View, error) {
	v, again := a.Reconcile(ctx)
	if again > 0 {
		time.Sleep(again)
		v, _ = a.Reconcile(ctx)
	}
	return v, v.Err
}

// Load reads the state. An agent that has none is armed first.
func (a *Agent) Load(ctx context.Context) (tick.State, error) {
	s, err := a.Store.Load()
	if errors.Is(err, tick.ErrNotArmed) {
		s, err = a.rebuild(ctx, func(t *Txn, whole bool) error {
			if whole {
				return nil // the other daemon was first
			}
			t.agree()
			return t.arm("a new agent")
		})
	}
	if err != nil {
		return s, a.explain(err)
	}
	a.keepSettings()
	return s, nil
}

func (a *Agent) keepSettings() {
	if a.kept {
		return
	}
	old, _ := textfile.Read(a.File(lastGood), 3*config.MaxFile)
	a.kept = old.Text == a.text || home.WriteText(a.File(lastGood), a.text) == nil
}
