package tick

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"
)

// MaxRuns is how many messages may wait for one agent. A job's runs come on top.
const MaxRuns = 1000

// messageLife is how long a run waits if nothing else sets its expiry.
const messageLife = 24 * time.Hour

// ErrInboxFull is returned for a message past [MaxRuns].
var ErrInboxFull = errors.New("the inbox is full")

// An Inbox holds the runs that have not ended, and what the last ones came to.
//
// A copy of the state shares its lists, so each change replaces the list.
type Inbox struct {
	Runs []Run `json:"runs,omitempty"` // oldest first
	// Numbered is the last number given to a run.
	Numbered uint64               `json:"numbered,omitempty"`
	Jobs     map[string]JobRecord `json:"jobs,omitempty"`
	// Messages is the record of all messages together.
	Messages JobRecord `json:"messages,omitzero"`
	// Resumed is when a pause last ended. No job was due before it.
	Resumed Instant `json:"resumed,omitzero"`

	// Sent is when a run last left.
	Sent Instant `json:"sent,omitzero"`
	// Route holds every run back after a failed delivery, and Limit after a
	// limit or a login has refused one.
	Route Backoff `json:"route,omitzero"`
	Limit Backoff `json:"limit,omitzero"`
	// Unfinished names the runs that were cut short, until the agent has been told.
	Unfinished []string `json:"unfinished,omitempty"`
	Echo       Echo     `json:"echo,omitzero"`
	Filed      Filed    `json:"filed,omitzero"`
}

// A Trigger is what set a run off.
type Trigger string

// The triggers. The last three make messages.
const (
	BySchedule Trigger = "schedule"
	ByFiles    Trigger = "files"
	ByHand     Trigger = "hand"
	BySend     Trigger = "send"
	ByWebhook  Trigger = "webhook"
	ByAgent    Trigger = "agent" // a reminder that it has set for itself
)

// IsMessage reports whether the run has a text of its own, and no job.
func (t Trigger) IsMessage() bool { return t == BySend || t == ByWebhook || t == ByAgent }

// A Phase is how far a run has come.
type Phase string

// The phases.
const (
	RunWaiting Phase = ""
	RunSending Phase = "sending" // its route has not answered yet
	RunSent    Phase = "sent"    // its route has taken it
	RunArrived Phase = "arrived" // it is in the owner, and its turn has not ended
)

// A Run is one run of a job, or a message, from when it is due until it ends.
type Run struct {
	// N is the number in its stamp. It is the same on every try, so a repeat can be told.
	N uint64 `json:"n"`
	// Job is the job's name, or the message's ID.
	Job     string    `json:"job"`
	Trigger Trigger   `json:"trigger"`
	Due     time.Time `json:"due"`
	Expires time.Time `json:"expires"`
	// Reminder is set for a message that must not leave before it is due.
	Reminder bool `json:"reminder,omitempty"`
	// Key is a digest of the sender's own name for a message.
	Key string `json:"key,omitempty"`

	// Merged counts the earlier runs that this one stands for.
	Merged int `json:"merged,omitempty"`
	// Files names the first changed files, and MoreFiles counts the rest.
	Files     []string `json:"files,omitempty"`
	MoreFiles int      `json:"more_files,omitempty"`
	// Inherited is set if another machine's run may have seen some of those changes.
	Inherited bool `json:"inherited,omitempty"`
	// Depth counts the runs before it that each set off the next; see [Echo].
	Depth int `json:"depth,omitempty"`
	// Gated is set once the job's gate has let it through, and News is what that printed.
	Gated bool   `json:"gated,omitempty"`
	News  string `json:"news,omitempty"`

	// Claimed is set once a shared agent's run is ready to leave; see [State.ClaimRun].
	Claimed bool  `json:"claimed,omitempty"`
	Phase   Phase `json:"phase,omitempty"`
	// Sent is when it last left, and Seen when a turn or a dialog last kept it from arriving.
	Sent Instant `json:"sent,omitzero"`
	Seen Instant `json:"seen,omitzero"`
	// Beats is the number of the last beat that left before it.
	Beats uint64 `json:"beats,omitempty"`
	// Doubt is set if an earlier try may have reached the model. The next says so.
	Doubt   bool    `json:"doubt,omitempty"`
	Backoff Backoff `json:"backoff,omitzero"`
	// Timeouts counts the deliveries that were stopped for taking too long.
	Timeouts int `json:"timeouts,omitempty"`
	// Cost is that of the tries which a limit cut short.
	Cost Tokens `json:"cost,omitzero"`
	// Forward and TurnLimit are its job's, so that the hook need not read the jobs.
	Forward   string        `json:"forward,omitempty"`
	TurnLimit time.Duration `json:"turn_limit_ns,omitempty"`
}

