package watchdog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// This file tells the human of an agent's jobs and messages.

const toldFile = "told.json"

// told is how far that has come.
type told struct {
	// Setback is the number of the last result that was looked at for a setback.
	Setback int64 `json:"setback,omitempty"`
	// Remark is when the last remark that was told was made.
	Remark time.Time `json:"remark,omitzero"`
	// LeftBehind is the generation with which another machine took the agent, and not its messages.
	LeftBehind tick.Generation `json:"left_behind,omitempty"`
	// Report is when the daily report was last due or first asked for, by Schedule.
	Report   tick.Instant `json:"report,omitzero"`
	Schedule string       `json:"schedule,omitempty"`
}

type workMemory struct {
	told
	loaded   bool
	relayed  int64 // the last reply that has been dealt with
	badSince map[spool.Subject]tick.Instant
}

// reportWork returns when the clock alone may next give it something to say.
func (e *escalation) reportWork(ctx context.Context) (next time.Time) {
	a, v, w := e.agent, e.view, &e.work
	if v.Err != nil {
		return next
	}
	if !w.loaded {
		_ = tick.ReadFile(a.File(toldFile), &w.told) // without it, the outbox knows each notice by its id
		w.loaded = true
	}
	before := w.told
	troubled, next := e.reportJobs()
	e.reportSetbacks(troubled)
	e.reportRemark()
	e.reportLeftBehind()
	next = clock.Soonest(next, e.fileReport(ctx), tick.InboxReview(v.State, a.Policy(), a.Facts(v)))
	if w.told != before {
		if err := tick.WriteFile(a.File(toldFile), w.told); err != nil {
			e.err = err
		}
	}
	return clock.Soonest(next, e.relayReplies())
}

// workTroubles returns what is wrong with the agent's jobs and messages now.
func (e *escalation) workTroubles() map[spool.Subject]alert.Alert {
	a, v := e.agent, e.view
	found := map[spool.Subject]alert.Alert{}
	for _, j := range a.Settings.Jobs() {
		if why, bad := a.JobTrouble(j, v); bad {
			found[spool.JobSubject(j.Name)] = alert.Alert{Job: j.Name, Reason: why.Reason, Detail: why.Detail}
		}
	}
	if why, bad := v.State.MessageTrouble(a.Policy(), v.Now.Instant); bad {
		found[spool.Messages] = alert.Alert{Reason: why.Reason, Detail: why.Detail}
	}
	return found
}

// reportJobs raises and clears those troubles. It returns the reason of each that the human knows of.
func (e *escalation) reportJobs() (known map[spool.Subject]tick.Reason, next time.Time) {
	now, found, open := e.view.Now, e.workTroubles(), map[spool.Subject]alert.Alert{}
	for _, old := range e.Troubles(e.agent.Name) {
		if _, lasts := found[old.Subject]; lasts {
			open[old.Subject] = old
		} else if old.Subject.IsWork() {
			e.clearWork(old)
		}
	}
	if verdict := e.view.Judgement.Verdict; verdict == tick.Paused || verdict == tick.Standby {
		return nil, next
	}
	known, badSince := map[spool.Subject]tick.Reason{}, map[spool.Subject]tick.Instant{}
	for _, subject := range slices.Sorted(maps.Keys(found)) {
		trouble := found[subject]
		trouble.Kind, trouble.Subject, trouble.Time = alert.Trouble, subject, now.Wall
		if trouble.Reason == tick.BadJob {
			badSince[subject] = cmp.Or(e.work.badSince[subject], now.Instant)
		}
		old, isOpen := open[subject]
		switch mended := now.Place(badSince[subject]).Add(mendTime); {
		case isOpen && !trouble.IsNewsAfter(old):
			next = clock.Soonest(next, old.Time.Add(alert.Reminder))
		case trouble.Reason == tick.JobFailing && !e.Incident.Alerted.IsZero(): // one cause is one message
		case trouble.Reason == tick.BadJob && now.Wall.Before(mended):
			next = clock.Soonest(next, mended)
		default:
			e.Report(e.aboutWork(trouble))
			next = clock.Soonest(next, now.Wall.Add(alert.Reminder))
		}
		known[subject] = trouble.Reason
	}
	e.work.badSince = badSince
	return known, next
}

