package config

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// wantError checks how an error starts, and that its hint holds the given words.
func wantError(t *testing.T, err error, start, fix string) {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok {
		t.Errorf("got error %v, want %q", err, start)
	} else if !strings.HasPrefix(e.Error(), start) || !strings.Contains(e.Hint(), fix) || e.Hint() == "" {
		t.Errorf("got  %s\n     hint: %s\nwant %s\n     hint: %s", e, e.Hint(), start, fix)
	}
}

var badAgents = []struct{ text, want, fix string }{
	// The harness.
	{"", "a.toml: harness is not set", "claude-code, codex, command"},
	{`route = "tmux"`, "a.toml: harness is not set", ""},
	{`harness = "claude"`, `a.toml:1: harness = "claude": unknown value`, `did you mean "claude-code"?`},
	{`harness = "emacs"`, `a.toml:1: harness = "emacs": unknown value`, "use one of: claude-code, codex, command"},
	{"\nharness = \"command\"", `a.toml:2: harness = "command": needs a deliver command`, "deliver = ["},
	{"harness = \"command\"\ndeliver = []", `a.toml:1: harness = "command": needs a deliver command`, ""},
	{"harness = \"command\"\ndeliver = \"bot --in\"", `a.toml:2: deliver = "bot --in": must be a list`, `write ["bot", "--in"]`},
	{claude + `deliver = ["cat"]`, "a.toml:2: deliver: claude-code has its own routes", "remove"},
	{claude + `route = "tmxu"`, `a.toml:2: route = "tmxu": unknown value`, `did you mean "tmux"?`},
	{"harness = \"codex\"\nroute = \"inbox\"", `a.toml:2: route = "inbox": unknown value`, "use one of: auto"},

	// Time.
	{claude + `every = "30"`, `a.toml:2: every = "30": no unit`, `write "30m"`},
	{claude + `every = 30 # minutes`, `a.toml:2: every = 30: no unit`, `write "30m"`},
	{claude + `every = "0s"`, `a.toml:2: every = "0s": must be above zero`, ""},
	{claude + `every = "500ms"`, `a.toml:2: every = "500ms": shorter than a second`, `"1s"`},
	{claude + `grace = true`, `a.toml:2: grace = true: must be text`, "quotes"},
	{claude + "every = \"5m\"\n\ncron = \"@daily\"", `a.toml:4: cron = "@daily": every is set too, on line 2`, "remove one"},
	{claude + `cron = "0 0 30 2 *"`, `a.toml:2: cron = "0 0 30 2 *": never fires`, ""},
	{claude + "hours = \"8-23\"\ncron = \"0 3 * * *\"", `a.toml:3: cron = "0 3 * * *": never fires inside the hours`, ""},
	{claude + `hours = "9-5"`, `a.toml:2: hours = "9-5": could mean`, "09:00-17:00"},
	{claude + `timezone = "UTC+8"`, `a.toml:2: timezone = "UTC+8": unknown time zone`, "Asia/Shanghai"},
	{claude + "every = \"45m\"\ntimer = \"agent\"", `a.toml:3: timer = "agent": cron cannot say every 45m`, `"30m"`},

	// Other values.
	{claude + `on_fork = "folow"`, `a.toml:2: on_fork = "folow": unknown value`, `did you mean "follow"?`},
	{claude + `opening = "a\nb"`, `a.toml:2: opening = "a\nb": must be one line`, ""},
	{claude + `opening = " > Hello"`, `a.toml:2: opening = " > Hello": would make every beat read as a quotation`, "leave out"},
	{claude + `opening = "\u001b[2J"`, `a.toml:2: opening: must be one line`, ""},
	{claude + `opening = "` + strings.Repeat("é", 201) + `"`, `a.toml:2: opening: longer than 200`, "prompt"},
	{claude + `dir = "$HOME/a"`, `a.toml:2: dir = "$HOME/a": variables are not expanded`, `"~"`},
	{claude + `room = "~root/a"`, `a.toml:2: room = "~root/a": "~" stands only`, ""},
	{claude + `revive = "yes"`, `a.toml:2: revive = "yes": must be true, false or a list`, ""},
	{claude + `gate = ["sleep", 1]`, "a.toml:2: gate: must be a list of text", "quotes"},
	{claude + `gate = [""]`, "a.toml:2: gate: the program's name is empty", ""},
	{claude + `gate = ["a\u0000"]`, "a.toml:2: gate: holds a NUL", ""},
	{claude + `gate = "a | b"`, `a.toml:2: gate = "a | b": must be a list`, "my-program"},
	{claude + `daily_tokens = "200k"`, `a.toml:2: daily_tokens = "200k": not a whole number`, "200_000"},
	{claude + `daily_tokens = 0`, `a.toml:2: daily_tokens = 0: must be above zero`, "no limit"},
	{claude + `notify = ["desktop", "me@example.com"]`, "a.toml:2: notify: entry 2 is neither", "ntfy://"},
	{claude + `ping = "checks.example/abc"`, "a.toml:2: ping: not an http or https URL", "https://"},

	// Keys.
	{claude + "gate = [\n\"a\",\n]\nevrey = \"5m\"", `a.toml:5: unknown key "evrey"`, `did you mean "every"?`},
	{claude + `interval = "5m"`, `a.toml:2: unknown key "interval"`, "use one of: harness, dir, every"},
	{claude + `listen = ":80"`, "a.toml:2: listen does not belong in this file", "config.toml"},
	{claude + `Harness = "codex"`, "a.toml:2: Harness is already set on line 1", "remove one"},
	{"[agent]\n" + claude, "a.toml:1: settings have no sections", ""},
	{claude + `revive.on = true`, "a.toml:2: settings have no sections", ""},

	// Syntax.
	{claude + "every = 30m # often", "a.toml:2: not valid TOML at column 11: strings must be quoted", `key = "text"`},
	{claude + "hours = 08:00-23:00\nevery = \"5m\"", "a.toml:2: not valid TOML at column 14: extra characters", `key = "text"`},
	{claude + "\n# note\nevery: 30m", "a.toml:4: not valid TOML at column 6: expected '=' after key", `key = "text"`},
	{claude + "every = “30m”", "a.toml:2: not valid TOML at column 9: unexpected character U+201C '“'", "straight quotes"},
	{claude + "\u00a0every = \"30m\"", "a.toml:2: not valid TOML at column 1: unexpected character U+00A0", "plain spaces"},
	{claude + "opening = \"é\" x", "a.toml:2: not valid TOML at column 15: expected newline", "start a comment with #"},
	{claude + "every =\n", "a.toml:2: not valid TOML at column 8: unexpected character", `key = "text"`},
	{claude + "every = \"30m\ngrace = \"1h\"", "a.toml:2: not valid TOML at column 13: basic strings cannot have new lines", `key = "text"`},
	{claude + "opening = \"\"\"a\nb\n\n", `a.toml:4: not valid TOML at column 1: multiline basic string not terminated by """`, ""},
	{claude + `dir = "C:\Users"`, "a.toml:2: not valid TOML at column 10: unicode escape", "single quotes"},
	{claude + "revive = True", "a.toml:2: not valid TOML at column 10: unexpected character", "key = true"},
	{claude + "daily_tokens = 200,000", "a.toml:2: not valid TOML at column 19: expected newline", "key = 1000"},
	{claude + "daily_tokens = 99999999999999999999\nevery = \"5m\"", "a.toml:2: not valid TOML at column 16: decimal number is too large", ""},
	{claude + "gate = [a, b]", "a.toml:2: not valid TOML at column 9: unexpected character", `["one", "two"]`},
	{claude + "gate = [\"a\"\n\nevery = \"5m\"", "a.toml:4: not valid TOML at column 1: expected ',' or ']'", "here or above"},
	{claude + "gate = [\n\"a\",\n", "a.toml:3: not valid TOML at column 5: array is incomplete", `["one", "two"]`},
	{claude + "gate = [\n\"a\"\n\"b\"\n]", "a.toml:4: not valid TOML", ""},
	{"```toml\n" + claude + "```", "a.toml:1: not valid TOML at column 1: invalid character at start of key", ""},
	{claude + "// a comment", "a.toml:2: not valid TOML", "start a comment with #"},
}

