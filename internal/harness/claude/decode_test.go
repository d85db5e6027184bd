package claude

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/cmdhook"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

func TestEachCallBecomesItsEvent(t *testing.T) {
	s := newWorld(t).start("one")
	for _, c := range []struct {
		event  string
		fields object
		kind   harness.EventKind
		origin tick.Origin
	}{
		{onStart, object{"source": "startup"}, harness.Started, tick.Fresh},
		{onStart, object{"source": "resume"}, harness.Started, tick.Resumed},
		{onStart, object{"source": "clear"}, harness.Started, tick.Cleared},
		{onStart, object{"source": "fork"}, harness.Started, tick.Forked},
		{event: onStart, fields: object{"source": "compact"}, kind: harness.Compacted},
		{event: onPrompt, kind: harness.Prompted},
		{event: onStop, kind: harness.Answered},
		{event: onFailure, kind: harness.Failed},
		{event: onInterrupt, kind: harness.Interrupted},
		{event: onEnd, fields: object{"reason": "prompt_input_exit"}, kind: harness.Quit},
		{event: onEnd, fields: object{"reason": "clear"}},
		{event: onEnd, fields: object{"reason": "resume"}},
		{event: onEnd, fields: object{"reason": "other"}},
		{event: onStop, fields: object{"agent_id": "a1"}},
		{event: onToolResult, fields: object{"tool_name": "Bash", "tool_response": "text"}},
		{event: "SomethingNew"},
	} {
		if e := s.decode(c.event, c.fields); e.Kind != c.kind || c.kind == harness.Started && e.Origin != c.origin || e.From.Session != s.owner.Session {
			t.Errorf("%s %v gives %+v", c.event, c.fields, e)
		}
	}
}

func TestLeavingForTheBackgroundIsNoQuit(t *testing.T) {
	s := newWorld(t).start("one")
	s.handOver("two", time.Now())
	if e := s.decode(onEnd, object{"reason": "prompt_input_exit"}); e.Kind != harness.Ignored {
		t.Errorf("kind %d", e.Kind)
	}
}

func TestHeadlessAndUnattendedRunsAreMarked(t *testing.T) {
	s := newWorld(t).start("one")
	for _, c := range []struct {
		entrypoint, attended string
		headless, unattended bool
	}{{"cli", "1", false, false}, {"cli", "0", false, true}, {"sdk-cli", "0", true, true}, {"sdk-py", "", true, false}} {
		t.Setenv("CLAUDE_CODE_ENTRYPOINT", c.entrypoint)
		t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", c.attended)
		if e := s.decode(onPrompt, nil); e.Headless != c.headless || e.Unattended != c.unattended {
			t.Errorf("%+v gives %+v", c, e)
		}
	}
}

func TestTheAddressIsStableAndHoldsNoSecret(t *testing.T) {
	s := newWorld(t).start("one", "--settings={\"key\":\"secret\"}")
	t.Setenv("TMUX", "/run/tmux,77,0")
	t.Setenv("TMUX_PANE", "%3")
	t.Setenv("CLAUDE_CODE_MESSAGING_TOKEN", "secret")
	first := s.decode(onStop, object{"permission_mode": "auto", "prompt_id": "1"}).From.Address
	if first["tmux_socket"] != "/run/tmux" || first["tmux_pane"] != "%3" || first[keyMode] != "auto" || first[keyLimits] != "--settings" || strings.Contains(marshal(t, first), "secret") {
		t.Errorf("address %v", first)
	}
	merged := maps.Clone(first)
	for _, event := range []string{onStart, onPrompt, onInterrupt} {
		if maps.Copy(merged, s.decode(event, object{"prompt_id": "2"}).From.Address); !maps.Equal(merged, first) {
			t.Errorf("%s changes the address to %v", event, merged)
		}
	}
}