func (e *escalation) clearWork(trouble alert.Alert) {
	over := alert.Alert{Kind: alert.AllClear, Subject: trouble.Subject, Job: trouble.Job}
	over.Detail = fmt.Sprintf("%s is over, %s after it was last told", trouble.Reason, tick.Span(e.view.Now.Wall.Sub(trouble.Time)))
	if _, err := e.agent.Job(trouble.Job); err != nil && trouble.Job != "" {
		over.Reason, over.Detail = alert.JobRemoved, "its trouble is no longer watched"
	}
	e.Report(e.aboutWork(over))
}

// aboutWork completes an alert, and puts it in the journal.
func (e *escalation) aboutWork(a alert.Alert) alert.Alert {
	a.Agent, a.Verdict, a.Time = e.agent.Name, string(e.view.Judgement.Verdict), e.view.Now.Wall
	e.agent.Log(journal.Entry{Event: journal.Alert, Job: a.Job, Reason: a.Reason, Detail: string(a.Kind) + ": " + a.Detail})
	return a
}

// soon is how near a job's next run must be to make up for one that failed.
const soon = time.Hour

// reportSetbacks tells of the runs that came to nothing, where no trouble speaks for them:
// a message, a single failure, or a miss that the next run has already made up for.
func (e *escalation) reportSetbacks(known map[spool.Subject]tick.Reason) {
	last := e.view.State.Inbox.Filed.Setback
	if last <= e.work.Setback {
		return
	}
	setbacks := map[spool.Subject][]inbox.Record{}
	for _, r := range e.agent.Results().After(e.work.Setback) {
		switch subject := spool.JobSubject(r.Job); {
		case !r.IsSetback() || r.Seq > last:
		case r.Trigger.IsMessage():
			setbacks[spool.Messages] = append(setbacks[spool.Messages], r)
		case r.Reason == tick.CutShort, r.Outcome == tick.RunMissed && known[subject] != tick.JobMissed,
			r.Outcome == tick.RunFailed && known[subject] != tick.JobFailing && !e.runsSoon(r.Job):
			setbacks[subject] = append(setbacks[subject], r)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(setbacks)) {
		records := setbacks[subject]
		r := records[len(records)-1]
		notice := alert.Alert{Kind: alert.Notice, Subject: subject, Job: r.Job, Reason: tick.JobFailed, Detail: r.Sentence(e.agent.Policy())}
		if len(records) > 1 {
			notice.Detail += fmt.Sprintf("; `watchdog log %s` shows this and %d more", e.agent.Name, len(records)-1)
		}
		id := fmt.Sprintf("%d-setback", r.Seq)
		if subject == spool.Messages {
			notice.Reason = tick.MessageLost
		} else if r.Outcome == tick.RunMissed { // a frequent job may be missed at each of its runs
			notice.Reason, id = tick.JobMissed, fmt.Sprintf("%d-missed-%s", r.Time.Truncate(soon).Unix(), r.Job)
		}
		e.Alert(id, e.aboutWork(notice))
	}
	e.work.Setback = last
}

func (e *escalation) runsSoon(name string) bool {
	a, v := e.agent, e.view
	job, _ := a.Job(name) // one that has been removed is never due
	due := tick.NextDue(v.State, a.JobPolicy(job), a.Facts(v))
	return !due.IsZero() && due.Sub(v.Now.Wall) <= soon
}

// reportRemark tells of a refused permission or a turn that was stopped. The same
// words go once a day.
func (e *escalation) reportRemark() {
	r, recent := e.view.State.RecentRemark(e.view.Now.Instant)
	if !recent || r.At.Wall.Equal(e.work.Remark) {
		return
	}
	id := fmt.Sprintf("%d-remark-%.4x", r.At.Wall.Truncate(alert.Reminder).Unix(), sha256.Sum256([]byte(r.Detail)))
	e.Alert(id, e.aboutWork(alert.Alert{Kind: alert.Notice, Reason: r.Reason, Detail: r.Detail}))
	e.work.Remark = r.At.Wall
}
