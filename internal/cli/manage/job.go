package manage

import (
	"context"
	"errors"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
)

// exclusive adds the removal of each key that one of the changes takes the place of.
func exclusive(changes []config.Change, keys ...string) []config.Change {
	if !sets(changes, keys...) {
		return changes
	}
	for _, key := range keys {
		if !sets(changes, key) {
			changes = append(changes, config.Change{Key: key})
		}
	}
	return changes
}

func sets(changes []config.Change, keys ...string) bool {
	return slices.ContainsFunc(changes, func(c config.Change) bool { return c.Value != nil && slices.Contains(keys, c.Key) })
}

// AddJob adds a job to the agent's file, or changes the given keys of one that is there.
// It returns the agent as it is afterwards.
func AddJob(ctx context.Context, a *agent.Agent, name string, changes []config.Change) (_ *agent.Agent, isNew bool, err error) {
	if err := config.CheckJobName(name); err != nil {
		return nil, false, fault.Usage("%w", err)
	}
	_, missing := a.Job(name)
	switch isNew = missing != nil; {
	case isNew && !sets(changes, "cron", "every", "watch"):
		return nil, false, fault.Usage("the job %s needs a trigger", name).Try(`add --cron "0 6 * * *", --every 2h or --watch inbox/`)
	case isNew && !sets(changes, "prompt", "text"):
		return nil, false, fault.Usage("the job %s needs a prompt", name).Try(`add --prompt FILE.md, or --text "what to do"`)
	}
	changes = exclusive(exclusive(changes, "cron", "every", "watch"), "prompt", "text")
	a, err = editSettings(ctx, a, func(text string) (string, error) { return config.SetJob(text, name, changes...) },
		func(draft *agent.Agent) error { return prepareJob(draft, name) })
	return a, isNew, err
}

// prepareJob refuses a job that could not run. It takes the first look at watched
// files, so that a change right after the command counts.
func prepareJob(draft *agent.Agent, name string) error {
	job, err := draft.Job(name)
	if err == nil {
		_, err = agent.JobText(job)
	}
	if bad, ok := errors.AsType[*config.Error](err); ok { // no file holds it
		return fault.Usage("%s", bad.Cause).Try("%s", bad.Fix)
	} else if err != nil {
		return fault.Usage("%w", err)
	}
	if _, known := draft.Snapshots().Load(job.Name, job.Watch); known || job.Watch == nil {
		return nil
	}
	snapshot, err := inbox.Scan(job.Watch, string(draft.Home))
	if err != nil {
		return fault.Usage("%w", err)
	}
	return draft.Snapshots().Save(job.Name, snapshot)
}

// RemoveJob takes a job out of the agent's file, and cancels its run that waits.
func RemoveJob(ctx context.Context, a *agent.Agent, name string) error {
	_, err := editSettings(ctx, a, func(text string) (string, error) {
		text, found, err := config.RemoveJob(text, name)
		if err == nil && !found {
			_, err = a.Job(name)
		}
		return text, err
	}, func(*agent.Agent) error { return nil })
	return err
}

// editSettings changes the agent's file under its lock, so that edits made at one time all
// count. The file stays as it is unless the result is good, and prepare accepts it.
func editSettings(ctx context.Context, a *agent.Agent, edit func(string) (string, error), prepare func(draft *agent.Agent) error) (draft *agent.Agent, err error) {
	if a.Fault != nil {
		return nil, a.Fault
	}
	if _, err := a.Load(ctx); err != nil {
		return nil, err
	}
	path := a.Home.AgentFile(a.Name)
	_, err = a.Update(ctx, func(*agent.Txn) error {
		saved, err := textfile.Read(path, config.MaxFile)
		if err != nil {
			return err
		}
		text, err := edit(saved.Raw)
		if err != nil {
			return fault.Usage("%w", err)
		}
		if len(text) > config.MaxFile {
			return fault.Usage("%s would be larger than the limit of %d bytes", path, config.MaxFile).Try("put long text in a file, and name that with --prompt")
		}
		if draft, err = a.Draft(a.Name, text); err != nil {
			return err
		}
		if err := prepare(draft); err != nil {
			return err
		}
		return textfile.Replace(path, text)
	})
	if err != nil {
		return nil, err
	}
	draft.Reconcile(ctx) // a job counts from now, even with no daemon
	return draft, nil
}
