package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

const subagentsTask = "a part of the work"

func (w *world) delegate(prompt string) {
	w.model.CallOnce(prompt, "Agent", object{"description": "Help", "prompt": subagentsTask})
}

// waitForASubagent sends a message whose turn says "It is under way.", and then waits
// for a subagent, which works until there is a file named "done".
func (w *world) waitForASubagent() (*claudetest.Session, *rig.Process) {
	w.t.Helper()
	w.Write("work.sh", "until [ -e done ]; do sleep 0.1; done")
	session := w.keep(hourly, "--allowed-tools=Bash(sh work.sh)")
	w.delegate("Check my flight")
	w.model.CallOnce(subagentsTask, "Bash", object{"command": "sh work.sh"})
	w.model.Answer("It is under way.")
	send := w.Start("heartbeat", "send", "Check my flight", "--wait")
	session.WaitText("Waiting for 1 background agent")
	return session, send
}

func TestASubagentAndTheReplyToItsReportAreInTheBeatsCost(t *testing.T) {
	w := newWorld(t)
	w.delegate(beatMark)
	w.keep(fmt.Sprintf("%s\ntimezone = %q", hourly, rig.Midday()))
	w.model.WaitPrompt(subagentsTask)
	w.awaitCost()
	w.contains("the log", w.Must("watchdog", "log"), fmt.Sprint("output=", 10*len(w.model.Requests())))
}

func TestTheReplyIsWhatTheAgentSaysOnceItsSubagentHasReported(t *testing.T) {
	w := newWorld(t)
	_, send := w.waitForASubagent()
	w.model.Answer("The flight is cancelled.")
	w.Write("done", "")
	w.contains("the reply", send.Wait().Stdout, "The flight is cancelled.")
}

func TestTheReplySoFarStandsIfTheHumanSpeaksBeforeTheSubagent(t *testing.T) {
	w := newWorld(t)
	session, send := w.waitForASubagent()
	w.model.Answer("This is private.")
	session.Submit("How is it going?")
	w.contains("the reply", send.Wait().Stdout, "It is under way.")
	if replies := w.Must("watchdog", "log", "--replies"); strings.Contains(replies, "private") {
		t.Errorf("the reply to the human was kept:\n%s", replies)
	}
}
