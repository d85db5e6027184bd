package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestBeatsFollowAClearABranchAndACompaction(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly)
	for _, command := range []string{"/branch", "/clear"} {
		session.Switch(command)
		w.beatReaches(session, 1)
	}
	session.WaitScreen("has followed the conversation here")

	session.Submit("/compact")
	w.await(0, entry{Event: "fold"})
	w.beatReaches(session, 1)
	w.none(0, "stray", "incident", "quit")
}

func TestBeatsFollowAConversationIntoTheBackground(t *testing.T) {
	t.Parallel()
	for way, send := range map[string]func(*claudetest.Session){
		"by the left arrow": func(s *claudetest.Session) { s.Press("Left") },
		"on exit": func(s *claudetest.Session) {
			// Claude Code offers the move only while there is work to lose.
			s.SetTimer(fmt.Sprintf("0 0 1 %d *", (time.Now().Month()+5)%12+1), "half a year has passed")
			s.Submit("/exit")
			s.Choose("Move to background and exit")
		},
	} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t)
			session := w.keep(hourly + "\nrevive = true")
			session.Say("remember the word quince")
			old := w.status().Owner

			mark := w.mark()
			send(session)
			moved := w.WaitStatus(name, "a new owner", func(a rig.AgentStatus) bool { return a.Owner != old }).Owner
			if moved.PID == old.PID || moved.Session == old.Session {
				t.Fatalf("the owner went from %+v to %+v", old, moved)
			}
			w.await(mark, entry{Event: "answer", Session: moved.Session})
			w.beat(moved.Session, 1)
			w.contains("the conversation", w.last(beatMark).Text(), "quince")
			w.none(0, "stray", "incident", "revive", "quit")
		})
	}
}
