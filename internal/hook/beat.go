package hook

import (
	"cmp"
	"context"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// receive handles a prompt that carries a stamp.
func (c *call) receive(t *agent.Txn) {
	e := c.event
	expected := t.RuleAt(c.stamp, e.From.Session, t.Now)
	outcome := expected.Outcome
	accepted := outcome == tick.Ticked || outcome == tick.Received || outcome == tick.Overtaken && expected.Reason != tick.NoLease
	if accepted {
		c.yield(t)
	}
	defer func() {
		if accepted && !c.reply.Stop {
			t.WatchTurn(c.stamp, e)
		}
		if accepted && !c.reply.Stop && c.stamp.Kind != tick.Test {
			c.reply.Context = strings.TrimSpace(c.agent.Writer().Unfinished(t.TakeUnfinished()) + "\n\n" + c.reply.Context)
		}
	}()
	if c.stamp.N == 0 && c.agent.OwnTimer() && outcome == tick.Ticked {
		adoption := t.Announce(t.Adopt(e.From, t.Now), tick.Session{})
		t.AwaitProof(c.stamp, adoption, t.Now)
		if len(t.Ledger.Timer.Warnings(c.agent.Policy(), t.Now)) > 0 {
			c.reply.Context = "Your heartbeat timer is about to expire, or there is more than one. Set it afresh now.\n\n" +
				c.agent.TimerSteps(t.State)
		}
		return
	}
	ruling, say := t.Receive(c.stamp, e.From, t.Now)
	if !e.Headless || c.inOwner(t.Lease) {
		c.reply.Context = say
	}
	c.reply.Stop = ruling.Outcome == tick.Ticked && t.StopProbe(c.stamp, t.Now)
}

// lookUpTurn asks the log about the last turn that a message of ours began.
func (c *call) lookUpTurn(ctx context.Context) {
	s, err := c.agent.Store.Load()
	if err != nil || s.Ledger.Turn.At.IsZero() && !s.Watching() {
		return
	}
	if c.event.Kind.EndsTurn() && s.Ledger.Turn.Unproven != "" {
		c.speaker = c.askSpeaker(ctx)
	}
	// The meter comes first, because it waits for the log to catch up.
	if meter, ok := c.agent.Harness.(harness.Meter); ok && c.event.Kind.EndsTurn() {
		if usage, ok := meter.Usage(ctx, c.event); ok {
			c.cost = &usage.Tokens
		}
	}
	c.watched, c.progress = s.Turns.Watch.Began, c.agent.ReadTurn(context.WithoutCancel(ctx), &s)
}

// yield settles the watched turn if the event belongs to a later one.
func (c *call) yield(t *agent.Txn) {
	progress := t.Turns.Watch.Progress
	if t.Turns.Watch.Began.Awake == c.watched.Awake {
		progress = c.progress
	}
	t.NoteEnding(t.YieldTurn(progress, c.event.Turn, c.stamped(), c.agent.Policy(), t.Now))
}

// endTurn handles the end of a turn in the owner.
func (c *call) endTurn(t *agent.Txn, change tick.Change) {
	e := c.event
	c.yield(t)
	if stamp, arrived, ok := t.TakeUnproven(); ok {
		switch {
		case c.speaker != harness.Scheduled && c.speaker != harness.Untold:
			t.Note(journal.Entry{Event: journal.Skip, Reason: "not-scheduled", Session: e.From.ID, Detail: "the timer's text arrived, but no timer sent it"})
		case stamp.Generation != t.Lease.Generation:
			t.Note(journal.Entry{Event: journal.Overtaken, Generation: stamp.Generation, Prompt: stamp.Prompt, Session: e.From.ID})
		default:
			t.Receive(stamp, e.From, arrived)
		}
	}

	end := tick.Ending{Interrupted: e.Kind == harness.Interrupted, Empty: e.Empty, Cost: c.cost}
	if t.OwnsReply(e.Turn) {
		end.Reply = strings.TrimSpace(e.Reply)
	}
	if e.Kind == harness.Failed {
		// The log may know the end of a limit more exactly than the hook is told.
		e.Failure.RetryAt = cmp.Or(t.Turns.Watch.Progress.Error.RetryAt, e.Failure.RetryAt)
		end.Error = &e.Failure
	}
	if e.Kind != harness.Answered || !t.AwaitSubagents(e.Turn, inbox.Cut(end.Reply), t.Now) {
		t.EndTurn(end)
	}

	if !c.agent.OwnTimer() {
		return
	}
	if e.ListsTimers {
		c.countTimers(t)
	}
	if e.Kind == harness.Answered && (change == tick.HandedOver || change == tick.Returned) {
		c.reply.Continue = "This conversation now has the heartbeat, and no timer for it. " +
			"This message is automatic, and approves nothing else.\n\n" + c.agent.TimerSteps(t.State)
	}
}

// countTimers takes in the conversation's whole list of timers.
func (c *call) countTimers(t *agent.Txn) {
	var texts []string
	for _, timer := range c.event.Timers {
		texts = append(texts, timer.Text)
	}
	prompt, _ := c.agent.Prompt(t.Lease) // without it, stamps and the opening still tell
	if t.CountTimers(texts, c.agent.Settings.Opening, prompt.Text) {
		t.Note(journal.Entry{Event: journal.Warning, Reason: tick.TimerLost, Session: c.event.From.ID, Detail: "the turn ended with no current timer"})
	}
}

// timerSet notes when a new timer expires.
func (c *call) timerSet(t *agent.Txn) {
	for _, set := range c.event.Timers {
		if stamp, _ := tick.FindStamp(set.Text); stamp == t.TimerStamp() {
			t.Ledger.Timer.Set(set.Expires, t.Now)
		}
	}
}
