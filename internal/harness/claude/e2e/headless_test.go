package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/headless"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// moveKeyToFile returns an env_file with the key, which no program inherits from then on.
func (w *world) moveKeyToFile() (path, key string) {
	key = w.Getenv("ANTHROPIC_API_KEY")
	w.Setenv("ANTHROPIC_API_KEY", "")
	return w.Write("../agent.env", "export ANTHROPIC_API_KEY='"+key+"'\r\n"), key
}

func TestNoValueOfTheEnvFileIsKeptOrTold(t *testing.T) {
	w := newWorld(t)
	file, key := w.moveKeyToFile()
	url, posts := w.Ntfy()
	shown := []string{w.Must("heartbeat", "add", name, "--headless", "--env-file", file, "--notify", url, "--forward", "always")}
	w.model.Answer("The key is " + key + ".")
	w.model.CallOnce("Fetch it", "Bash", map[string]any{"command": "touch " + key})
	w.startDaemons()
	shown = append(shown, w.Must("heartbeat", "send", "Fetch it", "--wait"))
	w.model.FailWith(model.Failure{Status: http.StatusBadRequest, Body: map[string]any{"error": map[string]any{"message": "no credit for " + key}}})
	shown = append(shown, w.Run("heartbeat", "send", "Fail now", "--wait").String())
	w.Eventually("a reply, a refusal and a failure to be told", func() bool {
		told := strings.Join(posts(), "")
		return strings.Contains(told, "The key is") && strings.Contains(told, "touch") && strings.Contains(told, "no credit for")
	})

	for _, command := range []string{"status " + name, "status --json", "log --replies", "report", "doctor", "install --print systemd", "install --print launchd"} {
		shown = append(shown, w.Run("watchdog", strings.Fields(command)...).String())
	}
	err := filepath.WalkDir(w.HeartbeatHome(), func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path) // it may be no file, or gone
		shown = append(shown, string(text))
		return nil
	})
	for line := range strings.Lines(strings.Join(slices.Concat(shown, posts()), "\n") + w.scheduler.Output()) {
		if err != nil || strings.Contains(line, key) {
			t.Error(line, err)
		}
	}
}

func TestARevivedConversationHasItsEnvFileAndHearsOfTheCrash(t *testing.T) {
	w := newWorld(t)
	session := w.claude.Start()
	file, _ := w.moveKeyToFile()
	w.add(hourly, "revive = true", "env_file = '"+file+"'")
	w.startDaemons()
	w.await(0, entry{Event: "answer"})
	session.WaitSaved()

	mark := w.mark()
	w.signal(session.PID(), syscall.SIGKILL)
	w.await(mark, entry{Event: "answer"})
	w.contains("the beat", w.last(beatMark).Prompt(), "This conversation crashed")
	w.contains("the status", w.Must("watchdog", "status", name), "heartbeat attach "+name)
	w.Pane("heartbeat", "attach").WaitScreen("This conversation crashed")

	w.beat(w.status().Owner.Session, 1)
	if beat := w.last(beatMark).Prompt(); strings.Contains(beat, "crashed") {
		t.Errorf("it is told again: %s", beat)
	}
}

func TestAHeadlessTurnIsInterruptedAndItsConversationRenewed(t *testing.T) {
	w := newWorld(t)
	w.Must("heartbeat", "add", name, "--headless")
	w.Must("heartbeat", "send", "remember the word quince", "--wait")
	first := w.status().Owner.Session

	w.model.Hold()
	w.Must("heartbeat", "send", "think for long")
	w.model.WaitPrompt("think for long")
	w.contains("the output", w.Must("heartbeat", "interrupt"), "Stopped the turn")
	w.model.Release()
	w.await(0, entry{Event: "ended", Reason: "interrupted"})

	w.model.Hold()
	mark := w.mark()
	w.Must("heartbeat", "send", "think again")
	w.model.WaitPrompt("think again")
	w.Must("heartbeat", "arm", "--new")
	w.await(mark, entry{Event: "ended", Reason: "interrupted"})
	w.model.Release()
	w.Must("heartbeat", "send", "which word?", "--wait")
	if a := w.status(); slices.Contains([]string{"", first}, a.Owner.Session) || strings.Contains(w.model.WaitPrompt("which word?").Text(), "quince") {
		t.Errorf("the conversation was %s, and now: %+v", first, a)
	}
}

