package cluster

import (
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A Local is a shared agent as its files on this machine have it.
type Local struct {
	Grant tick.Grant
	// Record is what the cluster must know, if this machine is the owner.
	Record   tick.Record
	CanStart bool
	// Open is set if it has a conversation here, Paused if the user has paused it here,
	// and Busy while a delivery or a headless turn is under way.
	Open, Paused, Busy bool
}

// A Situation is all that a decision about one agent rests on.
type Situation struct {
	Now     tick.Instant
	Session Session
	TTL     TTL
	Sleeps  bool
	// Local is nil if the agent is not shared from this machine.
	Local          *Local
	Record         Entry[tick.Record]
	Owner, Request Entry[Claim]
	// Vacant is how long the agent has been seen to have no owner.
	Vacant time.Duration
}

// An Action is the next thing for a machine to do about an agent.
type Action int

// The actions. Follow and Keep change only the grant. Publish, Take and TakeOver change the
// cluster and then the grant, and the rest only the cluster.
const (
	Rest     Action = iota
	Follow          // it is not ours
	Keep            // it is ours, as it was
	Publish         // it is ours, and its record has changed
	Take            // it is free, and no other machine has had it since we did
	TakeOver        // it is free, and we carry on from another owner
	Release         // we have stopped serving it
	Restore         // the cluster has forgotten what we know of it
	Ask             // for it to move here
	Withdraw        // that request
)

// A Step is an action, with what it needs.
type Step struct {
	Action Action
	Role   tick.Role // for Follow
	Holder string
	// Record is the agent's record once the action is done.
	Record tick.Record
}

// Decide returns the next step. Ask again after each action, until it is Rest.
func Decide(s Situation) Step {
	ours, asked := s.isOurs(s.Owner), s.isOurs(s.Request)
	switch {
	case asked && (s.Local == nil || !s.Local.Grant.Asks(s.Now)):
		return Step{Action: Withdraw}
	case s.Local == nil && ours:
		return Step{Action: Release, Record: s.Record.Value}
	case s.Local == nil:
		return Step{}
	case s.forgotten():
		return s.restore()
	case s.Owner.Exists() && !ours && !s.Request.Exists() && s.Local.Grant.Asks(s.Now):
		return Step{Action: Ask}
	case s.Owner.Exists() && !ours && s.Owner.Value.Instance != s.Session.Instance:
		return s.follow(tick.StandingBy, s.Owner.Value.Machine)
	case s.Session.Wary(s.Now):
		return s.follow(tick.Undecided, "")
	case s.Request.Exists() && !asked:
		return s.yield(ours)
	case ours && s.continues():
		return s.keep()
	case s.Owner.Exists(): // by a take that was cut short, or under a lease that we have given up
		return s.take()
	}
	return s.contend()
}

func (s Situation) isOurs(e Entry[Claim]) bool { return e.Exists() && e.Lease == s.Session.Lease }

// continues reports whether this machine was the last to have the agent.
func (s Situation) continues() bool {
	r, tenure := s.Record.Value, s.Local.Grant.Tenure
	return !r.Doubt && tenure != 0 && r.Tenure == tenure && r.Machine == s.Session.Machine
}

func (s Situation) forgotten() bool {
	known, r := s.Local.Grant.Record, s.Record.Value
	return known.Serial > r.Serial || known.Generation > r.Generation
}

func (s Situation) restore() Step {
	known, r := s.Local.Grant.Record, s.Record.Value
	if s.Local.Grant.Tenure != 0 {
		known = s.Local.Record
	}
	known.Serial, known.Generation, known.Doubt = max(known.Serial, r.Serial)+1, max(known.Generation, r.Generation), true
	return Step{Action: Restore, Record: known}
}

func (s Situation) follow(role tick.Role, holder string) Step {
	g, r := s.Local.Grant, s.Record.Value
	if g.Epoch == s.Session.Epoch && g.Role == role && g.Holder == holder && g.Record.Serial == r.Serial {
		return Step{}
	}
	return Step{Action: Follow, Role: role, Holder: holder, Record: r}
}

// yield gives way to a machine that has asked for the agent. The owner stops
// serving first, and lets go only when nothing of its own is under way.
func (s Situation) yield(ours bool) Step {
	to := s.Request.Value.Machine
	if !ours {
		return s.follow(tick.StandingBy, to)
	}
	if step := s.follow(tick.Leaving, to); step.Action != Rest || s.Local.Busy {
		return step
	}
	if s.continues() {
		return Step{Action: Release, Record: s.next(s.Local.Record)}
	}
	return Step{Action: Release, Record: s.Record.Value}
}

func (s Situation) keep() Step {
	g, r := s.Local.Grant, s.Record.Value
	switch {
	case g.Epoch != s.Session.Epoch || g.Role != tick.Owning || !g.Asked.IsZero() || g.Record.Serial != r.Serial:
		return Step{Action: Keep, Record: r}
	case !s.Local.Record.Same(r):
		return Step{Action: Publish, Record: s.next(s.Local.Record)}
	}
	return Step{}
}

// contend decides about an agent that has no owner. Machines that are less fit to
// have it wait longer, so that the fittest is usually first.
func (s Situation) contend() Step {
	l, r := s.Local, s.Record.Value
	rounds := 0
	switch wasOurs := l.Grant.Tenure != 0 && r.Machine == s.Session.Machine; {
	case l.Grant.Asks(s.Now), wasOurs:
	case l.Paused:
		return s.follow(tick.StandingBy, "")
	case !s.Record.Exists() && !l.CanStart && !l.Open, r.Doubt && l.CanStart:
		rounds = 2
	case !s.Record.Exists():
	case !l.CanStart && s.Vacant >= 3*s.TTL.Round() && !r.Pause.Holds(s.Now.Wall):
		return s.follow(tick.Stranded, "")
	case !l.CanStart:
		return s.follow(tick.StandingBy, "")
	case s.Sleeps:
		rounds = 1
	}
	if s.Vacant < time.Duration(rounds)*s.TTL.Round() {
		return s.follow(tick.Undecided, "")
	}
	return s.take()
}

func (s Situation) take() Step {
	r, local := s.Record.Value, s.Local.Record
	switch {
	case s.continues():
		return Step{Action: Take, Record: s.next(r)}
	case !s.Record.Exists():
		local.Machine, local.Tenure = s.Session.Machine, local.Generation
		return Step{Action: Take, Record: s.next(local)}
	}
	r.Generation = max(r.Generation, local.Generation) + 1
	if r.Doubt {
		r.Generation = pastUnheard(r.Generation, s.Now.Wall)
	}
	if s.Local.Grant.Epoch == "" { // it has just been added, so it is not paused and owes no runs
		r.Pause, r.Jobs = tick.Pause{}, nil
	}
	r.Machine, r.Tenure, r.Doubt = s.Session.Machine, r.Generation, false
	return Step{Action: TakeOver, Record: s.next(r)}
}

// pastUnheard returns the generation to go on with after the cluster has lost data. An owner
// may have begun some that no machine which is left has heard of, or have made this very
// jump. Only the time is then common to all, and no agent is armed once a millisecond.
func pastUnheard(known tick.Generation, now time.Time) tick.Generation {
	const leastJump = 1000 // for a clock that is behind
	return max(known+leastJump, tick.Generation(max(now.UnixMilli(), 0)))
}

func (s Situation) next(r tick.Record) tick.Record {
	r.Serial = s.Record.Value.Serial + 1
	return r
}
