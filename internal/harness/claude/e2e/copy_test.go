package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func (w *world) fork(parent *claudetest.Session) *claudetest.Session {
	w.t.Helper()
	parent.WaitSaved()
	return w.claude.Start("--resume", parent.SessionID(), "--fork-session")
}

func TestACopyOwnsTheHeartbeatFromWhenAHumanSpeaksUntilItEnds(t *testing.T) {
	w := newWorld(t)
	parent := w.keep(hourly)
	child := w.fork(parent)
	w.beatReaches(parent, 1)

	child.Say("let us go on here")
	child.WaitScreen("has passed to this conversation")
	w.beatReaches(child, 2)

	parent.Say("a word in the stale branch")
	w.beatReaches(child, 2)
	w.neverShown("has passed to this conversation")

	child.Exit()
	w.beatReaches(parent, 3)
	parent.WaitScreen("is back in this conversation")
	w.none(0, "incident", "stray")
}

func TestTwoTerminalsOnOneConversationHaveOneOwner(t *testing.T) {
	w := newWorld(t)
	first := w.keep(hourly + "\nrevive = true")
	first.WaitSaved()
	second := w.claude.Start("--resume", first.SessionID())
	w.beatReaches(first, 1)

	second.Say("now in the second terminal")
	w.beatReaches(second, 2)
	first.Say("and in the first again")
	w.beatReaches(second, 2)
	if strings.Contains(w.last(beatMark).Text(), "in the first again") {
		t.Fatal("the beat went to the first terminal")
	}

	w.signal(second.PID(), syscall.SIGKILL)
	w.beatReaches(first, 3)

	first.WaitSaved()
	third := w.claude.Start("--resume", first.SessionID())
	first.Exit()
	w.beatReaches(third, 3)
	w.none(0, "revive", "stray")
}

func TestACopyOfAConversationThatWasQuitCarriesItOn(t *testing.T) {
	w := newWorld(t)
	parent := w.keep(hourly)
	id := parent.SessionID()
	parent.Exit()
	child := w.claude.Start("--resume", id, "--fork-session")
	w.awaitVerdict("paused", "quit")
	child.Say("let us go on here")
	w.beatReaches(child, 2)
}

func TestWithOnForkStayTheCopyIsOnlyNamed(t *testing.T) {
	w := newWorld(t)
	parent := w.keep(hourly + "\non_fork = \"stay\"")
	child := w.fork(parent)
	child.Say("let us go on here")
	child.WaitScreen("stays with the conversation")
	child.Say("and once more")

	w.beatReaches(parent, 1)
	w.neverShown("--session")
	if warnings := w.status().Warnings; !slices.ContainsFunc(warnings, func(x rig.Warning) bool {
		return strings.Contains(x.Detail, child.SessionID())
	}) {
		t.Errorf("status does not name the copy: %+v", warnings)
	}
}

func TestABackgroundForkTakesNothingUntilAHumanSpeaksInIt(t *testing.T) {
	w := newWorld(t)
	parent := w.keep(hourly)
	parent.Say("remember the word quince")
	parent.Submit("/fork")
	child := w.claude.WaitBackground()
	w.beatReaches(parent, 1)

	attached := w.claude.Attach(child)
	attached.Say("let us go on here")
	w.await(0, entry{Event: "handover", Session: child.SessionID, Generation: 2})
	w.beat(child.SessionID, 2)
	w.none(0, "incident", "stray", "move")
}

func TestAnOpenCopyIsNamedUntilAHumanSpeaksInIt(t *testing.T) {
	const note = "This is a copy of the conversation that has heartbeat " + name
	w := newWorld(t)
	parent := w.keep(hourly)
	parent.WaitSaved()
	latest := w.claude.Start("--continue", "--fork-session")
	latest.WaitText(note)
	w.mentions(w.awaitWarning("copy-open", true), latest.SessionID())
	latest.Submit("/clear")
	w.awaitWarning("copy-open", false)

	latest.Say("something else")
	w.fork(latest).Exit()
	child := w.fork(parent)
	child.WaitText(note)
	if copies := decodeAll[struct{ Copies []any }](w.Read(w.HeartbeatHome() + "/state/" + name + "/ledger.json"))[0].Copies; len(copies) != 1 {
		t.Errorf("the copies on record are %v", copies)
	}
	w.mentions(w.awaitWarning("copy-open", true), child.SessionID())
	child.Say("let us go on here")
	w.awaitOwner(child, 2)
	w.awaitWarning("copy-open", false)
	w.neverShown(note)
}