func TestAHeadlessTurnWaitsForAConversationThatTheUserHasResumed(t *testing.T) {
	w := newWorld(t)
	w.Must("heartbeat", "add", name, "--headless")
	w.startDaemons()
	w.await(0, entry{Event: "answer"})
	session := w.claude.Start("--resume", w.status().Owner.Session)
	session.Say("remember the word quince")
	w.Must("heartbeat", "send", "which word?", "--key", "k")
	w.Eventually("the message to wait", func() bool { return strings.Contains(w.Must("heartbeat", "inbox"), "(attached)") })

	session.Submit("/exit")
	w.Must("heartbeat", "send", "which word?", "--key", "k", "--wait")
	w.contains("the history", w.model.WaitPrompt("which word?").Text(), "quince")
}

// pidOf returns that of a process whose command line starts so, or 0.
func (w *world) pidOf(command string) int {
	for _, p := range w.Processes() {
		if strings.HasPrefix(p.Command, command) {
			return p.PID
		}
	}
	return 0
}

func TestAServerLeftInTheBackgroundCostsAHeadlessTurnNoReply(t *testing.T) {
	w := newWorld(t)
	w.Must("heartbeat", "add", name, "--headless", "--args=--allowedTools=Bash", "--turn-limit", "30s")
	w.model.Answer("The server runs.")
	w.model.CallOnce("Serve it", "Bash", map[string]any{"command": "sleep 5555", "run_in_background": true})
	w.contains("the reply", w.Must("heartbeat", "send", "Serve it", "--wait"), "The server runs.")
	w.contains("the status", w.Run("watchdog", "status", name).Stdout, "background-stopped")
	if pid := w.pidOf("sleep 5555"); pid != 0 {
		t.Errorf("the server lives on as %d", pid)
	}
}

func TestAHeadlessTurnsCommandsEndWithItsProcessOrItsAgentsFile(t *testing.T) {
	w := newWorld(t)
	w.Must("heartbeat", "add", name, "--headless", "--args=--allowedTools=Bash")
	w.startDaemons()
	w.await(0, entry{Event: "answer"})
	during := func(command string, end func()) {
		w.model.CallOnce(command, "Bash", map[string]any{"command": "nohup " + command + " & wait"})
		w.Must("heartbeat", "send", command)
		w.Eventually(command+" to start", func() bool { return w.pidOf(command) != 0 })
		end()
		w.Eventually(command+" to end", func() bool { return w.pidOf(command) == 0 })
	}
	during("sleep 444", func() {
		w.signal(headless.ReadRecord(filepath.Join(w.HeartbeatHome(), "state", name)).Holder.PID, syscall.SIGKILL)
	})
	during("sleep 555", func() { w.Must("rm", w.agentFile()) })
}

func TestAnAttachedConversationIsNotAdoptedByAnotherAgentInItsFolder(t *testing.T) {
	w := newWorld(t)
	w.Must("heartbeat", "add", "ada", "--headless")
	w.Must("heartbeat", "send", "ada", "remember the word quince", "--wait")
	w.add(hourly)
	w.startDaemons()
	w.WaitVerdict("ada", "alive")
	w.Pane("heartbeat", "attach", "ada").WaitScreen("quince")
	w.Must("heartbeat", "add", name)
	own := w.claude.Start()
	w.awaitOwner(own, 1)
}

func TestAddAfterAQuitAdoptsTheConversationThatIsOpen(t *testing.T) {
	w := newWorld(t)
	w.keep(hourly).Submit("/exit")
	w.awaitVerdict("paused", "quit")
	w.contains("the output", w.Must("heartbeat", "add", name), "has ended. Resume it, or open another")
	next := w.claude.Start()
	w.contains("the output", w.Must("heartbeat", "add", name), "Session "+next.SessionID()[:8])
	w.beatReaches(next, 2)
}
