package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// ownTimer has the shortest cadence that Claude Code's timers allow.
const ownTimer = "every = \"1m\"\ntimer = \"agent\""

// keepByTimer opens a conversation, with only the watchdog running, and has the
// agent set the timer that the wake asks for. It returns the timer's text.
func (w *world) keepByTimer() (*claudetest.Session, string) {
	w.t.Helper()
	w.add(ownTimer)
	session := w.claude.Start()
	w.Start("watchdog", "run")
	w.awaitVerdict("stale", "timer-lost")
	return session, w.followSteps(session, w.model.WaitPrompt(wakeMark).Prompt())
}

// followSteps sets the timer that a message describes, and returns its text.
func (w *world) followSteps(session *claudetest.Session, message string) string {
	w.t.Helper()
	text := w.between(message, "----- text for the timer -----\n", "\n----- end of the text -----")
	session.WaitState("idle")
	session.SetTimer(w.between(message, `with cron "`, `"`), text)
	w.WaitStatus(name, "the timer to be seen", func(a rig.AgentStatus) bool { return a.Reason != "timer-lost" })
	return text
}

// awaitTimer is await for what a timer brings. One fires up to half a minute
// after the full minute, which is more than a single wait allows for.
func (w *world) awaitTimer(mark int, pattern entry) {
	w.t.Helper()
	for due := time.Now().Add(time.Minute); time.Now().Before(due) && w.count(mark, pattern) == 0; {
		time.Sleep(time.Second)
	}
	w.await(mark, pattern)
}

func TestATimerTicksAcrossABranchAndAClearAndItsPastedTextDoesNot(t *testing.T) {
	w := newWorld(t)
	session, text := w.keepByTimer()
	for _, command := range []string{"/branch", "/clear"} {
		session.Switch(command)
		w.awaitOwner(session, 1)
	}
	w.awaitTimer(0, entry{Event: "tick", Session: session.SessionID(), Generation: 1})
	w.await(0, entry{Event: "recovered"})

	last, mark := w.awaitVerdict("alive", "").LastTick, w.mark()
	session.Say(text)
	w.await(mark, entry{Event: "skip", Reason: "not-scheduled"})
	if now := w.Status(); !now.Agents[0].LastTick.Equal(last) || now.ExitStatus != 0 {
		t.Errorf("the last tick was at %v, and after the paste: %+v", last, now)
	}
}

func TestATimerThatTheAgentArmedItselfTicksInTheBackground(t *testing.T) {
	w := newWorld(t)
	session := w.claude.Start("--allowed-tools=Bash(heartbeat *)")
	session.Bash("heartbeat add " + name + " --every 1m --timer agent")
	w.awaitVerdict("stale", "timer-lost")
	session.SetTimer("* * * * *", session.Bash("heartbeat arm 2>/dev/null"))
	w.Start("watchdog", "run")

	session.WaitSaved()
	session.Press("Left")
	w.awaitTimer(0, entry{Event: "tick", Session: w.claude.WaitBackground().SessionID, Generation: 2})
	w.awaitVerdict("alive", "")
	w.none(0, "wake", "stray")
}

func TestAForkLosesItsTimerWhileTheOldOneTicksOnAndBothAreRepaired(t *testing.T) {
	t.Parallel()
	t.Run("in a second terminal", func(t *testing.T) {
		w := newWorld(t)
		parent, _ := w.keepByTimer()
		w.repairFork(parent, w.fork(parent))
	})
	t.Run("in the background", func(t *testing.T) {
		w := newWorld(t)
		parent, _ := w.keepByTimer()
		parent.Submit("/fork")
		w.repairFork(parent, w.claude.Attach(w.claude.WaitBackground()))
	})
}

func (w *world) repairFork(parent, child *claudetest.Session) {
	w.t.Helper()
	mark := w.mark()
	child.Say("let us go on here")
	w.awaitOwner(child, 2)

	// The first fault: the new conversation has no timer, and is asked for one.
	steps := w.model.WaitPrompt("This conversation now has the heartbeat").Prompt()
	w.awaitVerdict("stale", "timer-lost")
	w.followSteps(child, steps)

	// The second: the old one ticks on, and is told to stop.
	w.awaitTimer(mark, entry{Event: "stray", Session: parent.SessionID()})
	if strays := w.status().Strays; !slices.ContainsFunc(strays, func(s rig.Stray) bool {
		return s.Session == parent.SessionID() && s.Generation == 1 && s.Reason == "old-generation"
	}) {
		w.t.Errorf("status does not name the old branch: %+v", strays)
	}
	w.Eventually("the old branch to be told", func() bool {
		return strings.Contains(w.last("gen=1").Text(), "This conversation is a stale branch.")
	})
	w.awaitAlert("notice", "")
	parent.WaitState("idle")
	if deleted := parent.DeleteTimers(); deleted != 1 {
		w.t.Errorf("the old branch had %d timers, want 1", deleted)
	}

	w.awaitTimer(mark, entry{Event: "tick", Session: child.SessionID(), Generation: 2})
	w.awaitVerdict("alive", "")
	w.awaitOwner(child, 2)
	w.neverShown("--session")
}

func TestADurableTimerCountsAndSoDoesAnOlderOneWithoutAStamp(t *testing.T) {
	const task = "Look at the queue, and say what waits."
	w := newWorld(t)
	w.Write("HEARTBEAT.md", task)
	w.add(ownTimer, `prompt = "HEARTBEAT.md"`)
	session := w.claude.Start()
	w.awaitOwner(session, w.status().Generation)
	session.SetTimer("0 0 1 1 *", "Wish everyone a good year.")
	session.Call("CronCreate", object{"cron": "* * * * *", "prompt": w.Must("heartbeat", "arm"), "recurring": true, "durable": true})
	w.contains("the saved timers", w.Read(".claude/scheduled_tasks.json"), beatMark)
	mark := w.mark()
	w.Start("watchdog", "run")
	w.awaitTimer(mark, entry{Event: "tick"})
	w.awaitVerdict("alive", "")
	w.none(mark, "wake", "warning")
	w.awaitWarning("second-timer", false)

	session.SetTimer("0 0 1 1 *", task)
	w.mentions(w.awaitWarning("second-timer", true), "2 heartbeat timers")
}
