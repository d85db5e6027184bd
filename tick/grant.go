package tick

import (
	"cmp"
	"fmt"
	"time"
)

// Sharing is what this machine knows of an agent that has one owner among several machines.
// The agent is ours to serve while the grant says so, and the membership behind it lasts.
type Sharing struct {
	Shared     bool
	Membership Membership
	Grant      Grant
}

// A Membership is a machine's proof that the cluster still counts on it. One renewal
// of it extends every grant on the machine.
type Membership struct {
	Machine string `json:"machine"`
	// Epoch changes whenever the membership has lapsed, which voids the grants made before.
	Epoch string `json:"epoch"`
	// Renewed is when the last renewal that the cluster confirmed was sent. The membership
	// lasts for Length from then, which is less than the cluster waits for the next.
	Renewed Instant       `json:"renewed"`
	Length  time.Duration `json:"length_ns"`
	// Fault is what keeps the machine from taking part, if anything is known to.
	Fault Problem `json:"fault,omitzero"`
}

// Remaining returns how much longer the membership lasts, which is 0 once it has lapsed.
// Time asleep counts, because the cluster stays awake, and the wall clock does not.
func (m Membership) Remaining(now Instant) time.Duration {
	if m.Renewed.Boot != now.Boot {
		return 0
	}
	return max(0, m.Length-(now.Awake+now.Asleep-m.Renewed.Awake-m.Renewed.Asleep))
}

// A Role is a machine's part in a shared agent.
type Role string

// The roles.
const (
	Undecided  Role = ""
	Owning     Role = "owner"
	Leaving    Role = "leaving" // it has been asked for the agent, and lets go once all is quiet
	StandingBy Role = "standby"
	Stranded   Role = "stranded" // no machine has the agent, and this one cannot start it
)

// A Grant is the cluster's last decision about a shared agent, as it concerns this machine.
type Grant struct {
	Epoch string `json:"epoch"` // of the membership under which it was made
	Role  Role   `json:"role,omitempty"`
	// Holder is the other machine that has the agent, or is about to.
	Holder string `json:"holder,omitempty"`
	// Tenure is the generation with which this machine took the agent. It is 0 once
	// another is known to have had it since.
	Tenure Generation `json:"tenure,omitempty"`
	// Record is as the cluster was last seen to have it.
	Record Record `json:"record,omitzero"`
	// Asked is when the user asked for the agent to move here, until it has.
	Asked Instant `json:"asked,omitzero"`
	// From is the machine from which the agent was taken, until the human has been told,
	// and Lacking names the jobs that it had there and has not here.
	From    string   `json:"from,omitempty"`
	Lacking []string `json:"lacking,omitempty"`
}

// AskLimit is how long a request to move an agent here stands.
const AskLimit = 2 * time.Minute

// Asks reports whether the user is waiting for the agent to move here.
func (g Grant) Asks(now Instant) bool { return !g.Asked.IsZero() && now.Age(g.Asked) < AskLimit }

// Role returns this machine's part in the agent now. One that is not shared is always owned.
func (sh Sharing) Role(now Instant) Role {
	switch {
	case !sh.Shared:
		return Owning
	case sh.Membership.Remaining(now) == 0, sh.Grant.Epoch != sh.Membership.Epoch:
		return Undecided
	}
	return sh.Grant.Role
}

// Holds reports whether the agent is this machine's to serve.
func (sh Sharing) Holds(now Instant) bool { return sh.Role(now) == Owning }

// Unheld returns the verdict on a shared agent to which this machine must send nothing.
// Only a stranded one is urgent: a machine that is cut off says so once, for all its agents.
func (s *State) Unheld(now Instant) (j Judgement, unheld bool) {
	m, g, name := s.Sharing.Membership, s.Sharing.Grant, s.Lease.Agent
	switch role := s.Sharing.Role(now); {
	case !s.Sharing.Shared:
		return j, false
	case role == Owning && s.Lease.Generation <= g.Record.Generation:
		return j, false
	case role == Owning: // or the next owner could use the number again
		j.Verdict, j.Problem = Starting, Problem{Unrecorded, fmt.Sprintf("waiting for the cluster to record generation %d", s.Lease.Generation)}
	case role == Stranded:
		j.Verdict, j.Urgent = Gone, true
		j.Problem = Problem{NoMachine, fmt.Sprintf("%s no longer has it, and this machine cannot start it; "+
			"open its conversation here and run `heartbeat arm %s --here`, or set revive to a command", g.Record.Machine, name)}
	case role != Undecided && g.Holder == "":
		j.Verdict, j.Detail = Standby, "no machine has it just now"
	case role != Undecided && g.Record.Pause.Holds(now.Wall):
		j.Verdict, j.Detail = Standby, g.Holder+" has it, and it is paused there"
	case role != Undecided:
		j.Verdict, j.Detail = Standby, fmt.Sprintf("%s has it; `heartbeat arm %s --here` moves it to this machine", g.Holder, name)
	case m.Remaining(now) > 0 && m.Fault.Reason == "":
		j.Verdict, j.Problem = Starting, Problem{Unrecorded, "waiting for the cluster to say which machine has it"}
	default:
		cause := "either config.toml sets no cluster, or the watchdog has yet to run"
		if m.Length > 0 { // a renewal that comes just too late brings no event
			cause, j.Review = "the watchdog has stopped renewing it", now.Wall.Add(m.Length)
		}
		j.Verdict, j.Problem = Unknown, Problem{NoLease, "it is shared, and gets nothing while this machine has no lease: " + cmp.Or(m.Fault.Detail, cause)}
	}
	return j, true
}

