package e2e

import (
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
)

// peerFrame is what Claude Code puts before a message from the inbox.
const peerFrame = "Another Claude session sent a message"

func TestBypassModeGetsItsBeatsByTheDoorbell(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly, claudetest.Bypass)
	w.draftSurvives(session)
	session.WaitState("idle")

	// Claude Code drops its file watches when the agent changes folder.
	w.Write("sub/file", "")
	session.Bash("cd sub")
	w.beatReaches(session, 1)

	session.Switch("/clear")
	w.beatReaches(session, 1)

	// The beat that follows a move is sent before the new process watches its bell.
	session.WaitSaved()
	session.Press("Left")
	w.await(0, entry{Event: "answer", Session: w.claude.WaitBackground().SessionID})
	w.neverShown(peerFrame)
	w.none(0, "stray", "failed")
}

func TestARunningBypassConversationIsToldHowToGetADoorbell(t *testing.T) {
	w := newWorld(t)
	session := w.claude.Start(claudetest.Bypass)
	session.Say("hello")
	w.contains("the output of add", w.add(hourly), "/compact")
	w.startDaemons()
	w.awaitVerdict("blocked", "no-route")
	w.await(0, entry{Event: "skip", Reason: "no-route"})

	session.Submit("/compact")
	w.await(0, entry{Event: "answer"})
	w.neverShown(peerFrame)
}

func TestAClosedInboxIsRespectedUntilTheUserNamesARoute(t *testing.T) {
	w := newWorld(t)
	session := w.keep(lax)
	w.hush(session)
	mark := w.mark()

	for _, setting := range []string{"hold", "refuse"} {
		w.claude.Settings(map[string]any{"crossSessionInbound": setting})
		w.Must("heartbeat", "resume")
		detail := w.awaitVerdict("blocked", "inbound-held").Detail
		w.contains("the detail", detail, setting)
		w.contains("the detail", detail, `route = "doorbell"`)
		w.await(w.mark(), entry{Event: "skip", Reason: "inbound-held"})
	}
	w.none(mark, "beat", "tick")
	settings := w.Read(w.claude.Config + "/settings.json")

	w.set(`route = "doorbell"`)
	w.await(mark, entry{Event: "answer", Session: session.SessionID()})
	if now := w.Read(w.claude.Config + "/settings.json"); now != settings {
		t.Errorf("the user's settings became\n%s", now)
	}
}
