package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/tick"
)

// Changes are gathered until there has been none for quietTime. A file that is
// written all the time would never be quiet, so they go after longestGathering.
const quietTime, longestGathering = time.Second, time.Minute

// A gathering is a job's changes that have not been quiet for long enough.
type gathering struct {
	latest      inbox.Snapshot
	first, last tick.Instant
}

// watchFiles queues the jobs whose files have changed. It returns the folders to follow,
// and when to look again.
func (s *Scheduler) watchFiles(ctx context.Context, a *agent.Agent, v agent.View) (folders []string, again time.Time, err error) {
	kept, _ := s.gatherings.LoadAndDelete(a.Name)
	before, _ := kept.(map[string]gathering)
	after := map[string]gathering{}
	for _, job := range a.Settings.Jobs() {
		if job.Watch == nil {
			continue
		}
		w := watch{agent: a, job: job, view: v}
		g, end, watchErr := w.look(ctx, before[job.Name])
		if !g.first.IsZero() {
			after[job.Name] = g
		}
		folders, again, err = append(folders, w.now.Folders...), clock.Soonest(again, end), errors.Join(err, watchErr)
	}
	if len(after) > 0 {
		s.gatherings.Store(a.Name, after)
	}
	return folders, again, err
}

// A watch is one look at one job's files.
type watch struct {
	agent *agent.Agent
	job   config.Job
	view  agent.View
	now   inbox.Snapshot
}

// look returns the gathering as it stands afterwards, and when to look again.
func (w *watch) look(ctx context.Context, g gathering) (_ gathering, again time.Time, err error) {
	a, state, now := w.agent, &w.view.State, w.view.Now.Instant
	var trouble string
	if w.now, err = inbox.Scan(w.job.Watch, string(a.Home)); err != nil {
		trouble, again = fault.Sentence(err), now.Wall.Add(longestGathering)
	}
	if err = nil; trouble != state.Inbox.Jobs[w.job.Name].Unwatchable {
		_, err = a.Update(ctx, func(t *agent.Txn) error { t.Watched(w.job.Name, trouble); return nil })
	}
	if trouble != "" || err != nil {
		return gathering{}, again, err
	}

	old, known := a.Snapshots().Load(w.job.Name, w.job.Watch)
	switch {
	case !known: // what is there when a job is added does not set it off
		return gathering{}, again, a.Snapshots().Save(w.job.Name, w.now)
	case w.now.Equal(old):
		return gathering{}, again, nil
	case g.first.IsZero():
		g = gathering{w.now, now, now}
	case !w.now.Equal(g.latest):
		g.latest, g.last = w.now, now
	}
	if wait := min(quietTime-now.Since(g.last), longestGathering-now.Since(g.first)); wait > 0 {
		return g, now.Wall.Add(wait), nil
	}
	if w.view.Judgement.Verdict == tick.Paused || !state.Sharing.Holds(now) || state.FilesBusy(now) {
		return g, again, nil
	}
	taken, err := w.queue(ctx, w.now.ChangesSince(old))
	if taken {
		g = gathering{}
	}
	return g, again, err
}

// queue saves the run before the snapshot. A crash between the two finds the same
// changes again, and they merge into that run.
func (w *watch) queue(ctx context.Context, changes []tick.FileChange) (taken bool, err error) {
	a := w.agent
	for i, c := range changes {
		changes[i].Name = plain.Line(config.Relative(a.Settings.Dir, c.Name))
	}
	_, err = a.Update(ctx, func(t *agent.Txn) error {
		taken = t.FilesChanged(a.JobPolicy(w.job), changes, t.Now)
		return nil
	})
	if err != nil || !taken {
		return false, err
	}
	return true, a.Snapshots().Save(w.job.Name, w.now)
}
