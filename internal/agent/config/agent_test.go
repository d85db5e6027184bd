package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	_ "time/tzdata" // for machines without a zone database

	"github.com/heartbeat/heartbeat/internal/sys/textfile"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

const (
	home   = "/home/me"
	claude = "harness = \"claude-code\"\n"

	everyKey = `# All the keys that go together.
harness = "claude-code"
dir = "/work/brian"
every = "15m"
grace = "10m"
hours = "08:00-23:00"
timezone = "Asia/Shanghai"
prompt = "HEARTBEAT.md"
opening = "Café time."
timer = "scheduler"
on_fork = "stay"
on_new_session = "adopt"
route = "tmux"
timeout = "1m"
revive = ["~/bin/revive", "~/kept"]
notify = [
  "desktop",
  "telegram://12345:AAbb@telegram?chats=1", # on the phone
]
on_alert = ["logger"]
ping = "https://checks.example/abc"
repeat = "full"
gate = ["./has-mail"]
daily_tokens = 200_000
forward = "unless-quiet"
quiet = ["SILENCE"]
room_budget = 4000
room_brief = "always"
room_files = ["NOTES.md", { path = "LOG.md", keep = "end" }]
room_pages = { remember = "FACTS.md" }
room_checks = ["claims"]
baton_at = 70
room_commands = [["search", "--top"], ["date"]]
room_timeout = "500ms"
room = "~/room"
`
)

var harnesses = []Harness{
	{Name: "claude-code", Routes: []string{"inbox", "doorbell", "tmux"}, Timers: true},
	{Name: "codex"},
	{Name: "command", NeedsDeliver: true},
}

func parse(t *testing.T, text string) Agent {
	t.Helper()
	t.Setenv("HOME", home)
	a, err := ParseAgent("a.toml", textfile.FromRaw(text), harnesses)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return a
}

