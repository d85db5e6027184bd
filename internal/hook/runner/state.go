package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/room/briefing"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/tick"
)

// This file puts the two ends of a turn on record.

// The reasons of remarks on a turn.
const (
	PermissionRefused tick.Reason = "permission-refused" // nobody was there to approve a request
	BackgroundStopped tick.Reason = "background-stopped" // work went on after the reply
)

// keyCompacted marks the address of a conversation that has yet to be briefed after a compaction.
const keyCompacted = "compacted"

// arrive records that the message is in the conversation, and adds to its text what the
// agent must know. It reports false for one that has been overtaken or taken back.
func (t *turn) arrive(ctx context.Context) (wanted bool, err error) {
	a := t.agent
	var unfinished string
	_, err = a.Update(ctx, func(x *agent.Txn) error {
		policy := a.Policy()
		if x.Watching() { // its runner was killed, and no daemon has seen that
			x.NoteEnding(x.FollowTurn(headless.CutShort(x.Turns.Watch.Progress), tick.Presence{}, policy, x.Now))
		}
		switch owner := x.Lease.Owner; {
		case t.job.Fresh:
		case !x.Lease.Owned():
			x.Announce(x.Adopt(t.owner, x.Now), owner.Session)
		case owner.ID != t.owner.ID && headless.IsNew(owner):
			x.Meet(tick.Meeting{From: t.owner, Kinship: tick.Continuation})
		}
		ruling, _ := x.Receive(t.stamp, t.owner, x.Now)
		if wanted = ruling.Outcome == tick.Ticked || ruling.Outcome == tick.Received; !wanted {
			return nil
		}
		x.State.WatchTurn(t.stamp, t.record.Turn, "", x.Now)
		if t.stamp.Kind != tick.Test && !t.job.Fresh {
			unfinished = a.Writer().Unfinished(x.TakeUnfinished())
		}
		return nil
	})
	if err != nil || !wanted {
		return false, err
	}
	t.text = strings.Join(slices.DeleteFunc(append([]string{t.text, unfinished}, t.briefing(ctx)...), func(s string) bool { return s == "" }), "\n\n")
	return true, nil
}

func (t *turn) briefing(ctx context.Context) []string {
	a := t.agent
	switch {
	case t.job.Fresh && a.Settings.Room != "":
		return []string{a.Writer().Aside(), briefing.Current(ctx, a, t.text)}
	case t.job.Fresh:
		return []string{a.Writer().Aside()}
	case a.Settings.Room == "":
		return nil
	}
	e := harness.Event{Kind: harness.Prompted, From: t.owner, Text: t.text}
	if t.owner.Address[keyCompacted] != "" {
		e.Kind = harness.Compacted
	} else if headless.IsNew(t.owner) {
		e.Kind = harness.Started
	}
	var reply harness.Reply
	_ = briefing.Handle(ctx, a, e, &reply) // without its record, the agent is briefed again
	return []string{reply.Context}
}

// finish records how the turn ended.
func (t *turn) finish(ctx context.Context, o outcome) error {
	a, end := t.agent, t.ending(o)
	o.Error = tick.TurnError{}
	_, err := a.Update(ctx, func(x *agent.Txn) error {
		if x.Turns.Watch.ID != t.record.Turn { // the agent was armed afresh
			return nil
		}
		policy := a.Policy()
		x.FollowTurn(o.Progress, tick.Presence{Activity: tick.Working}, policy, x.Now)
		t.remark(x, o)
		x.EndTurn(end)
		o.Over = true
		x.FollowTurn(o.Progress, tick.Presence{}, policy, x.Now)
		if !t.job.Fresh {
			t.keepConversation(x, o)
		}
		return nil
	})
	if err == nil && a.Settings.Room != "" && !t.job.Fresh {
		err = briefing.Handle(ctx, a, harness.Event{Kind: harness.Answered, From: t.owner, Reply: end.Reply, Work: o.Progress}, new(harness.Reply))
	}
	return err
}

