// Package hook is the part of the heartbeat that runs inside a conversation.
// It takes a harness's events in their neutral form, and is the only writer of
// ticks.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

// lookupLimit leaves the hook time to take the lock and save.
const lookupLimit = 2500 * time.Millisecond

// A call is one event on its way through the hook.
type call struct {
	agent *agent.Agent
	event harness.Event
	reply harness.Reply

	stamp   tick.Stamp // zero unless a prompt carries one of this agent's
	meeting tick.Meeting
	speaker harness.Speaker
	cost    *tick.Tokens // of the turn that ends, where the harness says
	lenders func(tick.Owner) bool

	adoptable bool         // the session has just started, and may have a lease that is free
	absent    tick.Session // the owner, if a look has found that its conversation has ended

	watched  tick.Instant  // when the watched turn began
	progress tick.Progress // of that turn
}

// Serve reads one event from the agent's harness, and writes the reply.
func Serve(ctx context.Context, a *agent.Agent, input io.Reader, output io.Writer) error {
	codec, e, err := decode(a, input)
	if err != nil {
		return err
	}
	// The harness may have its own business with an event that we could not record.
	reply, err := Handle(ctx, a, e)
	err = errors.Join(codec.Respond(a.Site(), e, reply, output), err)
	if e.Kind == harness.Closed {
		// This comes last, so that the daemons find what the harness has noted.
		a.Store.Touch()
	}
	return err
}

func decode(a *agent.Agent, input io.Reader) (harness.HookCodec, harness.Event, error) {
	codec, ok := a.Harness.(harness.HookCodec)
	if !ok {
		return nil, harness.Event{}, fmt.Errorf("the %s harness has no hooks", a.Settings.Harness)
	}
	e, err := codec.Decode(a.Site(), input)
	return codec, e, err
}

// Handle records an event, and returns what to say to it.
func Handle(ctx context.Context, a *agent.Agent, e harness.Event) (harness.Reply, error) {
	reply, err := record(ctx, a, e)
	roomErr := attendRoom(ctx, a, e, &reply)
	return reply, errors.Join(err, roomErr)
}

func record(ctx context.Context, a *agent.Agent, e harness.Event) (harness.Reply, error) {
	if e.Kind == harness.Ignored || e.Kind == harness.FileRead || e.Kind == harness.FileEdited || e.Kind == harness.Closed {
		return harness.Reply{}, nil
	}
	c := call{agent: a, event: e}
	if stamp, ok := tick.FindStamp(e.Text); ok && stamp.Agent == a.Name {
		c.stamp = stamp
	}
	lease, err := a.Store.Lease()
	if err != nil || !c.matters(lease) {
		return harness.Reply{}, err
	}

	// Logs may be slow to land, and the record must not wait for them for long.
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	c.lookUp(lookup, lease)
	cancel()
	_, err = a.Update(ctx, func(t *agent.Txn) error {
		if t.Lease.Owner.Session != lease.Owner.Session {
			// What was found out is about another owner.
			m := &c.meeting
			m.Kinship, m.OwnerEnded, m.OwnerRests, m.HumanSpoke = tick.Unrelated, false, false, false
		}
		c.apply(t)
		return nil
	})
	if err != nil {
		return harness.Reply{}, err
	}
	return c.reply, nil
}

func (c *call) stamped() bool { return c.stamp.Kind != "" }

// inOwner reports whether the event comes from the owner. A headless run may
// hold the owner's id, so it must be the very process.
func (c *call) inOwner(lease tick.Lease) bool {
	from := c.event.From.Session
	return lease.Owned() && lease.Owner.Is(from) && (!c.event.Headless || lease.Owner.SharesProcess(from))
}

// matters keeps the lock, and every write, off the path of an ordinary prompt.
func (c *call) matters(lease tick.Lease) bool {
	e := c.event
	switch {
	case c.inOwner(lease):
		known := lease.Owner.Address
		return e.Kind != harness.Prompted || c.stamped() || e.Tasks != nil || lease.Notice != "" || !maps.Equal(known, known.With(e.From.Address))
	case e.Headless:
		return c.stamped() && lease.Owned() && !lease.Owner.Is(e.From.Session)
	default:
		return c.stamped() || e.Kind == harness.Started || e.Kind.EndsTurn()
	}
}

// lookUp reads the logs and looks at processes, before the lock is taken.
func (c *call) lookUp(ctx context.Context, lease tick.Lease) {
	a, e := c.agent, c.event
	c.meeting = tick.Meeting{From: e.From, Stay: a.Settings.OnFork == config.Stay, Multiplexed: a.Harness.Traits().Multiplexed}
	if e.Kind == harness.Started {
		c.meeting.Origin = e.Origin
	}
	c.adoptable = e.Kind == harness.Started && !e.Headless && (!e.Unattended || !lease.Owned() && c.listed(ctx)) && !a.IsAnothers(e.From)
	if !lease.Owned() {
		return
	}
	if c.inOwner(lease) {
		if e.Kind == harness.Quit {
			c.lenders = a.Lenders(ctx, lease)
		}
		if e.Kind.EndsTurn() || c.stamped() || e.Tasks != nil {
			c.lookUpTurn(ctx)
		}
		return
	}
	if e.Headless {
		return
	}

	c.meeting.OwnerEnded = a.Ended(lease.Owner.Session)
	// The speaker comes first: it waits for the log, which a new copy has only just begun.
	c.meeting.HumanSpoke = e.Kind.EndsTurn() && c.askSpeaker(ctx) == harness.Human
	if logs, ok := a.Harness.(harness.TranscriptReader); ok && e.From.ID != lease.Owner.ID {
		c.meeting.Kinship = logs.Kinship(ctx, lease.Owner, e)
	}
	if c.meeting.OwnerEnded || c.maySucceed() {
		c.lookAtOwner(ctx, lease.Owner)
	}
	if c.ownerEnded(lease) || lease.Owner.SharesProcess(e.From.Session) {
		c.lenders = a.Lenders(ctx, lease)
	}
}

