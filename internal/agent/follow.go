package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// ownerChange looks for a change of owner that no hook has reported, and returns
// how to make it, or nil.
func ownerChange(ctx context.Context, a *Agent, v View) func(*Txn) {
	lease := v.State.Lease
	switch {
	case v.MovedTo != nil:
		return func(t *Txn) {
			t.Meet(tick.Meeting{From: *v.MovedTo, Kinship: tick.Continuation, OwnerRests: v.Reason == harness.Resting})
			if v.MovedTo.ID != lease.Owner.ID {
				t.Ledger.Forgot() // a look does not say whether the context came along
			}
		}

	case v.Reason == tick.NoOwner:
		if live := slices.DeleteFunc(conversations(ctx, a), a.IsAnothers); len(live) == 1 {
			return func(t *Txn) { t.Announce(t.Adopt(live[0], t.Now), tick.Session{}) }
		}

	case v.Activity == tick.Absent || lease.Quit:
		if lives := a.Lenders(ctx, lease); lives != nil {
			return func(t *Txn) { t.Announce(t.Return(lease.Owner.Session, lives, t.Now), lease.Owner.Session) }
		}
		if v.Quit() && !lease.Quit {
			return func(t *Txn) { t.Announce(t.Leave(), lease.Owner.Session) }
		}
		// Closing one of two terminals on a conversation does not end it.
		for _, live := range conversations(ctx, a) {
			if live.ID == lease.Owner.ID && !live.Is(lease.Owner.Session) {
				return func(t *Txn) { t.Meet(tick.Meeting{From: live, OwnerEnded: true}) }
			}
		}
	}
	return nil
}

func conversations(ctx context.Context, a *Agent) []tick.Owner {
	finder, ok := a.Harness.(harness.Finder)
	if !ok {
		return nil
	}
	live, _ := finder.Conversations(ctx, a.Site()) // none can be followed then; a hook will tell
	return live
}

// IsAnothers reports whether we opened a conversation for another agent, to attach to it
// or to revive it. Only the user can give it to this one.
func (a *Agent) IsAnothers(o tick.Owner) bool {
	env, _ := proc.Environ(o.PID) // one that has ended is nobody's
	return o.ID != "" && slices.Contains(env, "HEARTBEAT_SESSION="+o.ID) && !slices.Contains(env, "HEARTBEAT_AGENT="+a.Name)
}

// Lenders returns a test for the past owners that could take the lease back
// now, or nil if there is none. It looks before the lock is taken.
func (a *Agent) Lenders(ctx context.Context, lease tick.Lease) func(tick.Owner) bool {
	var live []tick.Session
	for _, f := range lease.Former {
		if f.Lender && lookAt(ctx, a, f.Owner).Activity != tick.Absent {
			live = append(live, f.Session)
		}
	}
	if len(live) == 0 {
		return nil
	}
	return func(o tick.Owner) bool { return slices.Contains(live, o.Session) }
}

// Meet is [tick.State.Meet], with the change announced.
func (t *Txn) Meet(m tick.Meeting) tick.Change {
	from := t.Lease.Owner.Session
	change := t.State.Meet(m, t.Now)
	if change == tick.Refused {
		t.Note(journal.Entry{Event: journal.Warning, Reason: tick.Copied, Session: m.From.ID, Detail: "a copy of the conversation; the owner keeps the heartbeat"})
	}
	return t.Announce(change, from)
}

// Announce journals a change of ownership, and leaves word for the human.
func (t *Txn) Announce(change tick.Change, from tick.Session) tick.Change {
	lease := &t.Lease
	note := journal.Entry{Event: journal.Handover, Session: lease.Owner.ID}
	switch change {
	case tick.Adopted:
		note.Reason, note.Detail = "adopted", "the first owner"
		lease.PostNotice(fmt.Sprintf("Heartbeat %s keeps this conversation awake (%s).", lease.Agent, t.Agent.Settings.Schedule))
	case tick.Moved:
		note.Event, note.Detail = journal.Move, "from "+from.String()
		lease.PostNotice(fmt.Sprintf("Heartbeat %s has followed the conversation here.", lease.Agent))
	case tick.HandedOver:
		note.Reason, note.Detail = "taken", "from "+from.String()
		lease.PostNotice(fmt.Sprintf("Heartbeat %s has passed to this conversation, as generation %d. Session %s no longer has it.",
			lease.Agent, lease.Generation, from))
	case tick.Returned:
		note.Reason, note.Detail = "returned", "after the end of "+from.String()
		lease.PostNotice(fmt.Sprintf("Heartbeat %s is back in this conversation, as generation %d, because its copy ended.",
			lease.Agent, lease.Generation))
	case tick.Left:
		note.Event = journal.Quit
	case tick.Unchanged, tick.Refused:
		return change
	}
	t.expectNoTimer(change != tick.Moved && change != tick.Left)
	t.Note(note)
	return change
}

// expectNoTimer notes that a new owner cannot have a current timer, so that it
// is asked for one at once. Only a harness that reports timers can lift that
// before the first beat.
func (t *Txn) expectNoTimer(newOwner bool) {
	if _, reports := t.Agent.Harness.(harness.TimerHost); newOwner && reports && t.Agent.OwnTimer() {
		t.Ledger.Timer.Lose()
	}
}
