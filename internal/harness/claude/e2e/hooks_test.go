package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

type object = map[string]any

// replyCost is the tokens of one reply of the mock model.
const replyCost = 1110

// otherTool gives the user a hook on each event, which runs the script of that name if there is one.
func (w *world) otherTool(events ...string) {
	hooks := object{}
	for _, event := range events {
		command := fmt.Sprintf("export API_TOKEN=hunter2; test ! -e %s || . ./%[1]s", event)
		hooks[event] = []object{{"hooks": []object{{"type": "command", "command": command, "timeout": 8}}}}
	}
	w.claude.Settings(object{"hooks": hooks})
}

func (w *world) remove(path string) {
	w.t.Helper()
	if err := os.Remove(filepath.Join(w.Work, path)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) tokensToday() int64 {
	w.t.Helper()
	type report struct {
		Agents []struct {
			Today tick.Tokens `json:"tokens_today"`
		}
	}
	return decodeAll[report](w.Run("watchdog", "status", "--json").Stdout)[0].Agents[0].Today.Total()
}

// awaitCost waits until every call that the model has had is in the day's tokens.
func (w *world) awaitCost() {
	w.t.Helper()
	w.Eventually("the tokens of every call to be counted, once", func() bool {
		return w.tokensToday() == int64(len(w.model.Requests())*replyCost)
	})
}

// told waits for an alert with this reason, and returns its text.
func (w *world) told(reason string) (detail string) {
	w.t.Helper()
	type alert struct{ Reason, Detail string }
	w.Eventually("an alert about "+reason, func() bool {
		return w.Exists(w.alertFile()) && slices.ContainsFunc(decodeAll[alert](w.Read(w.alertFile())), func(a alert) bool {
			detail = a.Detail
			return a.Reason == reason
		})
	})
	return detail
}

func (w *world) mentions(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%q lacks %q", text, part)
		}
	}
	if strings.Contains(text, "hunter2") {
		w.t.Errorf("%q has a secret", text)
	}
}

// awaitWarning waits for a warning to come or to go, and returns its text.
func (w *world) awaitWarning(reason string, present bool) (detail string) {
	w.t.Helper()
	w.WaitStatus(name, fmt.Sprintf("the warning %s to be there: %v", reason, present), func(a rig.AgentStatus) bool {
		return present == slices.ContainsFunc(a.Warnings, func(warning rig.Warning) bool {
			detail = warning.Detail
			return warning.Reason == reason
		})
	})
	return detail
}

func TestAHookThatStopsBeatsIsNamedUntilItIsMended(t *testing.T) {
	t.Parallel()
	for title, c := range map[string]struct{ route, script string }{
		"exit 2":          {"inbox", "echo no helper >&2; exit 2"},
		"a decision":      {"doorbell", `echo '{"decision":"block","reason":"no helper"}'`},
		"continue: false": {"tmux", `echo '{"continue":false,"stopReason":"no helper"}'`},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.otherTool("UserPromptSubmit")
			w.add(lax, fmt.Sprintf("route = %q", c.route))
			w.claude.Start().Say("hello")
			w.Write("UserPromptSubmit", c.script)
			w.startDaemons()

			w.mentions(w.told("unanswered"), "./UserPromptSubmit", filepath.Join(w.claude.Config, "settings.json"))
			w.WaitStatus(name, "the hook's own words", func(a rig.AgentStatus) bool {
				return a.Verdict == "failing" && a.Reason == "unanswered" && strings.Contains(a.Detail, "no helper")
			})
			for _, command := range []string{"test-wake", "doctor"} {
				r := w.Run("watchdog", command)
				if w.mentions(strings.Join(strings.Fields(r.Stdout+r.Stderr), " "), "./UserPromptSubmit"); r.Status != 1 {
					t.Errorf("%s: %v", command, r)
				}
			}
			if calls := len(w.model.Requests()); calls > 1 || w.tokensToday() > 0 {
				t.Errorf("the model had %d calls, and %d tokens were counted", calls, w.tokensToday())
			}

			w.remove("UserPromptSubmit")
			w.awaitVerdict("alive", "")
			w.awaitAlert("all-clear", "")
		})
	}
}