// wantAgent compares schedules by their description, since zones hold caches.
func wantAgent(t *testing.T, got, want Agent, wantSchedule string) {
	t.Helper()
	if got.Schedule.String() != wantSchedule {
		t.Errorf("got schedule %q, want %q", got.Schedule, wantSchedule)
	}
	got.Schedule, want.Schedule = schedule.Schedule{}, schedule.Schedule{}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestOnlyTheHarnessIsRequired(t *testing.T) {
	wantAgent(t, parse(t, claude), Agent{
		Harness:      "claude-code",
		Dir:          home,
		Grace:        time.Hour,
		Opening:      "Nothing is required of this wake.",
		Timer:        TimerScheduler,
		OnFork:       Follow,
		OnNewSession: Ask,
		Route:        "auto",
		Timeout:      30 * time.Second,
		Repeat:       RepeatShort,
		Forward:      ForwardNever,
		Quiet:        []string{"HEARTBEAT_OK", "NO_REPLY"},

		Briefing: Briefing{Budget: 8800, When: BriefChanged, Timeout: time.Second, BatonAt: 85},
	}, "every 30m")
}

func TestEveryKeyIsRead(t *testing.T) {
	wantAgent(t, parse(t, everyKey), Agent{
		Harness:      "claude-code",
		Dir:          "/work/brian",
		Grace:        10 * time.Minute,
		Prompt:       "/work/brian/HEARTBEAT.md",
		Opening:      "Café time.",
		Timer:        TimerScheduler,
		OnFork:       Stay,
		OnNewSession: Adopt,
		Route:        "tmux",
		Timeout:      time.Minute,
		Revive:       Revive{On: true, Command: []string{home + "/bin/revive", "~/kept"}},
		Notify:       []string{"desktop", "telegram://12345:AAbb@telegram?chats=1"},
		OnAlert:      []string{"logger"},
		Briefing: Briefing{
			Budget: 4000, When: BriefAlways, Files: []RoomFile{{"/work/brian/NOTES.md", false}, {"/work/brian/LOG.md", true}},
			Pages: map[string]string{"remember": "FACTS.md"}, Checks: []RoomCheck{CheckClaims}, BatonAt: 70,
			Commands: [][]string{{"search", "--top"}, {"date"}}, Timeout: 500 * time.Millisecond,
		},
		Ping:        "https://checks.example/abc",
		Repeat:      RepeatFull,
		Gate:        []string{"./has-mail"},
		DailyTokens: 200_000,
		Forward:     ForwardUnlessQuiet,
		Quiet:       []string{"SILENCE"},
		Room:        home + "/room",
	}, "every 15m, 08:00-23:00 (Asia/Shanghai)")
}

func TestOtherSpellingsGiveTheSameAgent(t *testing.T) {
	want := parse(t, everyKey)
	for _, change := range [][2]string{
		{"# All", "\ufeff# All"},
		{"\n", "\r\n"},
		{"\n", " \t\n"},
		{"é", "\xe9"},
		{"~/room\"\n", "~/room/\""},
		{`"`, `'`},
		{`"claude-code"`, `"Claude-Code"`},
		{`"claude-code"`, `" Claude Code "`},
		{`"15m"`, `"15 Min"`},
		{"08:00-23:00", "8:00 - 23:00"},
		{"Asia/Shanghai", "asia/shanghai"},
		{`"stay"`, `"STAY"`},
		{`"desktop"`, `"Desktop"`},
		{"on_fork", "On-Fork"},
		{"daily_tokens", "dailyTokens"},
		{`"Café time."`, "\"\"\"\nCafé time.\n\"\"\""},
	} {
		t.Run(change[1], func(t *testing.T) {
			wantAgent(t, parse(t, strings.ReplaceAll(everyKey, change[0], change[1])), want, want.Schedule.String())
		})
	}
}

func TestValues(t *testing.T) {
	for _, tt := range []struct {
		text string
		get  func(Agent) any
		want any
	}{
		{`every = "10s"`, func(a Agent) any { return a.Grace }, 20 * time.Second},
		{`cron = "*/5 9-17 * * 1-5"`, func(a Agent) any { return a.Grace }, 10 * time.Minute},
		{`cron = "@daily"`, func(a Agent) any { return a.Grace }, time.Hour},
		{`timezone = "america/new york"`, func(a Agent) any { return a.Schedule.Location().String() }, "America/New_York"},
		{`timezone = "utc"`, func(a Agent) any { return a.Schedule.Location().String() }, "UTC"},
		{`timer = "agent"`, func(a Agent) any { return a.Timer }, TimerAgent},
		{`dir = "agents/../brian"`, func(a Agent) any { return a.Dir }, home + "/brian"},
		{`dir = "/a $b/100%"`, func(a Agent) any { return a.Dir }, "/a $b/100%"},
		{"prompt = \"../p.md\"\ndir = \"~/a/b\"", func(a Agent) any { return a.Prompt }, home + "/a/p.md"},
		{`prompt = ""`, func(a Agent) any { return a.Prompt }, ""},
		{`notify = []`, func(a Agent) any { return a.Notify }, []string{}},
		{`notify = "desktop"`, func(a Agent) any { return a.Notify }, []string{"desktop"}},
		{`revive = true`, func(a Agent) any { return a.Revive }, Revive{On: true}},
		{`revive = []`, func(a Agent) any { return a.Revive }, Revive{}},
	} {
		if got := tt.get(parse(t, claude+tt.text)); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %#v, want %#v", tt.text, got, tt.want)
		}
	}
}

func TestATimerOutsideCronMayHaveAnyCadence(t *testing.T) {
	a := parse(t, "harness = 'command'\ndeliver = ['cat']\ntimer = 'agent'\nevery = '2s'")
	if a.Schedule.Cadence() != 2*time.Second {
		t.Errorf("got %v", a.Schedule)
	}
}

func TestHomeIsNeededOnlyByPathsThatUseIt(t *testing.T) {
	t.Setenv("HOME", "")
	if _, err := ParseAgent("a.toml", claude+`dir = "/work"`, harnesses); err != nil {
		t.Error(err)
	}
	_, err := ParseAgent("a.toml", claude, harnesses)
	wantError(t, err, "a.toml: the home folder is unknown", "set HOME")
}

func BenchmarkParseAgent(b *testing.B) {
	b.Setenv("HOME", home)
	for name, text := range map[string]string{
		"new":       NewAgentFile("claude-code", "/work", "30m", nil),
		"every key": everyKey,
		"cron":      claude + `cron = "*/30 8-22 * * mon-fri"`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := ParseAgent("a.toml", text, harnesses); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
