package opencode_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestBeatsStayOnScreen(t *testing.T) {
	s := newStory(t)
	term := s.OpenCode.Start("--agent", "plan", "--model", "mock/"+opencodetest.OtherModel)
	term.Submit("hello")
	term.WaitScreen("Heartbeat brian keeps")
	first := opencodetest.Sent(s.Model.WaitPrompt("hello")).Session

	s.step("a beat keeps the mode and the model, and is short until a compaction")
	s.keepsMode(s.beatsIn(first, 1))
	if r := s.beat(); strings.Contains(r.Prompt(), wholePrompt) || strings.Contains(r.Text(), "keeps this conversation awake") {
		t.Fatalf("the second beat was long, or the model saw a notice: %q", r.Prompt())
	}
	term.Submit("/compact")
	s.Eventually("a compaction", func() bool { return s.count(`"event":"fold"`) == 1 })
	if r := s.beat(); !strings.Contains(r.Prompt(), wholePrompt) {
		t.Fatalf("the beat after a compaction was short: %q", r.Prompt())
	}

	s.step("a one-shot run on the live session takes nothing, and changes no beat")
	if r := s.RunInput("a passing question", "opencode", "run", "--session", first); r.Status != 0 {
		t.Fatal(r)
	}
	s.keepsMode(s.beatsIn(first, 1))

	s.step("a beat does not make /undo final")
	term.Say("something regretted")
	term.Submit("/undo")
	s.waitReport(term.PID(), `"undone":true`)
	s.refuses("/undo")
	term.WaitCursor("┃  something regretted")
	term.Press("C-u")
	term.Say("something better")

	s.step("/fork moves the heartbeat")
	term.Submit("/fork")
	term.WaitCursor("Search")
	term.WaitScreen("Full session")
	term.Press("Enter")
	fork := s.WaitStatus(agent, "a move", func(a rig.AgentStatus) bool { return a.Owner.Session != first }).Owner.Session
	s.keepsMode(s.beatsIn(fork, 1))

	s.step("/new holds beats back until there is a session to move to")
	term.Submit("/new")
	s.waitReport(term.PID(), `"shown":""`)
	s.refuses("does not show the conversation")
	term.Say("a fresh start")
	fresh := s.SessionID()
	if r := s.beatsIn(fresh, 1); fresh == fork || !strings.Contains(r.Prompt(), wholePrompt) {
		t.Fatalf("the first beat of session %s, after %s, was %q", fresh, fork, r.Prompt())
	}

	s.step("switching to another conversation is a quit, until the human comes back")
	pick := func(keys ...string) {
		term.Submit("/sessions")
		term.WaitCursor("Search")
		term.WaitScreen("● mock") // the list, which starts at the open session
		term.Press(keys...)
	}
	pick("Down", "Enter")
	s.WaitVerdict(agent, "paused")
	pick("Up", "Enter")
	s.beatsIn(fresh, 1)

	s.step("a read of an identity file reaches the hook")
	soul, heard := s.Write("SELF/soul.md", "kind"), s.Write("heard", "")
	s.Write(s.program, "#!/bin/sh\ncat >>"+heard+"\n")
	s.allowProgram()
	s.Model.CallOnce("who are you", "read", map[string]any{"filePath": soul})
	term.Say("who are you")
	s.Eventually("the hook to hear of "+soul, func() bool { return strings.Contains(s.Read(heard), `"path":"`+soul+`"`) })

	s.step("the human's prompt goes through when the hook cannot run, or hangs")
	s.Write(s.program, "#!/bin/sh\nexec sleep 600\n")
	term.Say("past a hook that is not executable")
	s.allowProgram()
	term.Say("past a hook that hangs")
}

func TestASecondProcessTakesOverOnlyWhenSpokenTo(t *testing.T) {
	s := newStory(t)
	term := s.OpenCode.Start()
	term.Say("hello")
	first := s.SessionID()

	s.step("a subagent's dialog holds beats back, and its session takes nothing")
	s.Model.CallOnce("delegate", "task", map[string]any{"description": "Errand", "prompt": "the errand", "subagent_type": "general"})
	s.Model.CallOnce("the errand", "bash", map[string]any{"command": "echo $HEARTBEAT_OPENCODE_SESSION $OPENCODE_PID >errand", "description": "Create a file"})
	term.Submit("delegate")
	term.WaitScreen(opencodetest.DialogText)
	s.waitReport(term.PID(), `"dialogs":["`)
	s.refuses("waits for an answer about bash")
	term.Press("Enter")
	s.beatsIn(first, 1)
	if got, want := s.Read("errand"), fmt.Sprintln(first, term.PID()); got != want {
		t.Fatalf("a command was told that it runs in %q, want %q", got, want)
	}

	s.step("a copy takes the heartbeat when the human speaks in it")
	second := s.OpenCode.Start("--session", first, "--fork")
	s.waitReport(second.PID(), `"shown":"ses`)
	second.WaitScreen("hello")
	s.beatsIn(first, 1)
	second.Say("over here")
	s.beatsIn(s.SessionID(), 2)

	s.step("it goes back when the copy is quit")
	second.Quit()
	s.beatsIn(first, 3)

	s.step("a hang-up is no quit")
	if err := syscall.Kill(term.PID(), syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	s.WaitVerdict(agent, "gone")

	s.step("a resumed conversation is followed, and /exit is a quit")
	term = s.OpenCode.Start("--session", first)
	s.WaitStatus(agent, fmt.Sprint("pid ", term.PID()), func(a rig.AgentStatus) bool { return a.Owner.PID == term.PID() })
	s.beatsIn(first, 3)
	term.Quit()
	if a := s.StatusOf(agent); a.Verdict != "paused" || a.Reason != "quit" {
		t.Fatalf("after /exit: %+v", a)
	}
}
