package e2e

import "testing"

func TestAQuitPausesUntilTheConversationIsResumed(t *testing.T) {
	w := newWorld(t)
	first := w.keep(hourly + "\nrevive = true")
	id := first.SessionID()
	first.Exit()
	w.awaitVerdict("paused", "quit")

	mark := w.mark()
	resumed := w.claude.Start("--resume", id)
	w.await(mark, entry{Event: "answer", Session: id})
	w.beatReaches(resumed, 1)
	resumed.Exit()
	w.awaitVerdict("paused", "quit")

	fresh := w.claude.Start()
	command := "heartbeat arm " + name + " --session " + fresh.SessionID()
	fresh.WaitScreen("belongs to a conversation that has ended")
	fresh.WaitText(command)
	fresh.Say("a new day")
	w.neverShown("--session")
	w.awaitVerdict("paused", "quit")

	w.Must("/bin/sh", "-c", command)
	w.beatReaches(fresh, 2)
	w.none(0, "incident", "revive", "stray")
}

func TestSwitchingToAnotherConversationIsAQuit(t *testing.T) {
	w := newWorld(t)
	earlier := w.claude.Start()
	earlier.Say("other business")
	other := earlier.SessionID()
	earlier.Exit()

	session := w.keep(hourly + "\nrevive = true")
	kept := session.SessionID()
	session.Switch("/resume " + other)
	w.awaitVerdict("paused", "quit")
	session.Say("more of that other business")
	if r := w.Run("heartbeat", "now"); r.Status != 1 || w.status().Owner.Session != kept {
		t.Fatalf("the heartbeat followed into the other conversation: %v", r)
	}

	session.Switch("/resume " + kept)
	w.beatReaches(session, 1)
	w.none(0, "incident", "revive", "stray")
}

func TestTheNextConversationTakesOverWhereTheSettingsSaySo(t *testing.T) {
	w := newWorld(t)
	w.initRepository() // so that the hooks also run in the folders below
	first := w.keep(hourly + "\non_new_session = \"adopt\"")
	w.claude.Start().Say("the owner lives")
	w.beatReaches(first, 1)
	first.Exit()
	w.awaitVerdict("paused", "quit")

	w.Must("claude", "-p", "a one-shot run")
	w.Must("claude", "--bg", "a task in the background")
	w.model.WaitPrompt("a task in the background")
	w.awaitSpare()
	w.PaneIn(w.Mkdir("work/below"), "claude", "work in another folder")
	w.model.WaitPrompt("work in another folder")
	w.awaitVerdict("paused", "quit")

	fresh := w.claude.Start()
	fresh.WaitText("has passed to this conversation, as generation 2")
	w.beatReaches(fresh, 2)
	w.none(0, "incident", "revive", "stray")
}