// idle is [State.paused] and [State.Unheld] together. A conversation that was quit
// here says nothing about an agent that another machine has.
func (s *State) idle(seen Presence, now Instant) (Judgement, bool) {
	pause, paused := s.paused(seen, now.Wall)
	switch j, unheld := s.Unheld(now); {
	case unheld && pause.Reason != ByUser:
		return j, true
	case j.Verdict == Standby:
		pause.Detail = fmt.Sprintf("this machine does not take it over until `heartbeat resume %s`; %s", s.Lease.Agent, j.Detail)
	}
	return pause, paused
}

// LeftBehind describes the messages that wait on a machine from which the agent has moved.
func (s *State) LeftBehind(now Instant) (Problem, bool) {
	n, holder := s.Inbox.Count(func(r Run) bool { return r.Trigger.IsMessage() && r.Phase == RunWaiting }), s.Sharing.Grant.Holder
	return Problem{LeftBehind, fmt.Sprintf("%s has it now, and does not get the messages and reminders that wait here (%d); "+
		"`heartbeat inbox %s` lists them, to cancel here and send there", holder, n, s.Lease.Agent)}, n > 0 && holder != "" && s.Sharing.Role(now) == StandingBy
}

// Ask has this machine ask for the agent, or with the zero Instant, stop asking.
func (s *State) Ask(now Instant) { s.Sharing.Grant.Asked = now }

// Follow records that the agent is not this machine's to serve.
func (s *State) Follow(epoch string, role Role, holder string, r Record) {
	g := &s.Sharing.Grant
	if g.Tenure != 0 && r.Tenure != g.Tenure && !r.Doubt {
		if s.Lease.Pause.utc() == g.Record.Pause { // it has gone with the agent
			s.Lease.Pause = Pause{}
		}
		for name, job := range s.Inbox.Jobs {
			job.Setback, job.Failures = Result{}, 0
			s.Inbox.putJob(name, job)
		}
		g.Tenure, g.From = 0, ""
	}
	g.Epoch, g.Role, g.Holder, g.Record = epoch, role, holder, r
}

// Keep records that the agent is this machine's, and that no other has had it in between.
// After a gap, the count towards the deadline starts afresh.
func (s *State) Keep(epoch string, r Record, now Instant) {
	g := &s.Sharing.Grant
	if g.Epoch != epoch || g.Role != Owning {
		s.Restart(now)
	}
	*g = Grant{Epoch: epoch, Role: Owning, Tenure: r.Tenure, Record: r, From: g.From, Lacking: g.Lacking}
}

// TakeOver makes the agent this machine's, and carries on from the record taken. Last is
// that record as it was before.
func (s *State) TakeOver(epoch string, last, taken Record, prompt string, p Policy, f Facts) {
	now := f.Now.Instant
	s.Lease.Generation = max(s.Lease.Generation, taken.Generation-1)
	s.Arm(prompt, now)
	s.Restart(now)
	if s.Lease.Pause = taken.Pause; s.Lease.Quit {
		s.Lease.Owner, s.Lease.Quit = Owner{}, false
	}
	s.Ledger.Slot, s.Ledger.Turn, s.Ledger.Hold, s.Ledger.Failure = Instant{}, Turn{}, Hold{}, Failure{}
	if last.Spent.Day != "" {
		s.Ledger.Spent = last.Spent
	}
	s.takeJobs(taken, last.Doubt, p, f)
	s.Sharing.Grant = Grant{Epoch: epoch, Role: Owning, Tenure: taken.Tenure, Record: taken}
	if last.Machine != taken.Machine {
		s.Sharing.Grant.From, s.Sharing.Grant.Lacking = last.Machine, taken.Lacking(f.Jobs)
	}
}

// Announced records that the human has been told of a takeover.
func (s *State) Announced() { s.Sharing.Grant.From = "" }
