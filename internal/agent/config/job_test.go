package config

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

const (
	triage = "[[job]]\nname = \"triage\"\ncron = \"0 6 * * *\"\nprompt = \"TRIAGE.md\"\n"
	second = "[[job]]\nname = \"b\"\n"
)

func TestEveryKeyOfAJobIsRead(t *testing.T) {
	jobs := parse(t, claude+"timezone = 'UTC'\n"+triage+`hours = "5-12"
gate = ["./due"]
expires = "2h"
forward = "always"
turn_limit = "10m"
daily_tokens = 5000
`+second+"watch = ['in/', '*.eml']\ntext = '''\nFile\nit.\n'''").Jobs()
	for i, want := range []string{
		`triage <nil> cron 0 6 * * *, 05:00-12:00 (UTC) /home/me/TRIAGE.md "" [./due] 2h0m0s always 10m0s 5000`,
		`b <nil> watch in, *.eml  "File\nit." [] 0s  0s 0`,
	} {
		j := jobs[i]
		if got := fmt.Sprintf("%s %v %s %s %q %v %v %s %v %d", j.Name, j.Fault, j.Trigger(home), j.Prompt, j.Text, j.Gate, j.Expires, j.Forward, j.TurnLimit, j.DailyTokens); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestABadJobGetsACauseAndAFixAndHarmsNoOther(t *testing.T) {
	for table, want := range map[string]string{
		second + "evry = '1h'\ntext = 'x'":                   `a.toml:4: job b: unknown key "evry"; did you mean "every"?`,
		second + "text = 'x'":                                "it has no cron or every or watch; add cron",
		second + "every = '1h'":                              "it has no prompt or text; add prompt",
		second + "every = '1h'\nwatch = 'a'\ntext = 'x'":     "every is set too; remove one",
		second + "every = '1h'\ntext = 'x'\nrevive = true":   "above the first [[job]]",
		second + "watch = 'a/**/b'\ntext = 'x'":              "only the last part",
		second + "every = '1h'\ntext = 'x'\nforward = true":  `write "unless-quiet"`,
		"[[job]]\nevery = '1h'\ntext = 'x'":                  "it has no name",
		"[[job]]\nname = 'm-1'\nevery = '1h'\ntext = 'x'":    "as the IDs of messages do",
		"[[job]]\nname = 'my job'\nevery = '1h'\ntext = 'x'": `"my-job"`,
	} {
		jobs := parse(t, claude+table+"\n"+triage).Jobs()
		if jobs[0].Fault == nil || !strings.Contains(fault.Sentence(jobs[0].Fault), want) || jobs[1].Fault != nil {
			t.Errorf("%q: got %v and %v, want %q", table, jobs[0].Fault, jobs[1].Fault, want)
		}
	}
	if jobs := parse(t, claude+triage+strings.Replace(triage, "triage", "Triage", 1)).Jobs(); jobs[0].Fault != nil || jobs[1].Fault == nil {
		t.Errorf("of two jobs with one name, want the second to be bad: %+v", jobs)
	}
}

func TestOnlyJobsPastTheLimitAreBad(t *testing.T) {
	var tables strings.Builder
	for n := range MaxJobs + 1 {
		tables.WriteString(strings.Replace(triage, "triage", fmt.Sprint("j", n), 1))
	}
	if jobs := parse(t, claude+tables.String()).Jobs(); jobs[MaxJobs-1].Fault != nil || jobs[MaxJobs].Fault == nil {
		t.Errorf("got %v and %v", jobs[MaxJobs-1].Fault, jobs[MaxJobs].Fault)
	}
}

func TestEditsKeepEveryOtherLine(t *testing.T) {
	const file = claude + "\n# Mornings.\n[[job]] # first\nname = 'a'\ncron = [\n  '0 6 * * *', # early\n]\n# What to do.\ntext = 'x' # short\n\n" + triage
	text, err := Set(file, "forward", "always")
	if err == nil {
		text, err = SetJob(text, "A", Change{"cron", nil}, Change{"text", "two\nlines"}, Change{"every", "1h"})
	}
	want := claude + "forward = \"always\"\n\n# Mornings.\n[[job]] # first\nname = 'a'\n# What to do.\ntext = \"two\\nlines\" # short\nevery = \"1h\"\n\n" + triage
	if err != nil || text != want {
		t.Fatalf("got %v:\n%s\nwant:\n%s", err, text, want)
	}
	want = claude + "\n# Mornings.\n# What to do.\n\n" + triage
	if text, found, err := RemoveJob(file, "a"); !found || err != nil || text != want {
		t.Errorf("got %v, %v:\n%s\nwant:\n%s", found, err, text, want)
	}
}

func FuzzAJobThatIsAddedReadsBackAndCanBeRemoved(f *testing.F) {
	f.Add(claude+triage, "Say \"hi\"\n[[job]]")
	f.Add(claude+"opening = '''\n[[job]]'''", "# no comment")
	f.Fuzz(func(t *testing.T, file, text string) {
		before, err := ParseAgent("a.toml", file, harnesses)
		if _, bad := parseJobText(text); err != nil || bad != nil || !utf8.ValidString(text) || strings.Contains(strings.ToLower(file), "added") || len(before.Jobs()) >= MaxJobs {
			return
		}
		edited, err := SetJob(file, "added", Change{"every", "1h"}, Change{"text", text})
		after, parseErr := ParseAgent("a.toml", edited, harnesses)
		if jobs := after.Jobs(); err != nil || parseErr != nil || len(jobs) != len(before.Jobs())+1 || jobs[len(jobs)-1].Text != strings.TrimSpace(text) {
			t.Fatalf("%v, %v, %+v in:\n%s", err, parseErr, jobs, edited)
		}
		if back, _, err := RemoveJob(edited, "added"); err != nil || strings.TrimRight(back, "\n") != strings.TrimRight(file, "\n") {
			t.Fatalf("%v:\n%q\nwas:\n%q", err, back, file)
		}
	})
}
