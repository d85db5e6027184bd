package tick

import (
	"maps"
	"slices"
	"time"
)

// A Record is what travels with a shared agent from one machine to the next. It holds
// numbers, times and the names of jobs, and no text of the user's or the agent's.
// Its times are in UTC, so that equal ones compare equal.
type Record struct {
	// Serial rises with each change. One that falls shows that the cluster has lost data.
	Serial uint64 `json:"serial"`
	// Doubt is set if it has, so that an owner may have gone further than this says.
	Doubt bool `json:"doubt,omitempty"`
	// Machine is the last owner, which took the agent with the generation Tenure.
	Machine string     `json:"machine"`
	Tenure  Generation `json:"tenure"`
	// Generation is the highest under which anything may have been sent.
	Generation Generation `json:"generation"`
	Pause      Pause      `json:"pause,omitzero"`
	// Spent is kept only for an agent with a cap.
	Spent Spending           `json:"spent,omitzero"`
	Jobs  map[string]JobMark `json:"jobs,omitempty"`
}

// A JobMark is how far a job has come.
type JobMark struct {
	// Slot is the last due time that no machine may serve again.
	Slot time.Time `json:"slot,omitzero"`
	// Open is the due time of a run that may have left, and has not ended.
	Open    time.Time  `json:"open,omitzero"`
	Ended   time.Time  `json:"ended,omitzero"`
	Outcome RunOutcome `json:"outcome,omitempty"`
	Spent   Spending   `json:"spent,omitzero"`
}

// Same reports whether two records say the same, whatever their serial numbers.
func (r Record) Same(o Record) bool {
	return r.Doubt == o.Doubt && r.Machine == o.Machine && r.Tenure == o.Tenure && r.Generation == o.Generation &&
		r.Pause == o.Pause && r.Spent == o.Spent && maps.Equal(r.Jobs, o.Jobs)
}

// Lacking returns the names of the record's jobs that are not among these, or nil.
func (r Record) Lacking(jobs []JobPolicy) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Jobs)) {
		if _, ok := (Facts{Jobs: jobs}).job(name); !ok {
			names = append(names, name)
		}
	}
	return names
}

// Record returns what the cluster must know of the agent, if this machine owns it.
func (s *State) Record(p Policy) Record {
	r := s.Sharing.Grant.Record
	r.Generation, r.Pause, r.Spent = max(r.Generation, s.Lease.Generation), s.Lease.Pause.utc(), Spending{}
	if s.Lease.Quit && r.Pause == (Pause{}) { // so that no standby starts what the human has ended
		r.Pause.At = s.Lease.Restarted.Wall.UTC()
	}
	if p.DailyTokens > 0 {
		r.Spent = s.Ledger.Spent
	}
	before := r.Jobs
	r.Jobs = make(map[string]JobMark, len(s.Inbox.Jobs))
	for name, job := range s.Inbox.Jobs {
		mark := JobMark{Slot: job.Slot.Wall.UTC(), Ended: job.Last.Time.UTC(), Outcome: job.Last.Outcome, Spent: job.Spent}
		if run, waits := s.Inbox.waitingRun(name); waits && !run.Claimed {
			mark.Slot = before[name].Slot // the next owner would queue it afresh
		}
		if run, open := s.Inbox.Find(func(r Run) bool { return r.Job == name && (r.Claimed || r.Phase != RunWaiting) }); open {
			mark.Open = run.Due.UTC()
		}
		r.Jobs[name] = mark
	}
	return r
}

func (p Pause) utc() Pause { return Pause{p.At.UTC(), p.Until.UTC()} }

// ClaimRun has the cluster told that a run is about to leave. From then on, no other
// machine will send it.
func (s *State) ClaimRun(n uint64) {
	if r, open := s.Inbox.Run(n); open {
		r.Claimed = true
		s.Inbox.put(r)
	}
}

// unclaimed returns the plan for a run that could leave, but for the cluster not knowing of it.
func (s *State) unclaimed(r Run) (Plan, bool) {
	switch mark := s.Sharing.Grant.Record.Jobs[r.Job]; {
	case !s.Sharing.Shared || r.Trigger.IsMessage():
		return Plan{}, false
	case !r.Claimed:
		return Plan{Action: ClaimRun, Run: r.N}, true
	default:
		recorded := mark.Open.Equal(r.Due) && mark.Slot.Equal(s.Inbox.Jobs[r.Job].Slot.Wall)
		return Plan{Problem: Problem{Unrecorded, "waiting for the cluster to record the run"}}, !recorded
	}
}

var movedAway = Problem{NoLease, "another machine took the agent over, with its jobs"}

// takeJobs carries each job on from where another owner left it.
func (s *State) takeJobs(last Record, doubt bool, p Policy, f Facts) {
	in, now := &s.Inbox, f.Now.Instant
	for _, r := range in.Runs {
		if r.Phase == RunWaiting && !r.Trigger.IsMessage() {
			s.Cancel(r, movedAway, p, now)
		}
	}
	in.Resumed, in.Route, in.Limit = Instant{}, Backoff{}, Backoff{}
	for _, j := range f.Jobs {
		mark := last.Jobs[j.Name]
		job := JobRecord{Schedule: j.ScheduleID, Slot: now, Spent: mark.Spent, Inherited: mark.Ended}
		if !mark.Slot.IsZero() {
			job.Slot = now.Add(mark.Slot.Sub(now.Wall))
		}
		if mark.Outcome != "" {
			job.Last = Result{Time: mark.Ended, Kind: Job, Job: j.Name, Outcome: mark.Outcome}
		}
		in.putJob(j.Name, job)

		// Both runs below are ended by the next [State.TendInbox], which tells the human.
		if _, ours := in.Find(func(r Run) bool { return r.Job == j.Name }); !ours && !mark.Open.IsZero() {
			in.add(Run{Job: j.Name, Trigger: BySchedule, Due: mark.Open, Expires: now.Wall, Phase: RunArrived})
		}
		if doubt && !last.Pause.Holds(now.Wall) && j.scheduled() && s.queueDue(j, now) {
			r, _ := in.waitingRun(j.Name)
			r.Expires = now.Wall
			r.Backoff = Backoff{Count: 1, Problem: Problem{NoLease, "the cluster lost its data, so another machine may have run it"}}
			in.put(r)
		}
	}
}
