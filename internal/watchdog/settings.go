package watchdog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	// mendTime is how long settings may be bad or away before the human hears of it.
	// An editor, a checkout or `heartbeat remove` is done well within that.
	mendTime = 15 * time.Second
	// An agent whose state has been untouched for this long was not lost just now.
	longGone = 30 * 24 * time.Hour

	// vanished is the reason of the alert for an agent whose file has gone without `heartbeat remove`.
	vanished tick.Reason = "file-vanished"
)

// reload reads config.toml. While that is bad, the last good settings stay.
func (m *machine) reload() {
	settings, err := notify.Machine(m.registry.Home)
	if err == nil {
		if err := notify.Remember(m.registry.Home, settings); err != nil {
			m.log.Warn().Err(err).Msg("these settings would not outlive a mistake in config.toml and a restart")
		}
	} else {
		m.log.Error().Msg(fault.Sentence(err))
	}
	if err == nil || errors.Is(err, notify.ErrVanished) || m.settings.Load() == nil {
		m.settings.Store(&settings)
		alert.NameMachine(settings.Cluster.Machine)
	}
}

// An audit tells the human of settings that have been bad or away for a while, and
// of their return. No agent's ladder would: it may be the agent that has gone.
type audit struct {
	*machine
	since map[topic]time.Time // of each fault that the last look found
}

type topic struct {
	agent   string
	subject spool.Subject
}

// auditSettings looks at the settings whenever they may have changed, until ctx ends.
func (m *machine) auditSettings(ctx context.Context, changed <-chan struct{}) {
	for a := (audit{machine: m}); ctx.Err() == nil; {
		var again <-chan time.Time
		if wait := until(a.look(time.Now())); wait > 0 {
			again = time.After(wait)
		}
		select {
		case <-again:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// look queues what is news, and returns when to look again if nothing changes.
func (a *audit) look(now time.Time) (again time.Time) {
	before := a.since
	a.since = map[topic]time.Time{}
	for _, found := range a.findings() {
		t := topic{found.Agent, found.Subject}
		told, open := a.outbox.Open(t.agent, t.subject)
		if found.Time = now; found.Kind == alert.AllClear {
			if open {
				a.Report(found)
			}
			continue
		}
		if a.since[t] = before[t]; before[t].IsZero() {
			a.since[t] = now
		}
		switch due := a.since[t].Add(mendTime); {
		case open && t.subject == spool.AgentFile: // it may have been meant, so it is told once
		case open && !found.IsNewsAfter(told):
			again = clock.Soonest(again, told.Time.Add(alert.Reminder))
		case now.Before(due):
			again = clock.Soonest(again, due)
		default:
			a.Report(found)
			again = clock.Soonest(again, now.Add(alert.Reminder))
		}
	}
	return again
}

// findings returns a trouble or an all-clear for each subject that can be judged.
func (a *audit) findings() (found []alert.Alert) {
	h := a.registry.Home
	settings, configErr := notify.Machine(h)
	names, listErr := h.Names()
	audience := names
	if settings.Notify != nil {
		audience = append(audience, "")
	}
	judge := func(subject spool.Subject, err error, meanwhile, mended string) {
		switch {
		case err == nil:
			found = append(found, alert.Alert{Kind: alert.AllClear, Subject: subject, Detail: mended})
		case len(audience) > 0:
			found = append(found, alert.Alert{
				Kind: alert.Trouble, Subject: subject, Reason: tick.BadSettings, Detail: meanwhile + fault.Sentence(err), Agents: audience,
			})
		}
	}
	meanwhile := "its last good notify and ping stay in use. "
	if settings.Notify == nil && settings.Ping == "" && !settings.KeepAwake && !settings.Cluster.IsSet() {
		meanwhile = "nothing in it is in use. "
	}
	judge(spool.ConfigFile, configErr, meanwhile, h.ConfigFile()+" is sound again")
	if !errors.Is(listErr, home.ErrUnlisted) {
		listErr = nil
	}
	judge(spool.AgentsFolder, listErr, "agents go on with their last good settings. ", h.Agents()+" is back")
	if listErr != nil {
		return found
	}

	for _, t := range a.outbox.Troubles() {
		_, listed := slices.BinarySearch(names, t.Agent)
		if !listed && t.Agent != "" && t.Subject != spool.AgentFile && !files.Exists(filepath.Join(h.State(t.Agent), home.LastGood)) {
			found = append(found, alert.Alert{
				Agent: t.Agent, Kind: alert.AllClear, Subject: t.Subject, Reason: alert.Removed, Detail: "its trouble is no longer watched",
			})
		}
	}
	states, _ := os.ReadDir(h.States()) // without it, each agent's own verdict says that it cannot be checked
	for _, state := range states {
		name, file := state.Name(), h.AgentFile(state.Name())
		if _, err := os.Lstat(file); err == nil {
			found = append(found, alert.Alert{Agent: name, Kind: alert.AllClear, Subject: spool.AgentFile, Detail: file + " is back"})
		} else if errors.Is(err, fs.ErrNotExist) && a.wasWatched(name) {
			found = append(found, alert.Alert{
				Agent: name, Kind: alert.Trouble, Subject: spool.AgentFile, Reason: vanished,
				Detail: file + " has vanished, without `heartbeat remove`; put it back, unless you meant that",
			})
		}
	}
	return found
}

// wasWatched reports whether an agent with no file was in use when it lost it.
// `heartbeat remove` deletes the last good settings, and clears the lease's schedule.
func (a *audit) wasWatched(name string) bool {
	bare, err := a.registry.Bare(name)
	if err != nil || !files.Exists(bare.File(home.LastGood)) {
		return false
	}
	lease, _ := bare.Store.Lease()
	_, paused := lease.Paused(time.Now())
	lock, err := os.Stat(bare.Folder + tick.LockSuffix)
	return !paused && lease.Terms.Schedule != "" && (err != nil || time.Since(lock.ModTime()) < longGone)
}
