package e2e

import (
	"syscall"
	"testing"
)

func TestWhenTheSchedulerDiesOnlyARealBeatEndsTheIncident(t *testing.T) {
	w := newWorld(t)
	session := w.keep(brisk)
	w.await(w.mark(), entry{Event: "tick"})

	w.scheduler.Kill()
	w.drain(session)
	last, mark := w.status().LastTick, w.mark()
	session.Say("chat before the deadline")
	w.WaitVerdict(name, "stale")
	wake := w.model.WaitPrompt(wakeMark).Prompt()
	w.contains("the wake", wake, "Your heartbeat has stopped.")
	w.await(mark, entry{Event: "receipt", Session: session.SessionID()})

	session.Say("chat after the wake")
	session.Say(w.lastBeat())
	w.await(mark, entry{Event: "stray", Reason: "replay"})
	if got := w.WaitVerdict(name, "stale"); !got.LastTick.Equal(last) {
		t.Fatalf("the tick moved from %v to %v with no beat", last, got.LastTick)
	}
	if status := w.Status(); status.ExitStatus != 1 || status.Daemons.Heartbeat.State != "down" {
		t.Errorf("status must exit 1 and show the scheduler down: %+v", status)
	}
	w.none(mark, "tick", "recovered")

	w.Start("heartbeat", "run")
	w.await(mark, entry{Event: "tick"})
	w.await(mark, entry{Event: "recovered"})
	w.WaitVerdict(name, "alive")
}

func TestAStoppedProcessIsStaleAndIsLeftToCarryOn(t *testing.T) {
	w := newWorld(t)
	w.add(brisk)
	session := w.claude.StartUnderShell()
	w.startDaemons()
	w.await(0, entry{Event: "answer"})

	pid := session.PID()
	w.signal(pid, syscall.SIGSTOP)
	w.WaitVerdict(name, "stale")
	mark := w.mark()
	w.awaitAlert("trouble", "stale")
	w.await(0, entry{Event: "wake"})
	if r := w.Run("watchdog", "test-wake", "--timeout", "1s"); r.Status != 1 {
		t.Errorf("test-wake must fail with no receipt: %v", r)
	}
	w.none(mark, "receipt", "tick")

	w.signal(pid, syscall.SIGCONT)
	w.awaitAlert("all-clear", "")
	w.WaitVerdict(name, "alive")
	w.awaitOwner(session, 1)
	w.none(0, "stray")
}
