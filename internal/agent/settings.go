package agent

import (
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// LastGood is the copy of an agent's file, in its state folder, that serves
// while the file itself is bad.
const LastGood = home.LastGood

func readSettings(a *Agent, path string) error {
	data, err := textfile.Bytes(path, config.MaxFile)
	if err != nil {
		return err
	}
	return parseSettings(a, path, data)
}

func parseSettings(a *Agent, path string, data []byte) error {
	file, err := textfile.Parse(path, data)
	if err != nil {
		return err
	}
	var known []config.Harness
	for _, h := range a.Harnesses {
		_, timers := h.(harness.TimerHost)
		_, headless := h.(harness.Headless)
		t := h.Traits()
		known = append(known, config.Harness{
			Name: t.Name, Routes: t.Routes, NeedsDeliver: t.Delivers, Timers: timers, CanBeHeadless: headless, OnlyHeadless: t.Headless,
		})
	}
	settings, err := config.ParseAgent(path, file.Text, known)
	if err != nil {
		return err
	}
	settings.Schedule = a.localSchedule(settings)
	a.Settings, a.Harness, a.text, a.Warning = settings, a.Named(settings.Harness), file.Text, file.Warning
	if settings.Shared {
		a.Store = tick.Store{Dir: a.Folder, Membership: a.Home.Membership()}
	}
	if h, ok := a.Harness.(harness.Headless); ok && settings.Headless {
		a.Harness = h.Headless()
	}
	return nil
}

func saveLastGood(a *Agent) {
	if a.kept {
		return
	}
	old, _ := textfile.Read(a.File(LastGood), 3*config.MaxFile)
	a.kept = old.Text == a.text || textfile.Replace(a.File(LastGood), a.text) == nil
}

// Terms returns the settings that the lease depends on.
func (a *Agent) Terms() tick.Terms {
	return tick.Terms{Host: a.Settings.Harness, OwnTimer: a.OwnTimer(), Headless: a.Headless(), Schedule: a.Settings.Schedule.ID()}
}

// agree is [tick.State.Agree] to the agent's settings.
func (t *Txn) agree() (void bool) {
	old := t.Lease.Terms
	void = t.Agree(t.Agent.Terms(), t.Agent.Policy(), t.Now)
	t.expectNoTimer(old != tick.Terms{} && !old.OwnTimer && t.Lease.Owned())
	return void
}

// takeTerms follows an edit of the harness, timer or schedule. It reads the
// settings again under the lock, so that a daemon which holds older ones cannot undo it.
func (t *Txn) takeTerms() error {
	latest, err := t.Agent.Open(t.Agent.Name)
	if err != nil || latest.Terms() != t.Agent.Terms() || !t.agree() {
		return err
	}
	return t.arm("the harness, timer or schedule was changed")
}
