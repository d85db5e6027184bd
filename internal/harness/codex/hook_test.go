package codex

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/hookfile"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

const someThread = "01a2ac69-6f22-70f0-b2f4-a2c554ba4593"

// newSite returns a site, and gives this process a Codex home of its own.
func newSite(tb testing.TB) harness.Site {
	tb.Helper()
	tb.Setenv(homeVar, tb.TempDir())
	return harness.Site{Agent: "brian", Home: "/home/it's me", State: tb.TempDir(), Dir: tb.TempDir()}
}

func input(site harness.Site, event, more string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"transcript_path":"/log","cwd":%q%s}`, event, someThread, site.Dir, more)
}

func TestHookCalls(t *testing.T) {
	site := newSite(t)
	all := harness.Reply{Context: "c", Continue: "more", Notice: "n"}
	for _, c := range []struct {
		event, more string
		reply       harness.Reply
		kind        harness.EventKind
		output      string
	}{
		{onPrompt, "", harness.Reply{}, harness.Prompted, ""},
		{onPrompt, "", all, harness.Prompted, `{"systemMessage":"n","hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"c"}}`},
		{onPrompt, "", harness.Reply{Stop: true}, harness.Prompted, `{"decision":"block","reason":"Heartbeat: nothing to do."}`},
		{onPrompt, `,"agent_id":"x"`, harness.Reply{}, harness.Ignored, ""},
		{onPrompt, `,"transcript_path":""`, harness.Reply{}, harness.Ignored, ""},
		{onStop, "", all, harness.Answered, `{"systemMessage":"n","decision":"block","reason":"more"}`},
		{onCompact, "", all, harness.Compacted, ""},
		{onEnd, "", all, harness.Closed, ""},
		{"Novelty", "", all, harness.Ignored, ""},
	} {
		var output strings.Builder
		e, err := Harness{}.Decode(site, strings.NewReader(input(site, c.event, c.more)))
		if err == nil {
			err = Harness{}.Respond(site, e, c.reply, &output)
		}
		if err != nil || e.Kind != c.kind || strings.TrimSpace(output.String()) != c.output {
			t.Errorf("%s%s gave kind %d, %q, %v", c.event, c.more, e.Kind, &output, err)
		}
		if c.event == onPrompt && files.Exists(stateDir(site)) {
			t.Fatal("a prompt wrote the thread's state")
		}
	}
}

func TestAThreadInAnotherFolderIsNotAdopted(t *testing.T) {
	site := newSite(t)
	for more, want := range map[string]bool{"": false, `,"cwd":"/"`: true} {
		if e, err := (Harness{}).Decode(site, strings.NewReader(input(site, onStart, more))); err != nil || e.Unattended != want {
			t.Errorf("%q gave %+v, %v", more, e, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	site := newSite(f)
	f.Add(input(site, onStart, `,"source":"fork"`))
	f.Add(input(site, onEnd, `,"session_id":"../../lease"`))
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Harness{}.Decode(site, strings.NewReader(text))
		if err == nil && filepath.Dir(statePath(site, e.From.ID)) != stateDir(site) {
			t.Fatalf("the id %q leads out of the folder of states", e.From.ID)
		}
	})
}

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]commandLine{
		"":                               {},
		"resume --last -C sub":           {dir: "sub"},
		"--cd=/work exec hello":          {role: oneShot, dir: "/work"},
		"-m exec hello":                  {},
		"-- exec":                        {},
		"fork exec":                      {},
		"--profile=strict":               {override: "--profile"},
		"app-server --listen unix:// -m": {role: server},
	} {
		if got := parseCommandLine(strings.Fields(line)); got != want {
			t.Errorf("%q gave %+v, want %+v", line, got, want)
		}
	}
}

func TestTheHashOfAHookIsThatOfCodex(t *testing.T) {
	r := installedHook{onStop, handler{Type: "command", Command: "/bin/hook 'a&b <é>'", Timeout: 10}, trustState{Hash: "sha256:cdddc17bde9ff31c0557616c32451ec9776fc5024fb4110616ff4135002b1591"}}
	if !r.trusted() {
		t.Error("the hook is not trusted")
	}
	if r.Command += " x"; r.trusted() {
		t.Error("a changed hook is trusted")
	}
}

func TestCheckNamesWhatStopsTheHooks(t *testing.T) {
	site := newSite(t)
	const theirs = `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}`
	path := write(t, hookFile(site).Path, theirs)
	expect := func(want ...tick.Reason) {
		t.Helper()
		var got []tick.Reason
		for _, p := range (Harness{}).Check(site) {
			got = append(got, p.Reason)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	expect(hookfile.Missing)
	said, err := Harness{}.Wire(site, "/bin/sh")
	if err != nil || !strings.Contains(fmt.Sprint(said), trustHint) {
		t.Fatalf("Wire said %q, %v", said, err)
	}
	if files.Exists(homeOf(nil).configFile()) {
		t.Fatal("Wire wrote to Codex's settings")
	}
	expect(hooksUntrusted)

	for group, want := range []bool{false, true} { // ours comes after theirs
		key, _ := json.Marshal(fmt.Sprintf("%s:user_prompt_submit:%d:0", path, group))
		write(t, homeOf(nil).configFile(), fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = 'old'\nenabled = false\n", key))
		if s, err := homeOf(nil).settings(); err != nil || s.everTrustedPromptHook(site) != want {
			t.Errorf("trust in group %d: %+v, %v", group, s, err)
		}
	}
	expect(hooksUntrusted, hookfile.Disabled)
	write(t, homeOf(nil).configFile(), "features.hooks = false\n")
	expect(hookfile.Disabled)
	write(t, homeOf(nil).configFile(), "[broken\n")
	expect(tick.Unreadable)

	if err := (Harness{}).Unwire(site); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != theirs {
		t.Errorf("Unwire left %s", got)
	}
}

func TestNoRevivalWithoutTheSettingsThatItHad(t *testing.T) {
	site, id := newSite(t), idAt(time.Now())
	writeLog(t, homeOf(nil), id, ended(""))
	if err := recordOpen(site, id, []terminal{{Override: "--profile"}}); err != nil {
		t.Fatal(err)
	}
	_, err := Harness{}.Revive(site, tick.Owner{Session: tick.Session{ID: id}, Address: tick.Address{keyProgram: "/bin/sh"}})
	if err == nil || !strings.Contains(err.Error(), "--profile") {
		t.Fatal(err)
	}
}