func (t *turn) ending(o outcome) (end tick.Ending) {
	if o.Metered {
		end.Cost = &o.Tokens
	}
	var failure tick.TurnError
	switch limit, limited := errors.AsType[limitError](o.stopped); {
	// A beat that meets the cap, or the end of the grant, has not failed, and a retry would not help.
	case errors.Is(o.stopped, ErrInterrupted), (limit.Reason == tick.TokenCap || limit.Reason == tick.NoLease) && t.stamp.Kind != tick.Job:
		end.Interrupted = true
		return end
	case limited:
		failure.Problem = tick.Problem(limit)
	case o.stopped != nil:
		failure = headless.CutShort(o.Progress).Error
	case o.Error.Reason != "":
		failure = o.Error
	case o.Unfinished:
		failure.Problem = tick.Problem{Reason: tick.CutShort, Detail: fmt.Sprintf("the program ended before the turn was over, so it may be half done (%v)",
			cmp.Or(t.program.Err(), errors.New("exit status 0")))}
	default:
		end.Reply = strings.TrimSpace(t.vars.Mask(o.Reply))
		end.Empty = end.Reply == ""
		return end
	}
	failure.Detail = t.vars.Mask(failure.Detail)
	end.Error = &failure
	return end
}

// remark notes what the turn's outcome does not show.
func (t *turn) remark(x *agent.Txn, o outcome) {
	note := func(what tick.Problem, cost *tick.Tokens) {
		x.Note(journal.Entry{Event: journal.Warning, N: t.stamp.N, Job: t.job.Name, Reason: what.Reason, Detail: what.Detail, Tokens: cost})
		if what.Reason != tick.TokenCap && what.Reason != tick.NoLease { // the watchdog tells of those by itself
			x.Remark(what, x.Now)
		}
	}
	if n := len(o.Refused); n > 0 {
		request := redact.Command(t.vars.Mask(o.Refused[0]))
		if n > 1 {
			request += fmt.Sprintf(", and %d more", n-1)
		}
		note(tick.Problem{Reason: PermissionRefused, Detail: fmt.Sprintf(
			"a turn asked for a permission, and was refused: %s; allow it in args or the program's settings, or do it yourself with `heartbeat attach %s`",
			request, t.agent.Name)}, nil)
	}
	if o.lingered != nil {
		note(tick.Problem{Reason: BackgroundStopped, Detail: fmt.Sprintf(
			"a turn had replied, and left work running in the background: %v; start a server as a service of its own", o.lingered)}, nil)
	}
	if limit, limited := errors.AsType[limitError](o.stopped); limited && t.stamp.Kind != tick.Job {
		what, cost := tick.Problem{Reason: limit.Reason, Detail: fmt.Sprintf("a %s went too far: %s", t.stamp.Kind, limit.Detail)}, &o.Tokens
		switch limit.Reason {
		case tick.NoLease:
			what.Detail = fmt.Sprintf("a %s was under way, and %s", t.stamp.Kind, limit.Detail)
		case tick.TokenCap:
		default: // its failure has the cost
			cost = nil
		}
		note(what, cost)
	}
}

// keepConversation saves what the turn has shown of its conversation.
func (t *turn) keepConversation(x *agent.Txn, o outcome) {
	owner := t.owner
	owner.Address = owner.Address.With(t.conversation.Owner().Address)
	if o.Compacted {
		owner.Address = owner.Address.With(tick.Address{keyCompacted: "yes"})
		x.Ledger.Forgot()
		x.Note(journal.Entry{Event: journal.Compaction, Session: owner.ID})
	} else if owner.Address[keyCompacted] != "" && o.Replies > 0 {
		owner.Address = owner.Address.With(tick.Address{keyCompacted: ""})
	}
	if x.Lease.Owner.Is(owner.Session) {
		x.Meet(tick.Meeting{From: headless.MarkNew(owner, headless.IsNew(t.owner) && o.Replies == 0)})
	}
}
