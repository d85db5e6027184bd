package agent

import "github.com/heartbeat/heartbeat/tick"

// Terms returns the settings that the lease depends on.
func (a *Agent) Terms() tick.Terms {
	return tick.Terms{Host: a.Settings.Harness, OwnTimer: a.OwnTimer(), Schedule: a.Settings.Schedule.String()}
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
