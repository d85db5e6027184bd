package claude

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

func promptRow(turn string) object {
	return object{"type": "user", "promptId": turn, "promptSource": "system", "timestamp": "2020-01-01T10:00:00Z"}
}

func replyRow(id, stop string, output int) object {
	usage := object{"input_tokens": 10, "cache_creation_input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": output}
	return object{
		"type": "assistant", "timestamp": "2020-01-01T10:00:01Z",
		"message": object{"id": id, "model": "claude-big-20200101", "stop_reason": stop, "usage": usage},
	}
}

func (s *session) ending(event, turn string) harness.Event {
	return s.decode(event, object{"prompt_id": turn, "context_window": object{"context_window_size": 200_000}})
}

func TestEachReplyOfTheTurnIsCountedOnce(t *testing.T) {
	s := newWorld(t).start("one")
	s.write(
		promptRow("earlier"), replyRow("a", "end_turn", 1000),
		promptRow("ours"), replyRow("b", "", 1), replyRow("b", "tool_use", 20), replyRow("c", "end_turn", 3),
		object{"type": "api-request-blob", "message": replyRow("d", "end_turn", 1000)["message"]},
		promptRow("later"), replyRow("e", "tool_use", 1000),
	)
	old := replyRow("f", "end_turn", 1000)
	old["timestamp"] = "2020-01-01T09:00:00Z"
	put(t, strings.TrimSuffix(s.owner.Address[keyLog], ".jsonl")+"/subagents/agent-1.jsonl",
		marshal(t, old)+"\n"+marshal(t, replyRow("g", "end_turn", 400))+"\n")

	got, ok := Harness{}.Usage(t.Context(), s.ending(onStop, "ours"))
	want := harness.Usage{Tokens: tick.Tokens{Input: 45, Cached: 300, Output: 423}, Context: 118, Window: 167_000}
	if !ok || got != want {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func TestUsageWaitsForTheLastRowAndNeverGuesses(t *testing.T) {
	s := newWorld(t).start("one")
	s.write(promptRow("ours"), replyRow("a", "tool_use", 1))
	stop, cut, other := s.ending(onStop, "ours"), s.ending(onInterrupt, "ours"), s.ending(onStop, "unknown")
	synctest.Test(t, func(t *testing.T) {
		for _, e := range []harness.Event{stop, other} {
			if got, ok := (Harness{}).Usage(t.Context(), e); ok {
				t.Errorf("turn %s, which is not all in the log, cost %+v", e.Turn, got)
			}
		}
		if got, ok := (Harness{}).Usage(t.Context(), cut); !ok || got.Output != 1 {
			t.Errorf("an interrupted turn cost %+v, %v", got, ok)
		}
		time.AfterFunc(210*time.Millisecond, func() { s.write(replyRow("b", "end_turn", 2)) })
		if got, ok := (Harness{}).Usage(t.Context(), stop); !ok || got.Output != 3 {
			t.Errorf("got %+v, %v", got, ok)
		}
	})
}

func TestTheWindowIsWhereClaudeCodeCompacts(t *testing.T) {
	for _, c := range []struct {
		settings, variable string
		want               int64
	}{
		{`{}`, "", 367_000},
		{`{"autoCompactWindow":"auto"}`, "nonsense", 367_000},
		{`{"autoCompactWindow":600000}`, "", 567_000},
		{`{"autoCompactWindow":600000,"modelSettings":{"claude-big":{"autoCompactWindow":5000000},"other":{"autoCompactWindow":1}}}`, "", 967_000},
		{`{"autoCompactWindow":600000}`, "200k", 167_000},
	} {
		w := newWorld(t)
		put(t, filepath.Join(w.config, "settings.json"), c.settings)
		t.Setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", c.variable)
		if got := compactionThreshold(harness.Event{Window: 1_000_000}, "claude-big-20200101"); got != c.want {
			t.Errorf("%s and %q give %d", c.settings, c.variable, got)
		}
	}
}

func TestOnlyAReadToTheEndIsReported(t *testing.T) {
	s := newWorld(t).start("one")
	for lines, want := range map[int]string{9: "", 10: "/work/SELF/me.md"} {
		e := s.decode(onToolResult, object{
			"cwd": "/work", "tool_name": readTool, "tool_input": object{"file_path": "SELF/me.md"},
			"tool_response": object{"file": object{"startLine": 1, "numLines": lines, "totalLines": 10}},
		})
		if e.Path != want || (e.Kind == harness.FileRead) != (want != "") {
			t.Errorf("%d lines of 10 give %+v", lines, e)
		}
	}
}

func TestOnlyAPromptIsStoppedAndItCarriesNothing(t *testing.T) {
	s := newWorld(t).start("one")
	if got := s.hook(onPrompt, harness.Reply{Stop: true, Context: "secret"}); !strings.Contains(got, `"decision":"block"`) || strings.Contains(got, "secret") {
		t.Errorf("a probe gives %s", got)
	}
	if got := s.hook(onStop, harness.Reply{Stop: true}); got != "" {
		t.Errorf("the end of a turn gives %s", got)
	}
}
