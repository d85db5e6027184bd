package status

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

// A Job is the state of one of an agent's jobs.
type Job struct {
	Name string `json:"name"`
	// Trigger is "" if the job's settings are bad.
	Trigger string `json:"trigger"`
	// Next is unknown for a job that files set off, and during a pause.
	Next Time     `json:"next"`
	Last *LastRun `json:"last"`
	// Open is set while a run waits or is under way.
	Open bool `json:"open"`
	// Trouble is why the job makes status exit 1, or "". The warnings have the detail.
	Trouble     tick.Reason  `json:"trouble"`
	TokensToday *tick.Tokens `json:"tokens_today"`
}

// A LastRun is how a job's latest run ended.
type LastRun struct {
	Time    Time            `json:"time"`
	Outcome tick.RunOutcome `json:"outcome"`
	Reason  tick.Reason     `json:"reason"`
}

// An Inbox counts the runs and messages that have not ended.
type Inbox struct {
	// Waiting counts those that are due, and Reminders those that are not yet.
	Waiting   int `json:"waiting"`
	Reminders int `json:"reminders"`
	Running   int `json:"running"`
	// Oldest is when the one that has waited longest fell due.
	Oldest Time `json:"oldest"`
	// TokensToday is what messages have cost since midnight. It is nil if that is unknown.
	TokensToday *tick.Tokens `json:"tokens_today"`
}

// Jobs returns the state of an agent's jobs, and what is wrong with them.
func Jobs(a *agent.Agent, v agent.View) (jobs []Job, warnings []tick.Problem) {
	jobs = []Job{}
	for _, j := range a.Settings.Jobs() {
		record, policy := v.State.Inbox.Jobs[j.Name], a.JobPolicy(j)
		job := Job{Name: j.Name, Next: Time{tick.NextDue(v.State, policy, a.Facts(v))}, TokensToday: spentOn(record, a, v)}
		_, job.Open = v.State.Inbox.Find(func(r tick.Run) bool { return r.Job == j.Name })
		if j.Fault == nil {
			job.Trigger = j.Trigger(a.Settings.Dir)
		}
		if last := record.Last; last.Outcome != "" {
			job.Last = &LastRun{Time{last.Time}, last.Outcome, last.Reason}
		}
		if why, bad := a.JobTrouble(j, v); bad {
			job.Trouble, warnings = why.Reason, append(warnings, why)
		}
		warnings = append(append(warnings, v.State.JobWarnings(policy)...), missingPaths(j)...)
		if j.Name != "" {
			jobs = append(jobs, job)
		}
	}
	return jobs, warnings
}

func spentOn(record tick.JobRecord, a *agent.Agent, v agent.View) *tick.Tokens {
	if tokensToday(a, v) == nil {
		return nil
	}
	return new(record.SpentToday(a.Policy(), v.Now.Instant))
}

// missingPaths warns of a watched path whose folder is not there either, which is
// more often a typo than a file still to come.
func missingPaths(j config.Job) (found []tick.Problem) {
	for _, path := range j.Watch {
		if dir := filepath.Dir(path); !files.Exists(dir) {
			found = append(found, tick.Problem{Reason: WatchMissing, Detail: fmt.Sprintf(
				"the job %s watches %q, and there is no folder %q; make it, or correct watch", j.Name, path, dir)})
		}
	}
	return found
}

// addWork adds the jobs, the inbox and what became of replies.
func addWork(r *Agent, a *agent.Agent, v agent.View) {
	jobs, warnings := Jobs(a, v)
	r.Jobs, r.Warnings = jobs, append(r.Warnings, warnings...)
	if why, bad := v.State.MessageTrouble(a.Policy(), v.Now.Instant); bad {
		r.Warnings = append(r.Warnings, why)
	}
	if why, bad := v.State.InboxWarning(); bad && !has(r.Warnings, tick.JobFailing) {
		r.Warnings = append(r.Warnings, why)
	}
	if why, bad := v.State.LostMessage(a.Policy(), v.Now.Instant); bad {
		r.Warnings = append(r.Warnings, why)
	}
	if v.State.Inbox.Filed.Reply != 0 {
		if err := spool.Stuck(a.Home.Replies(), a.Name, v.Now.Wall); err != nil {
			r.Warnings = append(r.Warnings, tick.Problem{Reason: ReplyStuck, Detail: fault.Sentence(err)})
		}
	}

	in := &r.Inbox
	in.TokensToday = spentOn(v.State.Inbox.Messages, a, v)
	for _, run := range v.State.Inbox.Runs {
		switch {
		case run.Phase != tick.RunWaiting:
			in.Running++
		case run.Due.After(v.Now.Wall):
			in.Reminders++
		default:
			if in.Waiting++; in.Oldest.IsZero() || run.Due.Before(in.Oldest.Time) {
				in.Oldest = Time{run.Due}
			}
		}
	}
}

// WorkTroubles are the warnings about jobs and messages that make status exit 1.
func WorkTroubles() []tick.Reason {
	return []tick.Reason{tick.BadJob, tick.JobMissed, tick.JobFailing, tick.MessageLost}
}

// Sentence says when a job runs, and how its last run went.
func (j Job) Sentence(now time.Time) string {
	if j.Trigger == "" {
		return "its settings are bad"
	}
	parts := []string{j.Trigger, "no run yet"}
	if j.Last != nil {
		parts[1] = fmt.Sprintf("%s %s", j.Last.Outcome, Relative(j.Last.Time, now))
	}
	if j.Open {
		parts = append(parts, "a run is in the inbox")
	}
	if !j.Next.IsZero() {
		parts = append(parts, "next "+Relative(j.Next, now))
	}
	return strings.Join(appendCost(parts, j.TokensToday), "; ")
}

// Sentence says what the inbox holds. It is "" if there is nothing to say.
func (in Inbox) Sentence(now time.Time) string {
	var parts []string
	if in.Running > 0 {
		parts = append(parts, fmt.Sprintf("%d under way", in.Running))
	}
	if in.Waiting > 0 {
		parts = append(parts, fmt.Sprintf("%d waiting, the oldest due %s", in.Waiting, Relative(in.Oldest, now)))
	}
	if in.Reminders > 0 {
		parts = append(parts, Count(in.Reminders, "reminder"))
	}
	return strings.Join(appendCost(parts, in.TokensToday), "; ")
}

func appendCost(parts []string, spent *tick.Tokens) []string {
	if spent == nil || spent.Total() == 0 {
		return parts
	}
	return append(parts, Compact(spent.Total())+" tokens today")
}

// Work sums up the agent's jobs and its inbox, for an overview.
func (a *Agent) Work(now time.Time) (facts []Fact) {
	var next Job
	for _, j := range a.Jobs {
		if !j.Next.IsZero() && (next.Next.IsZero() || j.Next.Before(next.Next.Time)) {
			next = j
		}
	}
	if len(a.Jobs) > 0 {
		facts = append(facts, Fact{"jobs", fmt.Sprint(len(a.Jobs))})
	}
	if next.Name != "" {
		facts[0].Text += fmt.Sprintf("; %s is due %s", next.Name, Relative(next.Next, now))
	}
	if in := a.Inbox; in.Waiting+in.Reminders+in.Running > 0 {
		facts = append(facts, Fact{"inbox", in.Sentence(now)})
	}
	return facts
}
