package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestALoopIsToldAndCountedWhileItRunsAndThenTheCapActs(t *testing.T) {
	const calls = 25
	w := newWorld(t)
	w.model.Loop(beatMark, "Read", object{"file_path": w.Write("note.txt", "x")})
	w.model.HoldAfter(calls)
	w.add(lax, "daily_tokens = 2000", fmt.Sprintf("timezone = %q", rig.Midday()))
	session := w.claude.Start()
	w.startDaemons()

	w.mentions(w.told("looping"), "the same Read call", "tokens")
	w.told("token-cap")
	w.Eventually("the open turn's tokens", func() bool { return w.tokensToday() == calls*replyCost })
	if w.awaitVerdict("busy", "looping"); w.Status().ExitStatus != 1 {
		t.Error("status does not ask for attention")
	}

	w.model.EndLoop()
	w.model.Release()
	session.WaitState("idle")
	w.await(w.await(w.await(0, entry{Event: "answer"}), entry{Event: "beat", Reason: "probe"}), entry{Event: "beat", Reason: "probe"})
	w.awaitCost()
	if got := len(w.model.Requests()); got != calls+1 {
		t.Errorf("the model had %d calls", got)
	}
}

func TestTheRetriesOfACallThatHangsAreNotWork(t *testing.T) {
	w := newWorld(t)
	// A retry every two seconds, for longer than the test may wait.
	w.Setenv("API_TIMEOUT_MS", "1000")
	w.Setenv("CLAUDE_CODE_MAX_RETRIES", "10")
	w.model.Hold()
	w.add(lax, `stall = "8s"`)
	w.claude.Start()
	w.startDaemons()
	w.told("stuck")
	if tries := len(w.model.Requests()); tries < 2 || tries > 5 {
		t.Errorf("it was told after %d tries; the first five come less than stall apart", tries)
	}
	w.model.Release()
	w.awaitAlert("all-clear", "")
}

func TestATurnThatOutlastsItsLimitIsToldAndTheHumansIsNot(t *testing.T) {
	w := newWorld(t)
	w.add(hourly, `turn_limit = "4s"`)
	session := w.claude.Start("--allowed-tools=Bash(sleep *)")
	w.startDaemons()
	w.await(0, entry{Event: "answer"})
	session.Bash("sleep 1; sleep 1; sleep 4")
	w.none(0, "incident")

	w.model.Hold()
	w.Must("heartbeat", "now")
	w.mentions(w.told("overrun"), "turn_limit is 4 s")
	w.awaitVerdict("busy", "overrun")
}

func TestEmptyRepliesAreWarnedOfUntilOneHasText(t *testing.T) {
	w := newWorld(t)
	w.model.AnswerNothing()
	w.keep(lax)
	w.awaitWarning("empty-replies", true)
	w.model.Answer("here")
	w.awaitWarning("empty-replies", false)
	w.none(0, "failed")
}

// limitPlan has a subscription's limit refuse every call, and name its end.
func (w *world) limitPlan(reset time.Time) {
	const prefix = "anthropic-ratelimit-unified-"
	w.model.FailWith(model.Failure{Status: http.StatusTooManyRequests, Header: map[string]string{
		prefix + "status": "rejected", prefix + "overage-status": "rejected", prefix + "representative-claim": "five_hour",
		prefix + "reset": fmt.Sprint(reset.Unix()), "x-should-retry": "false",
	}})
}

func (w *world) subscribe() {
	w.Setenv("ANTHROPIC_API_KEY", "")
	w.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-token")
}

func (w *world) retryAt() time.Time {
	w.t.Helper()
	type report struct {
		Agents []struct {
			RetryAt time.Time `json:"retry_at"`
		}
	}
	return decodeAll[report](w.Run("watchdog", "status", "--json").Stdout)[0].Agents[0].RetryAt
}

func TestBeatsWaitForThePlansResetAndNoLonger(t *testing.T) {
	t.Parallel()
	for _, every := range []string{"3s", "24h"} {
		t.Run("every "+every, func(t *testing.T) {
			w := newWorld(t)
			w.subscribe()
			w.add(fmt.Sprintf("every = %q\ngrace = \"1h\"", every))
			w.claude.Start()
			reset := time.Now().Add(20 * time.Second).Truncate(time.Second)
			w.limitPlan(reset)
			w.startDaemons()
			w.awaitVerdict("failing", "rate-limit")
			w.model.Recover()
			if got := w.retryAt(); !got.Equal(reset) {
				t.Errorf("retry_at is %v, want %v", got, reset)
			}

			w.Eventually("a second beat", func() bool { return w.count(0, entry{Event: "beat"}) > 1 })
			if early := time.Until(reset); early > 0 {
				t.Errorf("a beat left %v before the reset", early)
			}
			w.awaitVerdict("alive", "")
		})
	}
}

func TestTheDialogOfALongLimitIsExplained(t *testing.T) {
	w := newWorld(t)
	w.subscribe()
	w.limitPlan(time.Now().Add(80 * time.Hour))
	w.add(brisk)
	w.claude.Start()
	w.startDaemons()
	w.mentions(w.told("dialog"), "hit your limit", "resets")
}

func TestAnAlertForADialogSaysWhatItAsks(t *testing.T) {
	question := object{"question": "Which queue?", "header": "Queue", "multiSelect": false, "options": []object{
		{"label": "This", "description": "one"}, {"label": "That", "description": "other"},
	}}
	t.Parallel()
	for tool, c := range map[string]struct {
		input object
		want  string
	}{
		"Bash":            {object{"command": "./deploy --token hunter2 now"}, `permission to use Bash: "./deploy --token … now"`},
		"AskUserQuestion": {object{"questions": []object{question}}, "Which queue?"},
	} {
		t.Run(tool, func(t *testing.T) {
			w := newWorld(t)
			w.model.CallOnce(beatMark, tool, c.input)
			w.add(brisk)
			w.claude.Start()
			w.startDaemons()
			w.mentions(w.told("dialog"), c.want)
		})
	}
}
