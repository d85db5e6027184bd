package tick

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A JobPolicy is what the settings ask of one job.
type JobPolicy struct {
	Name string
	// Schedule says when it is due, and within which hours it may leave. It is nil
	// while the job's settings are bad, and then the job's record stays as it is.
	Schedule Schedule
	// ScheduleID tells an edit of the schedule. It is only compared.
	ScheduleID string
	// Watches is set if files set it off. Only the hours of its schedule count then.
	Watches bool
	// Expires is how long a run may wait. With 0, that is until the next is due.
	Expires     time.Duration
	HasGate     bool
	DailyTokens int64 // 0 for no cap of its own
	TurnLimit   time.Duration
	Forward     string
}

func (j JobPolicy) scheduled() bool { return j.Schedule != nil && !j.Watches }

func (j JobPolicy) expiry(due time.Time) time.Time {
	switch {
	case j.Expires > 0:
		return j.Schedule.Opens(due).Add(j.Expires)
	case j.Watches:
		return j.Schedule.Opens(due).Add(messageLife)
	}
	return j.Schedule.Next(due)
}

// job returns the policy of a run's job. A message has the zero value.
func (f Facts) job(name string) (JobPolicy, bool) {
	if i := slices.IndexFunc(f.Jobs, func(j JobPolicy) bool { return j.Name == name }); i >= 0 {
		return f.Jobs[i], true
	}
	return JobPolicy{}, false
}

// A JobRecord is what is known of one job.
type JobRecord struct {
	Schedule string `json:"schedule,omitempty"`
	// Slot is when it was last due, or first seen.
	Slot Instant `json:"slot,omitzero"`
	// Last is the end of its last run, without the reply.
	Last Result `json:"last,omitzero"`
	// Setback is the last run that was missed or failed, until another shows that to be over.
	Setback Result `json:"setback,omitzero"`
	// Failures counts the runs that have failed since one was answered.
	Failures int      `json:"failures,omitempty"`
	Spent    Spending `json:"spent,omitzero"`
	// Files is a digest of the names that last set it off. Held is set while changes
	// are kept from setting it off; see [Echo].
	Files string `json:"files,omitempty"`
	Held  bool   `json:"held,omitempty"`
	// Inherited is when its last run on another machine ended.
	Inherited time.Time `json:"inherited,omitzero"`
	// Unwatchable says why its files cannot be looked at, and GateError why its gate may be broken.
	Unwatchable string `json:"unwatchable,omitempty"`
	GateError   string `json:"gate_error,omitempty"`
}

func (j *JobRecord) take(r Result, p Policy) {
	if r.Tokens != nil {
		j.Spent = j.Spent.On(r.Time.In(cmp.Or(p.Zone, time.UTC)))
		j.Spent.Tokens = j.Spent.Plus(*r.Tokens)
	}
	r.Reply, r.Forward = "", ""
	switch j.Last = r; {
	case r.Outcome == RunAnswered:
		j.Setback, j.Failures = Result{}, 0
	case r.Outcome == RunFailed:
		j.Setback, j.Failures = r, j.Failures+1
	case r.Outcome == RunMissed:
		j.Setback = r
	case r.Reason == NothingToDo && j.Setback.Outcome == RunMissed: // it was served in time
		j.Setback = Result{}
	}
}

// SpentToday returns what the job's runs have cost since midnight.
func (j JobRecord) SpentToday(p Policy, now Instant) Tokens {
	return j.Spent.On(now.Wall.In(cmp.Or(p.Zone, time.UTC))).Tokens
}

// due returns when a scheduled job is next due.
func (s *State) due(j JobPolicy, now Instant) time.Time {
	if record := s.Inbox.Jobs[j.Name]; record.Schedule == j.ScheduleID && !record.Slot.IsZero() {
		return Policy{Schedule: j.Schedule}.Due(record.Slot, now)
	}
	return j.Schedule.Next(now.Wall)
}

