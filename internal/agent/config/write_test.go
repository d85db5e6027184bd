package config

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestANewFileReadsBackAsGiven(t *testing.T) {
	deliver := []string{"sh", "-c", "cat >> \"a b\"\n\techo '\\' \x7f é", ""}
	for _, dir := range []string{"/work", `/a "b"/50% $c\é#`, "/ends in a space "} {
		a := parse(t, NewAgentFile("command", dir, "5 min", deliver))
		if a.Harness != "command" || a.Dir != dir || a.Schedule.Cadence() != 5*time.Minute || !slices.Equal(a.Deliver, deliver) {
			t.Errorf("in %q: got %+v", dir, a)
		}
	}
}

func TestTheExamplesInANewFileWork(t *testing.T) {
	_, body, _ := strings.Cut(NewAgentFile("codex", "/work", "", nil), "\n")
	a := parse(t, strings.ReplaceAll(body, "\n# ", "\n"))
	if a.Schedule.String() != "every 30m, 08:00-23:00" || a.Prompt != "/work/HEARTBEAT.md" || len(a.Notify) != 1 || !a.Revive.On {
		t.Errorf("got %+v", a)
	}
}

func TestSetChangesOnlyTheValue(t *testing.T) {
	for _, tt := range []struct {
		text, key string
		value     any
		want      string
	}{
		{"", "every", "5m", "every = \"5m\"\n"},
		{"a = 1 # no line end", "revive", true, "a = 1 # no line end\nrevive = true\n"},
		{"# \xd6\x81 é\nevery = '\xe9' # \xc4\n", "every", "5m", "# \xd6\x81 é\nevery = \"5m\" # \xc4\n"},
		{"# every = \"1h\"\n", "every", "5m", "# every = \"1h\"\nevery = \"5m\"\n"},
		{"# top\n  Every  =  '1h'  # why\nb = 2\n", "every", "5m", "# top\n  Every  =  \"5m\"  # why\nb = 2\n"},
		{"\"on-fork\"='stay'", "on_fork", "follow", "\"on-fork\"=\"follow\""},
		{"gate = [\n  'a', # ]\n] # why\nb = 2\n", "gate", []string{"x", "y"}, "gate = [\"x\", \"y\"] # why\nb = 2\n"},
		{"a = '''\nn = 1\n'''\nn = 2\n", "n", int64(3), "a = '''\nn = 1\n'''\nn = 3\n"},
	} {
		if got, err := Set(tt.text, tt.key, tt.value); got != tt.want {
			t.Errorf("Set(%q, %q, %v) = %q, %v, want %q", tt.text, tt.key, tt.value, got, err, tt.want)
		}
	}
}

func TestSetRefusesWhatItCannotDoSafely(t *testing.T) {
	_, err := Set("a = 1\nb = [", "a", 2)
	wantError(t, err, "line 2: not valid TOML at column 5: array is incomplete", "")
	if got, err := Set("", "a\nb", 1); err == nil {
		t.Errorf("with a bad key: got %q", got)
	}
	if got, err := Set("", "every", time.Minute); err == nil {
		t.Errorf("with a duration: got %q", got)
	}
}