func TestTheLikelyHookIsNamedWhereNothingHasBeenLoggedYet(t *testing.T) {
	w := newWorld(t)
	w.otherTool("UserPromptSubmit")
	w.Write("UserPromptSubmit", "exit 2")
	w.add(lax)
	w.claude.Start()
	w.startDaemons()
	w.mentions(w.told("unanswered"), "./UserPromptSubmit")
}

func TestATypedBeatThatAHookPutsBackIsNotTakenForTheHumansDraft(t *testing.T) {
	w := newWorld(t)
	w.otherTool("UserPromptSubmit")
	w.Write("UserPromptSubmit", "echo no helper >&2; exit 2")
	w.add(brisk, `route = "tmux"`)
	session := w.claude.Start()
	w.startDaemons()
	w.mentions(w.told("unanswered"), "no helper", "clear the input box")

	w.remove("UserPromptSubmit")
	session.Press("C-c")
	w.awaitVerdict("alive", "")
	w.none(0, "stray")
}

func TestChatDoesNotHideAPluginThatStopsOnlyBeats(t *testing.T) {
	w := newWorld(t)
	w.WriteJSON("shop/.claude-plugin/marketplace.json", object{"name": "shop", "owner": object{"name": "someone"}, "plugins": []object{{"name": "guard", "source": "./guard"}}})
	const guard = `if grep -q key=; then echo '{"decision":"block"}'; fi`
	w.WriteJSON("shop/guard/hooks/hooks.json", object{"hooks": object{"UserPromptSubmit": []object{{"hooks": []object{{"type": "command", "command": guard}}}}}})
	w.Must("claude", "plugin", "marketplace", "add", "./shop")
	w.Must("claude", "plugin", "install", "guard@shop")
	w.add(lax)
	session := w.claude.Start()
	w.startDaemons()

	w.Eventually("three beats to fail between the human's turns", func() bool {
		session.Say("are you there")
		return w.count(0, entry{Event: "failed", Reason: "unanswered"}) >= 3
	})
	w.mentions(w.told("unanswered"), "the plugin guard@shop")
	w.none(0, "answer", "recovered")
	if tokens := w.tokensToday(); tokens > 0 {
		t.Errorf("%d tokens of the human's were counted", tokens)
	}
}

func TestHooksThatDelayProlongOrCutATurnChangeNeitherItsOutcomeNorItsCost(t *testing.T) {
	const halt = `echo '{"continue":false}'`
	t.Parallel()
	for title, c := range map[string]struct {
		event, script string
		calls         int // that a beat has at least
	}{
		"a prompt hook that hangs":         {"UserPromptSubmit", "sleep 60", 2},
		"a stop hook that blocks once":     {"Stop", `rm Stop; echo '{"decision":"block","reason":"go on"}'`, 3},
		"a stop hook that always blocks":   {"Stop", "exit 2", 10},
		"a tool hook that ends the turn":   {"PreToolUse", halt, 1},
		"a result hook that ends the turn": {"PostToolUse", halt, 1},
		"a tool hook that denies":          {"PreToolUse", "exit 2", 2},
		"a start hook that fails":          {"SessionStart", halt + "; exit 2", 2},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.otherTool(c.event)
			w.Write(c.event, c.script)
			w.model.CallOnce(beatMark, "Read", object{"file_path": w.Write("note.txt", "x")})
			w.keep(fmt.Sprintf("%s\ntimezone = %q", lax, rig.Midday()))
			w.Must("heartbeat", "pause")
			w.Eventually("the turn to run its course", func() bool { return len(w.model.Requests()) >= c.calls })
			w.awaitCost()
			w.none(0, "failed", "wake", "alert")
		})
	}
}

func TestTurnsAreStillJudgedWhenAToolRemovesTheHooksThatEndThem(t *testing.T) {
	w := newWorld(t)
	w.add(lax, fmt.Sprintf("timezone = %q", rig.Midday()))
	const file = ".claude/settings.local.json"
	settings := decodeAll[map[string]object](w.Read(file))[0]
	delete(settings["hooks"], "Stop")
	delete(settings["hooks"], "StopFailure")
	w.WriteJSON(file, settings)
	w.claude.Start()
	w.startDaemons()

	w.await(0, entry{Event: "answer"})
	w.mentions(w.awaitWarning("hooks-missing", true), "Stop, StopFailure")
	w.awaitCost()
	w.model.Fail(401)
	w.awaitVerdict("failing", "auth")
	w.model.Recover()
	w.awaitVerdict("alive", "")
}
