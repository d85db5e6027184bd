package e2e

import (
	"fmt"
	"slices"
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

	session.WaitText("This is private.")
	w.model.Answer("The flight is cancelled.")
	w.Write("done", "")
	w.awaitReply("The flight is cancelled.")
	w.keptNothingPrivate()
}

func (w *world) awaitReply(text string) {
	w.t.Helper()
	w.Eventually("the reply to be kept", func() bool { return strings.Contains(w.Must("watchdog", "log", "--replies"), text) })
}

func (w *world) keptNothingPrivate() {
	w.t.Helper()
	if replies := w.Must("watchdog", "log", "--replies"); strings.Contains(replies, "private") {
		w.t.Errorf("the reply to the human was kept:\n%s", replies)
	}
}

// leaveTheTestsRunning runs a job whose turn ends while its command goes on in the
// background, until there is a file named "done".
func (w *world) leaveTheTestsRunning() *claudetest.Session {
	w.t.Helper()
	w.Write("work.sh", "until [ -e done ]; do sleep 0.1; done")
	session := w.keep(fmt.Sprintf("%s\ntimezone = %q", hourly, rig.Midday()), "--allowed-tools=Bash(sh *.sh)")
	w.Must("heartbeat", "job", "add", name, "nightly", "--every", "24h", "--text", "Run the tests.", "--forward", "unless-quiet")
	w.model.CallOnce("Run the tests.", "Bash", object{"command": "sh work.sh", "timeout": 100})
	w.model.Answer("They are running.")
	w.Must("heartbeat", "job", "run", name, "nightly")
	w.awaitReply("They are running.")
	return session
}

func TestWhatTheAgentSaysWhenItsCommandEndsIsCountedAndForwarded(t *testing.T) {
	w := newWorld(t)
	w.leaveTheTestsRunning()
	w.model.Answer("Three have failed.")
	w.Write("done", "")
	w.awaitCost()

	type alert struct{ Title, Detail, Source, Job string }
	want := alert{name + " has more on nightly", "Three have failed.", "follow-up", "nightly"}
	w.Eventually("the follow-up to be forwarded", func() bool {
		return w.Exists(w.alertFile()) && slices.Contains(decodeAll[alert](w.Read(w.alertFile())), want)
	})
	w.mentions(w.Must("watchdog", "report", name), "nightly: Three have failed.", "nightly: 1 answered")
	w.WaitVerdict(name, "alive")
}

func TestACommandThatEndsInTheHumansTurnDoesNotMakeThatOurs(t *testing.T) {
	w := newWorld(t)
	session := w.leaveTheTestsRunning()
	w.awaitCost()
	spent := w.tokensToday()

	// The human's command lasts until the notice of ours waits to be slipped in.
	w.Write("chat.sh", `touch done; until grep -qs '"enqueue".*task-notification' "$CLAUDE_CONFIG_DIR"/projects/*/*.jsonl "$HOME"/.claude/projects/*/*.jsonl; do sleep 0.1; done`)
	w.model.CallOnce("Between us", "Bash", object{"command": "sh chat.sh"})
	w.model.Answer("This is private.")
	session.Submit("Between us")
	session.WaitText("This is private.")
	w.model.Answer("Nothing new.")
	w.Must("heartbeat", "send", "Anything new?", "--wait")
	if w.keptNothingPrivate(); w.tokensToday() != spent+replyCost {
		t.Errorf("the day's tokens went from %d to %d", spent, w.tokensToday())
	}
}
