package e2e

import (
	"strings"
	"testing"
)

func TestABystanderASubagentAndAHeadlessRunTakeNothing(t *testing.T) {
	w := newWorld(t)
	owner := w.keep(hourly)
	mark, beat := w.mark(), w.lastBeat()

	bystander := w.claude.Start()
	if seen := bystander.Say("unrelated work").Text(); strings.Contains(strings.ToLower(seen), "heartbeat "+name) {
		t.Error("the bystander's model was told of the heartbeat")
	}
	if screen := bystander.Screen(); strings.Contains(screen, "Heartbeat") {
		t.Errorf("the bystander was shown a notice:\n%s", screen)
	}
	bystander.Exit()

	w.model.CallOnce("delegate", "Agent", map[string]any{
		"description": "Repeat a beat", "subagent_type": "general-purpose", "prompt": beat + "\n\nfor the subagent",
	})
	owner.Say("delegate")
	w.model.WaitPrompt("for the subagent")
	w.drain(owner)
	w.none(mark, "stray")

	w.Must("claude", "-p", "a one-shot run")
	w.Must("claude", "-p", "--resume", owner.SessionID(), beat)
	w.await(mark, entry{Event: "stray", Reason: "wrong-owner"})
	w.none(mark, "tick", "handover", "move", "quit", "incident")
	w.beatReaches(owner, 1)
}
