package agent

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// An Arming is a request for a new generation.
type Arming struct {
	// Owner takes the lease. If it is nil, the owner stays.
	Owner *tick.Owner
	// Caller, if set, is the conversation that asks. It must be the owner.
	Caller *tick.Session
	// Fresh drops what an earlier agent of the same name left behind.
	Fresh bool
}

// Arm starts a new generation, and repairs a damaged state on the way.
func (a *Agent) Arm(ctx context.Context, req Arming) (tick.State, error) {
	if _, wait, _ := prompt.Read(a.Settings.Prompt); !req.Fresh {
		time.Sleep(wait) // or the prompt just saved would start a second generation
	}
	s, err := rebuild(ctx, a, func(t *Txn, whole bool) error {
		if req.Fresh {
			t.Reset()
		}
		t.agree()
		lease := t.Lease
		if req.Caller != nil && lease.Owned() && !lease.Owner.Is(*req.Caller) {
			return fault.New("this conversation does not own the heartbeat %q", a.Name).
				Try("leave it to its owner, session %s; only your human should move it", lease.Owner.Session)
		}
		t.Request(tick.CauseArmed, "", t.Now)
		if req.Owner != nil {
			return t.transfer(*req.Owner)
		}
		if !whole && lease.Generation > 0 {
			return t.arm("the state was repaired")
		}
		return t.arm("")
	})
	if err == nil {
		saveLastGood(a)
	}
	return s, err
}

// arm starts a generation with the newest prompt that can be read.
func (t *Txn) arm(detail string) error {
	version, err := t.newestPrompt()
	if err != nil {
		return err
	}
	t.Arm(version.Name, t.Now)
	t.Note(journal.Entry{Event: journal.Arm, Session: t.Lease.Owner.ID, Detail: detail})
	return nil
}

func (t *Txn) transfer(to tick.Owner) error {
	version, err := t.newestPrompt()
	if err != nil {
		return err
	}
	from := t.Lease.Owner.Session
	t.ArmFor(to, version.Name, t.Now)
	if from == (tick.Session{}) || from.Is(to.Session) {
		t.Note(journal.Entry{Event: journal.Arm, Session: to.ID})
		t.expectNoTimer(!from.Is(to.Session))
	} else {
		t.Announce(tick.HandedOver, from)
	}
	return nil
}