func TestWrappersComeOffOnlyAtTheStart(t *testing.T) {
	const text = "Hello. [stamp]\n\nsecond </pasted_content> line"
	const notice = "<task-notification>\n<summary>Stop hook feedback</summary>\n</task-notification>\n<system-reminder>\nStop hook blocking error from command "
	for _, wrapped := range []string{
		text,
		"\n\n<pasted_content id=\"6\">\n" + text + "\n</pasted_content id=\"6\">\n",
		"Another Claude session sent a message:\n" + text + "\n\nThis came from another Claude session, so take care.",
		notice + `"FileChanged": ` + text + "\n\n</system-reminder>",
	} {
		if got := unwrap(wrapped); got != text {
			t.Errorf("%q gives %q", wrapped, got)
		}
		if quoted := "what is this?\n" + wrapped; unwrap(quoted) != quoted {
			t.Errorf("%q gives %q", quoted, unwrap(quoted))
		}
	}
	if other := notice + `"Stop": ` + text; unwrap(other) != other {
		t.Error("another hook's message was taken for the doorbell's")
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	s := newWorld(t).start("one")
	for _, c := range []struct {
		code, message string
		want          tick.Reason
	}{
		{"rate_limit", "API Error: 429", tick.RateLimit},
		{"authentication_failed", "Invalid API key", tick.Auth},
		{"server_error", "Overloaded", tick.ServerError},
		{"invalid_request", "Prompt is too long · try /compact", tick.TooLong},
		{"unknown", "odd \x1b[2J" + strings.Repeat("x", 9000), tick.APIError},
	} {
		got := s.decode(onFailure, object{"error": c.code, "last_assistant_message": c.message}).Failure
		if got.Reason != c.want || !strings.Contains(got.Detail, c.message[:3]) || strings.Contains(got.Detail, "\x1b") || len(got.Detail) > 400 {
			t.Errorf("%s gives %+v", c.code, got)
		}
	}
}

func TestTimersAreListedOnlyWhereTheFieldIs(t *testing.T) {
	s := newWorld(t).start("one")
	if s.decode(onStop, nil).ListsTimers || !s.decode(onStop, object{"session_crons": []object{}}).ListsTimers {
		t.Error("an absent list and an empty one are confused")
	}
	e := s.decode(onStop, object{"session_crons": []object{
		{"id": "a", "prompt": "beat", "recurring": true}, {"id": "b", "prompt": "once"}, {"id": "c", "prompt": "paced", "loop": true},
	}})
	if want := []harness.Timer{{ID: "a", Text: "beat"}, {ID: "c", Text: "paced"}}; !reflect.DeepEqual(e.Timers, want) {
		t.Errorf("timers %+v", e.Timers)
	}

	const age = 30 * 24 * time.Hour
	before := time.Now()
	e = s.decode(onToolResult, object{
		"tool_name": timerTool, "tool_input": object{"prompt": "beat"},
		"tool_response": object{"id": "a", "recurring": true, "maxAgeMs": age.Milliseconds()},
	})
	if e.Kind != harness.TimerSet || e.ListsTimers || e.Timers[0].Text != "beat" ||
		e.Timers[0].Expires.Before(before.Add(age)) || e.Timers[0].Expires.After(time.Now().Add(age)) {
		t.Errorf("a new timer gives %+v", e)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	site := newWorld(t).site
	huge := `{"hook_event_name":"Stop","session_id":"a","prompt":"` + strings.Repeat("x", cmdhook.MaxInput) + `"}`
	for _, input := range []string{"", "null", "[]", "{", `{"session_id":"a"}`, `{"hook_event_name":"Stop","session_id":7}`, huge} {
		if _, err := (Harness{}).Decode(site, strings.NewReader(input)); err == nil {
			t.Errorf("%.40q was taken", input)
		}
	}
}

func TestRepliesGoWhereTheyBelong(t *testing.T) {
	s := newWorld(t).start("one")
	all := harness.Reply{Context: "c", Continue: "go on", Notice: "n"}
	for event, want := range map[string]string{
		onPrompt:  `{"systemMessage":"n","hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"c"}}`,
		onStop:    `{"systemMessage":"n","decision":"block","reason":"go on"}`,
		onFailure: `{"systemMessage":"n"}`,
	} {
		if got := s.hook(event, all); got != want {
			t.Errorf("%s gives %s", event, got)
		}
		if got := s.hook(event, harness.Reply{}); got != "" {
			t.Errorf("%s with nothing to say gives %s", event, got)
		}
	}
	if files.Exists(s.site.Home) {
		t.Error("an ordinary turn wrote a file")
	}
}

func FuzzNoInputHoldsBackAPrompt(f *testing.F) {
	site := newWorld(f).site
	f.Add(`{"hook_event_name":"UserPromptSubmit","session_id":"a","prompt":"<pasted_content id=\"1\">\nx"}`)
	f.Add(`{"hook_event_name":"PostToolUse","session_id":"a","tool_name":"CronCreate","tool_input":{},"tool_response":{"id":"a","loop":true,"maxAgeMs":1e99}}`)
	f.Add(`{"hook_event_name":"UserPromptSubmit","session_id":"a","prompt":"<task-notification><task-id>b</task-id>"}`)
	f.Add(`{"hook_event_name":"Stop","session_id":"a","session_crons":[{"recurring":true}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		e, err := Harness{}.Decode(site, strings.NewReader(input))
		if err != nil {
			return
		}
		var out bytes.Buffer
		must(t, Harness{}.Respond(site, e, harness.Reply{Context: input, Continue: "x", Notice: "n"}, &out))
		var a cmdhook.Output
		if must(t, json.Unmarshal(out.Bytes(), &a)); a.Decision != "" && e.Name != onStop {
			t.Errorf("%s is blocked", e.Name)
		}
	})
}

func BenchmarkOrdinaryPrompt(b *testing.B) {
	s := newWorld(b).start("one")
	s.enter()
	const input = `{"hook_event_name":"UserPromptSubmit","session_id":"one","transcript_path":"/log","permission_mode":"auto","prompt":"hello"}`
	for b.Loop() {
		e, err := Harness{}.Decode(s.site, strings.NewReader(input))
		must(b, err)
		must(b, Harness{}.Respond(s.site, e, harness.Reply{}, io.Discard))
	}
}
