package e2e

import (
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
)

func TestAKilledConversationIsGoneUntilItIsResumed(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly)
	id := session.SessionID()
	session.WaitSaved()

	w.signal(session.PID(), syscall.SIGKILL)
	w.awaitAlert("trouble", "gone") // at this cadence, only the kernel's word can bring it
	w.contains("the detail", w.WaitVerdict(name, "gone").Detail, "claude --resume "+id)

	resumed := w.claude.Start("--resume", id)
	w.awaitAlert("all-clear", "")
	w.awaitOwner(resumed, 1)
	w.none(0, "revive")
}

func TestAKilledConversationIsRevivedWithItsHistoryAndItsMode(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly + "\nrevive = true")
	session.Say("remember the word quince")
	session.WaitSaved()
	old, mark := w.status().Owner, w.mark()

	w.signal(old.PID, syscall.SIGKILL)
	w.await(mark, entry{Event: "recovered"})
	w.await(mark, entry{Event: "answer", Session: old.Session})
	if got := w.WaitVerdict(name, "alive"); got.Owner.Session != old.Session || got.Owner.PID == old.PID || got.Generation != 1 {
		t.Fatalf("the owner was %+v, and now: %+v", old, got)
	}
	w.contains("the conversation", w.last(beatMark).Text(), "quince")
	if revives := w.count(mark, entry{Event: "revive"}); revives != 1 {
		t.Errorf("it took %d revives, want 1", revives)
	}

	// Left to itself, Claude Code would come back in a mode that does not ask.
	w.model.CallOnce(beatMark, "Bash", map[string]any{"command": "touch unasked"})
	w.Must("heartbeat", "now")
	w.awaitVerdict("blocked", "dialog")
	if w.Exists("unasked") {
		t.Error("the revived conversation ran a command unasked")
	}
}

func TestABypassConversationThatCrashesInTheBackgroundComesBackOnce(t *testing.T) {
	w := newWorld(t)
	session := w.keep(hourly+"\nrevive = true", claudetest.Bypass)
	session.WaitSaved()
	session.Press("Left")
	crashed := w.claude.WaitBackground()
	mark := w.await(0, entry{Event: "answer", Session: crashed.SessionID})

	// Claude Code's own service restarts it too, and the two must not both succeed.
	w.signal(crashed.PID, syscall.SIGKILL)
	w.await(w.await(mark, entry{Event: "move"}), entry{Event: "answer", Session: crashed.SessionID})
	w.beat(crashed.SessionID, 1)
	if live := w.claude.Background(); len(live) != 1 || live[0].PID != w.status().Owner.PID {
		t.Errorf("the owner is %+v, and in the background are %+v", w.status().Owner, live)
	}
	w.neverShown(peerFrame)
}

func TestAConversationWhoseParentNeverReapsItIsRevivedAndNotCopied(t *testing.T) {
	w := newWorld(t)
	w.add(hourly, "revive = true")
	w.Pane("sh", "-c", "exec 3<&0; claude --permission-mode=manual <&3 & exec sleep 3600")
	w.startDaemons()
	mark := w.await(0, entry{Event: "answer"})
	old := w.status().Owner
	w.claude.WaitSaved(old.Session)

	w.signal(old.PID, syscall.SIGKILL)
	w.await(mark, entry{Event: "answer", Session: old.Session})
	if now := w.status().Owner; now.Session != old.Session || now.PID == old.PID || w.claude.Background() != nil {
		t.Errorf("%+v was killed; the owner is %+v, and in the background are %+v", old, now, w.claude.Background())
	}
}
