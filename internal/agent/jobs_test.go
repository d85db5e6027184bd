package agent_test

import (
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

func TestAStepOnOlderSettingsKeepsTheRunOfANewJob(t *testing.T) {
	h := statustest.New(t)
	open := func(jobs string) *agent.Agent {
		h.Write("agents/brian.toml", "harness = 'command'\ndeliver = ['true']\n"+jobs)
		a, err := h.Open("brian")
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	older, newer := open(""), open("[[job]]\nname = 'triage'\nevery = '1d'\ntext = 'Triage.'")
	if _, err := newer.RunJob(t.Context(), newer.Settings.Jobs()[0]); err != nil {
		t.Fatal(err)
	}
	if v, _ := older.Reconcile(t.Context()); len(v.State.Inbox.Runs) != 1 {
		t.Errorf("the run was cancelled: %+v", v.State.Inbox)
	}
	if v, _ := open("").Reconcile(t.Context()); len(v.State.Inbox.Runs) != 0 {
		t.Errorf("the run outlives its job: %+v", v.State.Inbox)
	}
}