// NextDue returns when a job is next due, or the zero time if no clock says.
func NextDue(s State, j JobPolicy, f Facts) time.Time {
	if _, paused := s.paused(f.Presence, f.Now.Wall); paused || !j.scheduled() || !s.Sharing.Holds(f.Now.Instant) {
		return time.Time{}
	}
	return s.due(j, f.Now.Instant)
}

// trackJobs gives each job a record, and drops those of jobs that are gone. A job
// counts from when it is first seen, so adding or editing one never sets it off.
func (s *State) trackJobs(f Facts) (changed bool) {
	in := &s.Inbox
	for _, j := range f.Jobs {
		if record := in.Jobs[j.Name]; j.Schedule != nil && (record.Schedule != j.ScheduleID || record.Slot.IsZero()) {
			record.Schedule, record.Slot, record.Held, record.Unwatchable = j.ScheduleID, f.Now.Instant, false, ""
			in.putJob(j.Name, record)
			changed = true
		}
	}
	for name := range in.Jobs {
		if _, wanted := f.job(name); !wanted {
			in.Jobs, changed = maps.Clone(in.Jobs), true
			delete(in.Jobs, name)
		}
	}
	return changed
}

// queueDue makes one run of all the times at which a job has been due.
func (s *State) queueDue(j JobPolicy, now Instant) (changed bool) {
	const countUpTo = 100_000
	in, due := &s.Inbox, s.due(j, now)
	if due.After(now.Wall) {
		return false
	}
	runs, resumed := 0, now.Place(in.Resumed)
	for next, n := due, 0; !next.After(now.Wall); next, n = j.Schedule.Next(next), n+1 {
		if due = next; due.After(resumed) {
			runs++
		}
		if n == countUpTo {
			due, runs = now.Wall, max(runs, 1)
			break
		}
	}
	record := in.Jobs[j.Name]
	record.Slot = now.Add(due.Sub(now.Wall))
	in.putJob(j.Name, record)
	switch r, waits := in.waitingRun(j.Name); {
	case runs == 0:
	case waits:
		r.Merged, r.Expires = r.Merged+runs, later(r.Expires, j.expiry(due))
		in.put(r)
	default:
		in.add(Run{Job: j.Name, Trigger: BySchedule, Due: due, Expires: j.expiry(due), Merged: runs - 1})
	}
	return true
}

// RunByHand queues a job at once, whatever its hours, its gate and the caps say.
func (s *State) RunByHand(job string, now Instant) Run {
	in := &s.Inbox
	r, waits := in.waitingRun(job)
	if !waits {
		r = in.add(Run{Job: job, Due: now.Wall})
	}
	r.Trigger, r.Expires, r.Backoff = ByHand, later(r.Expires, now.Wall.Add(messageLife)), Backoff{}
	in.put(r)
	in.Route, in.Limit = Backoff{}, Backoff{}
	return r
}

// DropJobs forgets the jobs of an agent that is being removed, and cancels what waits.
func (s *State) DropJobs(why Problem, now Instant) {
	for _, r := range s.Inbox.Runs {
		s.Cancel(r, why, Policy{}, now)
	}
	s.Inbox = Inbox{Numbered: s.Inbox.Numbered, Filed: s.Inbox.Filed}
}

// One failed run may be chance, and so may a few failed deliveries in quick succession.
const (
	failuresToTrouble = 2
	triesToTrouble    = 3
)

// JobTrouble reports whether a job was missed, or keeps failing.
func (s *State) JobTrouble(job string, p Policy, now Instant) (Problem, bool) {
	record := s.Inbox.Jobs[job]
	again := fmt.Sprintf("`heartbeat job run %s %s` runs it now", s.Lease.Agent, job)
	switch last := record.Setback; {
	case record.Unwatchable != "":
		return Problem{BadJob, fmt.Sprintf("the job %s cannot watch its files: %s", job, record.Unwatchable)}, true
	case last.Outcome == RunMissed:
		return Problem{JobMissed, last.Sentence(p) + "; " + again}, true
	case record.Failures >= failuresToTrouble:
		return Problem{JobFailing, fmt.Sprintf("the job %s has failed %d times in a row: %s; %s", job, record.Failures, last.Detail, again)}, true
	}
	return s.undeliverable(func(r Run) bool { return r.Job == job }, p, now)
}

