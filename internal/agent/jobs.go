package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/prompt"
	"github.com/heartbeat/heartbeat/internal/agent/schedule"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// Job returns one of the agent's jobs, whose settings may be bad.
func (a *Agent) Job(name string) (config.Job, error) {
	jobs := a.Settings.Jobs()
	if i := slices.IndexFunc(jobs, func(j config.Job) bool { return j.Name != "" && strings.EqualFold(j.Name, name) }); i >= 0 {
		return jobs[i], nil
	}
	return config.Job{}, fault.Usage("%s has no job %q", a.Name, name).Try("`heartbeat job list %s` shows its jobs", a.Name)
}

// JobText returns what a job asks of the agent, as its file has it now.
func JobText(j config.Job) (string, error) {
	if j.Fault != nil || j.Prompt == "" {
		return j.Text, j.Fault
	}
	text, err := prompt.Source(j.Prompt)
	if err != nil {
		return "", fault.New("the prompt of the job %s cannot be used: %w", j.Name, err).
			Try("%s", cmp.Or(fault.Hint(err), "write that file, correct prompt in the job, or give the words as its text"))
	}
	return text, nil
}

// JobTrouble reports whether a job cannot be run, was missed or keeps failing.
func (a *Agent) JobTrouble(j config.Job, v View) (tick.Problem, bool) {
	if _, err := JobText(j); err != nil {
		return tick.Problem{Reason: tick.BadJob, Detail: fault.Sentence(err)}, true
	}
	return v.State.JobTrouble(j.Name, a.Policy(), v.Now.Instant)
}

// JobPolicy returns what the settings ask of a job.
func (a *Agent) JobPolicy(j config.Job) tick.JobPolicy {
	if j.Name == "" || j.Fault != nil {
		return tick.JobPolicy{Name: j.Name}
	}
	if a.Headless() { // as in [Agent.Policy]
		j.TurnLimit = 0
	}
	timing := a.onMachine(j.Schedule)
	return tick.JobPolicy{
		Name: j.Name, Schedule: timing, ScheduleID: timing.ID() + strings.Join(j.Watch, "\n"), Watches: j.Watch != nil,
		Expires: j.Expires, HasGate: j.Gate != nil, DailyTokens: j.DailyTokens, TurnLimit: j.TurnLimit, Forward: string(j.Forward),
	}
}

// ReportSchedule returns when the daily report is due, if one is wanted.
func (a *Agent) ReportSchedule() (daily schedule.Schedule, wanted bool) {
	if a.Settings.Report == nil {
		return daily, false
	}
	return a.onMachine(*a.Settings.Report), true
}

func (a *Agent) onMachine(s schedule.Schedule) schedule.Schedule {
	if a.Zone != nil && s.FollowsMachine() {
		return s.On(a.Zone())
	}
	return s
}

func (a *Agent) jobPolicies() []tick.JobPolicy {
	if a.jobs == nil {
		for _, j := range a.Settings.Jobs() {
			if j.Name != "" {
				a.jobs = append(a.jobs, a.JobPolicy(j))
			}
		}
	}
	return a.jobs
}

// Snapshots returns what the agent's watched files last looked like.
func (a *Agent) Snapshots() inbox.Snapshots { return inbox.Snapshots{Dir: a.File("watched")} }

// HasWork reports whether the agent has jobs, or a message that waits.
func (a *Agent) HasWork() bool {
	s, _ := a.Store.Load() // a state that cannot be read holds none
	return len(s.Inbox.Runs)+len(a.Settings.Jobs()) > 0
}

// RunJob queues a job at once.
func (a *Agent) RunJob(ctx context.Context, j config.Job) (r tick.Run, err error) {
	if _, err := JobText(j); err != nil {
		return r, fault.Usage("%w", err)
	}
	if v, _ := a.Reconcile(ctx); v.Err != nil {
		return r, v.Err
	} else if v.Judgement.Reason == tick.ByUser {
		return r, fault.New("%s is paused", a.Name).Try("`heartbeat resume %s` carries on", a.Name)
	}
	_, err = a.Update(ctx, func(t *Txn) error {
		if err := t.elsewhere(); err != nil {
			return err
		}
		r = t.RunByHand(j.Name, t.Now)
		return nil
	})
	return r, err
}

// tendInbox is [tick.State.TendInbox], with what a result does not show in the journal.
func (t *Txn) tendInbox(f tick.Facts) {
	if t.missesANewJob() {
		return // the edit brings another step
	}
	before := t.Inbox
	f.Now.Instant = t.Now
	t.TendInbox(t.Agent.Policy(), f)
	for name := range before.Jobs {
		if _, kept := t.Inbox.Jobs[name]; !kept {
			t.Agent.Snapshots().Remove(name)
		}
	}
	for _, r := range before.Runs {
		if now, _ := t.Inbox.Run(r.N); now.Backoff.Count > r.Backoff.Count {
			t.NoteRetry(r, now.Backoff.Problem)
		}
	}
}

// missesANewJob reports whether a run's job may have been added since the settings
// were read, so that it only seems to have been removed.
func (t *Txn) missesANewJob() bool {
	a := t.Agent
	_, orphan := t.Inbox.Find(func(r tick.Run) bool {
		_, err := a.Job(r.Job)
		return err != nil && !r.Trigger.IsMessage()
	})
	if !orphan {
		return false
	}
	latest, err := a.Open(a.Name)
	return err == nil && latest.text != a.text
}

// NoteRetry puts a try that failed in the journal.
func (t *Txn) NoteRetry(r tick.Run, why tick.Problem) {
	t.Note(journal.Entry{Event: journal.Retry, N: r.N, Job: r.Job, Reason: why.Reason, Detail: why.Detail})
}