// lookAtOwner finds out what the owner's process does not tell: a conversation may rest
// without one, and may have ended in one that lives on.
func (c *call) lookAtOwner(ctx context.Context, owner tick.Owner) {
	seen := c.agent.Look(ctx, owner)
	c.meeting.OwnerRests = seen.Reason == harness.Resting
	terminals, tracks := c.agent.Harness.(harness.TerminalTracker)
	if seen.Activity == tick.Absent || tracks && terminals.LostTerminal(c.agent.Site(), owner) {
		c.absent = owner.Session
	}
}

// listed reports whether the harness counts the session among the conversations in the
// agent's folder. That tells one in the background from a spare.
func (c *call) listed(ctx context.Context) bool {
	finder, ok := c.agent.Harness.(harness.Finder)
	if !ok {
		return false
	}
	live, _ := finder.Conversations(ctx, c.agent.Site()) // a daemon's next step looks again
	return slices.ContainsFunc(live, func(o tick.Owner) bool { return o.Is(c.event.From.Session) })
}

// maySucceed reports whether the session takes the lease if the owner has ended.
func (c *call) maySucceed() bool { return c.adoptable && c.agent.Settings.OnNewSession == config.Adopt }

// ownerEnded reports whether the owner was found to have ended, and not to be at rest.
func (c *call) ownerEnded(lease tick.Lease) bool {
	return c.meeting.OwnerEnded && !c.meeting.OwnerRests || lease.Owned() && c.absent == lease.Owner.Session
}

func (c *call) askSpeaker(ctx context.Context) harness.Speaker {
	if logs, ok := c.agent.Harness.(harness.TranscriptReader); ok {
		return logs.Speaker(ctx, c.event)
	}
	return harness.Untold
}

func (c *call) apply(t *agent.Txn) {
	change := c.follow(t)
	inOwner := c.inOwner(t.Lease)
	switch e := c.event; {
	case c.stamped():
		c.receive(t)
	case !inOwner:
		c.advise(t, change)
	case e.Kind.EndsTurn():
		c.endTurn(t, change)
	case e.Tasks != nil:
		c.yield(t)
		for _, task := range e.Tasks {
			t.EndTask(task, e)
		}
	case e.Kind == harness.Started && e.Origin == tick.Cleared:
		t.Ledger.Forgot()
	case e.Kind == harness.TimerSet:
		c.timerSet(t)
	case e.Kind == harness.Compacted:
		t.Ledger.Forgot()
		t.Note(journal.Entry{Event: journal.Compaction, Session: e.From.ID})
	}
	if c.inOwner(t.Lease) && c.event.Kind.Shows() && !c.reply.Stop {
		c.reply.Notice = t.Lease.TakeNotice()
	}
}

// follow moves the lease to where the conversation is.
func (c *call) follow(t *agent.Txn) tick.Change {
	e, owner := c.event, t.Lease.Owner.Session
	var change tick.Change
	switch {
	case e.Headless && !c.inOwner(t.Lease):
	case !t.Lease.Owned():
		if c.adoptable {
			change = t.Announce(t.Adopt(e.From, t.Now), owner)
		}
	case e.Kind == harness.Quit && c.inOwner(t.Lease):
		change = t.Announce(t.Leave(), owner)
	default:
		change = t.Meet(c.meeting)
	}
	ended := change == tick.Left || change == tick.Unchanged && c.ownerEnded(t.Lease)
	if ended && c.lenders != nil {
		change = t.Announce(t.Return(owner, c.lenders, t.Now), owner)
	}
	// This comes last, so that a resume keeps its generation and a lender its claim.
	if c.maySucceed() && (t.Lease.Quit || c.absent == owner) && t.Succeed(owner, e.From, t.Now) == tick.HandedOver {
		change = t.Announce(tick.HandedOver, owner)
	}
	return change
}

// advise tells the human, in a session that is not the owner, how to give it
// the heartbeat. The model is never told.
func (c *call) advise(t *agent.Txn, change tick.Change) {
	e := c.event
	var why string
	switch {
	case change == tick.Refused:
		why = "stays with the conversation that this one was copied from"
	case e.Kind == harness.Started && t.HasCopy(e.From.Session) && !c.meeting.Stay:
		c.reply.Notice = fmt.Sprintf("This is a copy of the conversation that has heartbeat %s. It gets no beats until you send a prompt here, "+
			"and then takes them over from session %s.", c.agent.Name, t.Lease.Owner.Session)
		return
	case e.Kind != harness.Started || e.Unattended || e.Headless || !t.Lease.Owned():
		return
	case t.Lease.Quit || c.ownerEnded(t.Lease):
		why = "belongs to a conversation that has ended"
	default:
		return
	}
	flags := []string{"--session", e.From.ID}
	if e.From.ID == t.Lease.Owner.ID {
		flags = append(flags, "--pid", strconv.Itoa(e.From.PID))
	}
	c.reply.Notice = fmt.Sprintf("Heartbeat %s %s. To give it to this one, run: %s",
		c.agent.Name, why, c.agent.Writer().Command("arm", flags...))
}