// JobWarnings returns what is wrong with a job, short of trouble.
func (s *State) JobWarnings(j JobPolicy) (found []Problem) {
	record := s.Inbox.Jobs[j.Name]
	if record.Failures == 1 && record.Setback.Outcome == RunFailed {
		found = append(found, Problem{JobFailed, fmt.Sprintf("the last run of the job %s failed: %s", j.Name, record.Setback.Detail)})
	}
	if record.GateError != "" && j.HasGate {
		found = append(found, Problem{GateFailed, fmt.Sprintf("the job %s: %s", j.Name, record.GateError)})
	}
	if record.Held {
		found = append(found, Problem{WatchLoop, fmt.Sprintf(
			"the files of the job %s changed during each of its last runs, so the latest changes wait for another; have the agent write elsewhere", j.Name)})
	}
	return found
}

// MessageTrouble reports whether a message keeps failing to be delivered.
func (s *State) MessageTrouble(p Policy, now Instant) (Problem, bool) {
	return s.undeliverable(func(r Run) bool { return r.Trigger.IsMessage() }, p, now)
}

func (s *State) undeliverable(matches func(Run) bool, p Policy, now Instant) (Problem, bool) {
	lasts := func(b Backoff, tries int) bool {
		return b.Count >= tries && b.At.Age(b.Since) >= min(p.Grace, firstRetry)
	}
	// A limit lifts by itself, and a login does not. The next beat may be hours away.
	if login := s.Inbox.Limit; login.Reason == Auth && lasts(login, failuresToTrouble) {
		if r, found := s.Inbox.Find(func(r Run) bool { return r.Doubt && matches(r) }); found {
			return Problem{JobFailing, fmt.Sprintf("%s has been refused for %s, and is tried until %s: %s",
				r.Name(), Span(now.Age(login.Since)), p.clock(r.Expires), login.Detail)}, true
		}
	}
	r, found := s.Inbox.Find(func(r Run) bool {
		return (lasts(r.Backoff, triesToTrouble) || r.Backoff.Count > 0 && r.Timeouts >= timeoutsToTrouble) && matches(r)
	})
	return Problem{JobFailing, fmt.Sprintf("%s could not be delivered for %s, and is tried until %s: %s",
		r.Name(), Span(now.Age(r.Backoff.Since)), p.clock(r.Expires), r.Backoff.Detail)}, found
}

// InboxWarning describes a run whose last try failed or was refused, from the first time on.
func (s *State) InboxWarning() (Problem, bool) {
	r, found := s.Inbox.Find(func(r Run) bool { return r.Phase == RunWaiting && r.Doubt && s.Inbox.Limit.Count+r.Backoff.Count > 0 })
	why := cmp.Or(r.Backoff.Problem, s.Inbox.Limit.Problem)
	return Problem{Retrying, fmt.Sprintf("%s waits for another try: %s", r.Name(), why.Detail)}, found
}

// LostMessage describes a message that was missed or failed within the last day, unless
// one has been answered since, or the user has dismissed it.
func (s *State) LostMessage(p Policy, now Instant) (Problem, bool) {
	last := s.Inbox.Messages.Setback
	return Problem{MessageLost, fmt.Sprintf("%s; send it again, or dismiss this with `heartbeat cancel %s %s`",
		last.Sentence(p), s.Lease.Agent, last.Job)}, last.IsSetback() && now.Wall.Sub(last.Time) < messageLife
}

// Dismiss ends [State.LostMessage], and reports whether it was about this message.
func (s *State) Dismiss(id string) bool {
	record := &s.Inbox.Messages
	if record.Setback.Job != id {
		return false
	}
	record.Setback = Result{}
	return true
}

// clock writes a time for the human.
func (p Policy) clock(t time.Time) string {
	return t.In(cmp.Or(p.Zone, time.UTC)).Format("Mon 2 Jan 15:04 MST")
}