// isOut reports whether the run has left, and is not known to have arrived.
func (r Run) isOut() bool { return r.Phase == RunSending || r.Phase == RunSent }

// Name returns "the job triage" or "the message m-3fa29c71".
func (r Run) Name() string { return runName(r.Job, r.Trigger) }

func runName(job string, t Trigger) string {
	if t.IsMessage() {
		return "the message " + job
	}
	return "the job " + job
}

// A Message is a job that runs once. Its text is the caller's to keep.
type Message struct {
	ID      string    `json:"id"`
	Trigger Trigger   `json:"trigger"`
	At      time.Time `json:"at,omitzero"` // of a reminder
	Key     string    `json:"key,omitempty"`
}

// Accept puts a message in the inbox.
func (s *State) Accept(m Message, now Instant) (Run, error) {
	if s.Inbox.Count(func(r Run) bool { return r.Trigger.IsMessage() }) >= MaxRuns {
		return Run{}, ErrInboxFull
	}
	due := cmp.Or(m.At, now.Wall)
	return s.Inbox.add(Run{Job: m.ID, Trigger: m.Trigger, Due: due, Expires: due.Add(messageLife), Reminder: !m.At.IsZero(), Key: m.Key}), nil
}

// Cancel takes a run back. One that has left cannot be fetched back, but the hook
// tells the agent to leave it.
func (s *State) Cancel(r Run, why Problem, p Policy, now Instant) {
	s.endRun(r, RunCancelled, why, Ending{}, p, now)
}

// DoubtRuns has each run say that it may be a repeat, after older files were put back.
func (s *State) DoubtRuns() {
	s.Inbox.Runs = slices.Clone(s.Inbox.Runs)
	for i := range s.Inbox.Runs {
		s.Inbox.Runs[i].Doubt = true
	}
}

// Find returns the oldest run that matches.
func (in *Inbox) Find(matches func(Run) bool) (Run, bool) {
	if i := slices.IndexFunc(in.Runs, matches); i >= 0 {
		return in.Runs[i], true
	}
	return Run{}, false
}

// Count counts the runs that match.
func (in *Inbox) Count(matches func(Run) bool) (n int) {
	for _, r := range in.Runs {
		if matches(r) {
			n++
		}
	}
	return n
}

// Run returns the run with a number.
func (in *Inbox) Run(n uint64) (Run, bool) { return in.Find(func(r Run) bool { return r.N == n }) }

func (in *Inbox) stamped(stamp Stamp) (Run, bool) {
	return in.Find(func(r Run) bool { return r.N == stamp.N && r.Job == stamp.Prompt })
}

// waitingRun returns the run of a job that further triggers merge into.
func (in *Inbox) waitingRun(job string) (Run, bool) {
	return in.Find(func(r Run) bool { return r.Job == job && r.Phase == RunWaiting })
}

func (in *Inbox) isEmpty() bool { return in.Numbered == 0 && len(in.Jobs) == 0 && in.Filed == Filed{} }

func (in *Inbox) add(r Run) Run {
	in.Numbered++
	r.N = in.Numbered
	in.Runs = append(slices.Clip(in.Runs), r)
	return r
}

func (in *Inbox) put(r Run) {
	in.Runs = slices.Clone(in.Runs)
	in.Runs[slices.IndexFunc(in.Runs, func(old Run) bool { return old.N == r.N })] = r
}

func (in *Inbox) putJob(name string, record JobRecord) {
	jobs := map[string]JobRecord{}
	maps.Copy(jobs, in.Jobs)
	jobs[name], in.Jobs = record, jobs
}
