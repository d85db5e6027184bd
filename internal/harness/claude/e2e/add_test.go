package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

const localSettings = ".claude/settings.local.json"

func TestAddAdoptsARunningConversationAndRemoveRestoresItsSettings(t *testing.T) {
	w := newWorld(t)
	const mine = "{\n\t\"permissions\": {\"allow\": [\"Bash(ls)\"]},\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"touch mine-ran\"}]}]}\n}\n"
	w.Write(localSettings, mine)
	session := w.claude.Start()
	session.Say("hello")

	// The first beat leaves as soon as there is an agent, and at this cadence a
	// lost one would not be replaced for minutes.
	w.startDaemons()
	w.contains("the output of add", w.Must("heartbeat", "add", name), session.SessionID())
	w.await(0, entry{Event: "answer", Session: session.SessionID()})
	w.awaitOwner(session, 1)
	w.awaitVerdict("alive", "")
	w.contains("the beat", w.model.WaitPrompt(beatMark).Prompt(), "Nothing is required of this wake.")
	if !w.Exists("mine-ran") {
		t.Error("the user's own hook did not run")
	}

	w.drain(session)
	w.await(0, entry{Event: "receipt", Session: session.SessionID()})

	w.Must("heartbeat", "remove")
	if got := w.Read(localSettings); got != mine {
		t.Errorf("after remove, the settings are\n%s\nwant\n%s", got, mine)
	}
	session.Say("still there?")
}

func TestAddWorksWhereClaudeCodeHasNoSettingsYet(t *testing.T) {
	w := newWorld(t)
	session := w.claude.Start()
	w.Must("heartbeat", "add", name)
	w.drain(session)
	w.beatReaches(session, 1)

	w.Must("heartbeat", "remove")
	if w.Exists(localSettings) {
		t.Errorf("remove left a file that add made:\n%s", w.Read(localSettings))
	}
}

func TestAmongSeveralConversationsTheOneThatAsksIsAdopted(t *testing.T) {
	w := newWorld(t)
	const allowed = "--allowed-tools=Bash(heartbeat *)"
	other, asker := w.claude.Start(allowed), w.claude.Start(allowed)

	r := w.Run("heartbeat", "add", name)
	if r.Status != 2 || w.Exists(localSettings) {
		t.Fatalf("add must exit 2 and wire nothing: %v", r)
	}
	for _, session := range []*claudetest.Session{other, asker} {
		w.contains("the list", r.Stderr, session.SessionID())
	}

	w.contains("the output of add", asker.Bash("heartbeat add "+name), "Added "+name)
	w.beatReaches(asker, 1)
	w.contains("the output of arm", asker.Bash("heartbeat arm"), "generation 2")

	refusal := other.Bash("heartbeat arm")
	w.contains("the output of arm elsewhere", refusal, "does not own")
	if strings.Contains(refusal, "--session") {
		t.Errorf("the model was told how to take the heartbeat: %s", refusal)
	}
	w.beatReaches(asker, 2)

	w.Must("heartbeat", "arm", "--session", other.SessionID()[:8])
	w.beatReaches(other, 3)
}

func TestAnOpenConversationTicksAgainWhenItsAgentIsAddedAgain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ route, loss string }{{"inbox", "remove"}, {"doorbell", "remove"}, {"inbox", "a deleted folder"}} {
		t.Run(c.route+" after "+c.loss, func(t *testing.T) {
			w := newWorld(t)
			settings := fmt.Sprintf("%s\nroute = %q", lax, c.route)
			session := w.keep(settings)
			if c.loss == "remove" {
				w.Must("heartbeat", "remove")
			} else {
				w.Must("rm", "-r", ".claude")
			}
			time.Sleep(6 * time.Second) // Claude Code gives no sign that it has dropped the hooks

			if w.Must("heartbeat", "add", name); c.loss == "remove" {
				w.set(settings)
			}
			w.await(w.await(w.mark(), entry{Event: "answer"}), entry{Event: "answer", Session: session.SessionID()})
			w.awaitVerdict("alive", "")
		})
	}
}

func TestTwoAgentsThatTakeOneConversationAreWarnedOfUntilEachHasItsOwn(t *testing.T) {
	const other = "ada"
	w := newWorld(t)
	w.add(hourly)
	w.Must("heartbeat", "add", other)
	first := w.claude.Start()
	w.awaitOwner(first, 1)
	second := w.claude.Start()
	w.mentions(w.awaitWarning("shared-owner", true), other, "heartbeat arm "+name+" --session")

	w.Must("heartbeat", "arm", name, "--session", second.SessionID())
	w.awaitWarning("shared-owner", false)
	w.startDaemons()
	for agent, session := range map[string]string{name: second.SessionID(), other: first.SessionID()} {
		w.WaitStatus(agent, "a tick in its own conversation", func(a rig.AgentStatus) bool {
			return a.Verdict == "alive" && a.Owner.Session == session && len(a.Strays) == 0
		})
	}
}
