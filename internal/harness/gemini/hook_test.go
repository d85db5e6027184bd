package gemini

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

func TestCallsBecomeEvents(t *testing.T) {
	for _, c := range []struct {
		name         string
		input        hookInput
		held, screen string
		kind         harness.EventKind
		origin       tick.Origin
	}{
		{"a start", hookInput{Event: onStart, Source: "startup"}, "", "idle", harness.Started, tick.Fresh},
		{"a resume", hookInput{Event: onStart, Source: "resume"}, "", "idle", harness.Started, tick.Resumed},
		{"a clear", hookInput{Event: onStart, Source: "clear"}, "old", "idle", harness.Started, tick.Cleared},
		{"the end before a clear", hookInput{Event: onEnd, Reason: "clear"}, "one", "idle", harness.Ignored, 0},
		{"a quit", hookInput{Event: onEnd, Reason: "exit"}, "one", "quit", harness.Quit, 0},
		{"a signal", hookInput{Event: onEnd, Reason: "exit"}, "one", "term", harness.Ignored, 0},
		{"a beat", hookInput{Event: onPrompt, Prompt: beat}, "one", "working", harness.Prompted, 0},
		{"an answer", hookInput{Event: onStop, Prompt: beat, Reply: "ok"}, "one", "working", harness.Answered, 0},
		{"an API error", hookInput{Event: onStop, Prompt: beat, Reply: noReply}, "one", "working", harness.Failed, 0},
		{"a prompt after /resume", hookInput{Event: onPrompt, Prompt: "hello"}, "old", "working", harness.Started, tick.Resumed},
		{"a beat after /resume", hookInput{Event: onPrompt, Prompt: beat}, "old", "working", harness.Prompted, 0},
		{"that beat's answer", hookInput{Event: onStop, Prompt: beat}, "old", "working", harness.Started, tick.Resumed},
		{"PreCompress", hookInput{Event: "PreCompress"}, "old", "idle", harness.Ignored, 0},
	} {
		c.input.Session = "one"
		e := c.input.event(tick.Owner{Address: tick.Address{}}, c.held, saved(t, c.screen))
		if e.Kind != c.kind || e.Origin != c.origin || (e.Text != "") != (c.kind == harness.Prompted) {
			t.Errorf("%s: got %+v, want kind %d and origin %d", c.name, e, c.kind, c.origin)
		}
	}
}

func TestRepliesGoWhereGeminiReadsThem(t *testing.T) {
	reply := harness.Reply{Context: "for the model", Continue: "one more thing", Notice: "for you"}
	for event, want := range map[string]string{
		onPrompt: `{"systemMessage":"for you","hookSpecificOutput":{"hookEventName":"BeforeAgent","additionalContext":"for the model"}}`,
		onStop:   `{"systemMessage":"for you","decision":"deny","reason":"one more thing"}`,
	} {
		var out strings.Builder
		if err := (Harness{}).Respond(harness.Site{}, harness.Event{Name: event}, reply, &out); err != nil || out.String() != want+"\n" {
			t.Errorf("%s: wrote %s (%v), want %s", event, &out, err, want)
		}
	}
}

func TestRegistryListsOnlyLiveProcesses(t *testing.T) {
	site := harness.Site{State: t.TempDir()}
	self, err := proc.Lookup(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	live := tick.Session{ID: "live", PID: self.PID, Started: self.Started}
	for _, s := range []tick.Session{{ID: "ended", PID: self.Parent, Started: "long ago"}, live} {
		if err := registryOf(site).add(tick.Owner{Session: s}); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Harness{}.Conversations(t.Context(), site)
	if files, _ := os.ReadDir(string(registryOf(site))); err != nil || len(got) != 1 || got[0].Session != live || len(files) != 1 {
		t.Errorf("listed %v (%v) from %d files", got, err, len(files))
	}
	if o := registryOf(site).lookup(tick.Session{PID: self.PID, Started: "earlier"}); o.ID != "" {
		t.Errorf("an earlier holder of the pid was given %v", o)
	}
}

func TestWhichCommandsAreGemini(t *testing.T) {
	for line, want := range map[string][]string{
		"/usr/bin/node --max-old-space-size=9 /opt/bin/gemini -y": {"-y"},
		"node /opt/@google/gemini-cli/dist/index.js":              {},
		"gemini --resume 1":         {"--resume", "1"},
		"bash -c gemini":            nil,
		"vim gemini":                nil,
		"node --inspect":            nil,
		"heartbeat hook gemini":     nil,
		"node server.js ../gemini/": nil,
	} {
		if p, ok := parseCommand(strings.Fields(line)); ok != (want != nil) || ok && !slices.Equal(p.args, want) {
			t.Errorf("%s: got %+v, %t", line, p, ok)
		}
	}
}

func FuzzCall(f *testing.F) {
	f.Add(`{"session_id":"one","hook_event_name":"BeforeAgent","prompt":"` + beat + `"}`)
	f.Fuzz(func(t *testing.T, input string) {
		c, err := readInput(strings.NewReader(input))
		if err != nil {
			return
		}
		c.Log = ""
		e := c.event(tick.Owner{Address: tick.Address{}}, "one", wake.Screen{})
		if e.Kind == harness.Quit || e.Text != "" && c.Event != onPrompt {
			t.Errorf("%s gives %+v", input, e)
		}
	})
}