func TestBadAgentsGetALineACauseAndAFix(t *testing.T) {
	t.Setenv("HOME", home)
	for _, tt := range badAgents {
		_, err := ParseAgent("a.toml", tt.text, harnesses)
		wantError(t, err, tt.want, tt.fix)
	}
}

func TestErrorsKeepSecrets(t *testing.T) {
	t.Setenv("HOME", home)
	const secret = "7355608"
	for _, line := range []string{
		`ping = "ftp://host/SECRET"`,
		`ping = "https://host:SECRET%/"`,
		`ping = "SECRET"`,
		`ping = SECRET`,
		`ping = https://host/SECRET`,
		`ping = "https://host/SECRET`,
		`Ping: https://host/SECRET`,
		`pnig = "https://host/SECRET"`,
		`https://host/SECRET`,
		`notify = ["SECRET"]`,
		`notify = "slack:/SECRET"`,
		"notify = [\n  slack://SECRET,\n]",
		"notify = [\n  \"a://b\"\n  \"c://d?token=SECRET\"\n]",
		`token = "SECRET SECRET"`,
		`token = SECRET`,
		`token = SECRETSECRETSECRETSECRET`,
		`token = SECRET.0e999`,
		`tokne = SECRETabc`,
		`listen = "http://me:SECRET@host:80"`,
		`on_alert = "curl https://host/SECRET"`,
	} {
		line = strings.ReplaceAll(line, "SECRET", secret)
		_, agentErr := ParseAgent("a.toml", claude+line, harnesses)
		_, machineErr := ParseMachine("config.toml", line)
		for _, err := range []error{agentErr, machineErr} {
			if err == nil || strings.Contains(err.Error()+fault.Hint(err), secret) {
				t.Errorf("%s: got %v, hint %q", line, err, fault.Hint(err))
			}
		}
	}
}

func FuzzParseAgent(f *testing.F) {
	f.Setenv("HOME", home)
	f.Add(everyKey)
	for _, tt := range badAgents {
		f.Add(tt.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAgent("a.toml", text, harnesses)
		if err == nil {
			if a.Harness == "" || !filepath.IsAbs(a.Dir) || a.Grace <= 0 || a.Timeout <= 0 || a.Schedule.Cadence() <= 0 {
				t.Errorf("accepted %+v", a)
			}
			return
		}
		wantError(t, err, "a.toml:", "")
		if strings.ContainsFunc(err.Error()+fault.Hint(err), unicode.IsControl) {
			t.Errorf("a control character in %q, hint %q", err, fault.Hint(err))
		}
	})
}
