package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
)

func TestBeatsPassAHalfTypedDraft(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly)
	w.draftSurvives(session)
}

// draftSurvives sends a beat and a test past a draft, which is then finished.
func (w *world) draftSurvives(session *claudetest.Session) {
	w.t.Helper()
	session.Type("half a thou")
	session.WaitScreen("half a thou")
	w.beatReaches(session, 1)
	w.drain(session)
	w.neverShown("half a thou")

	session.Submit("ght")
	if prompt := w.model.WaitPrompt("half a thought").Prompt(); strings.Contains(prompt, "key=") {
		w.t.Fatalf("the draft was joined to a message:\n%s", prompt)
	}
}

func TestAnOpenDialogIsLeftAloneAndOneBeatFollowsIt(t *testing.T) {
	w := newWorld(t)
	session := w.keep(brisk)
	w.hush(session)
	approved := session.OpenDialog()
	mark := w.mark()
	w.Must("heartbeat", "resume")

	w.awaitVerdict("blocked", "dialog")
	w.awaitAlert("trouble", "blocked")
	if r := w.Run("watchdog", "test-wake"); r.Status != 1 {
		t.Errorf("test-wake must refuse: %v", r)
	}
	w.none(mark, "beat", "wake", "test")
	w.contains("the screen", session.Screen(), claudetest.DialogText)
	if w.Exists(approved) {
		t.Fatal("the dialog was answered")
	}

	// From here on, any second beat could only be a backlog.
	w.change(`"3s"`, `"1h"`)
	session.Press("Enter")
	w.Eventually("the approved command to run", func() bool { return w.Exists(approved) })
	w.await(mark, entry{Event: "answer"})
	w.awaitAlert("all-clear", "")
	w.drain(session)
	if beats := w.count(mark, entry{Event: "beat"}); beats != 1 {
		t.Errorf("%d beats followed the dialog, want 1", beats)
	}
}

func TestALongTurnIsBusyAndAnAPIErrorIsFailing(t *testing.T) {
	w := newWorld(t)
	session := w.keep(lax)

	w.hush(session)
	w.model.Hold()
	session.Submit("a long task")
	w.model.WaitPrompt("a long task")
	session.WaitState("busy")
	mark := w.mark()
	w.Must("heartbeat", "resume")
	w.awaitVerdict("busy", "open-turn")
	skipped := entry{Event: "skip", Reason: "open-turn"}
	w.await(w.await(mark, skipped), skipped)
	w.none(mark, "beat", "wake")
	w.model.Release()
	w.await(w.await(mark, entry{Event: "tick"}), entry{Event: "answer"})

	for status, reason := range map[int]string{http.StatusTooManyRequests: "rate-limit", http.StatusUnauthorized: "auth"} {
		w.model.Fail(status)
		w.awaitVerdict("failing", reason)
		w.model.Recover()
		w.awaitVerdict("alive", "")
	}
	w.none(0, "wake", "stray")
	w.awaitOwner(session, 1)
}
