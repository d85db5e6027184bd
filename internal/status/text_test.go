package status

import (
	"flag"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/tick"
)

func sample(agents ...Agent) Report {
	running := Daemon{State: daemon.Running, Needed: true}
	return Report{Time: at(0), Daemons: Daemons{running, running}, Agents: agents}
}

func at(d time.Duration) Time { return Time{time.Date(2026, 12, 25, 12, 0, 0, 0, time.Local).Add(d)} }

func alive(name string, warnings ...tick.Problem) Agent {
	return Agent{
		Name: name, Verdict: tick.Alive, Generation: 7, Prompt: "amber-owl", Harness: "command", Schedule: "every 30m",
		LastTick: at(-4 * time.Minute), NextBeat: at(26 * time.Minute), Strip: Strip{22: Ticked, 23: Ticked}, Warnings: warnings,
	}
}

func stale(name string) Agent {
	a := alive(name)
	a.Verdict, a.Attention, a.LastTick, a.StaleAt = tick.Stale, true, at(-3*time.Hour), at(-90*time.Minute)
	a.Problem = tick.Problem{Reason: tick.NotArrived, Detail: "no beat for 3 h; one was sent 4 min ago and did not arrive, so try `watchdog test-wake " + name + "`"}
	a.Strip = Strip{20: Ticked, 21: Patchy, 22: Missed, 23: Missed}
	a.Owner = &Owner{"de5b56e9", 4121}
	a.Incident = &Incident{Opened: a.StaleAt, Verdict: a.Verdict, Reason: a.Reason, Wakes: 3, Alerted: at(-time.Hour), Delivered: at(-time.Hour)}
	a.Strays = []Stray{{Owner: Owner{Session: "2c5f2fd3"}, Generation: 6, Reason: tick.OldGeneration, Count: 3, Last: at(-10 * time.Minute), Recent: true}}
	return a
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.ReplaceAll(want[1:], "'", "`"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTableHasTroubleFirstAndTellsUnknownFromZero(t *testing.T) {
	free, dear := alive("ada"), alive("brian")
	free.TokensToday, dear.TokensToday = &tick.Tokens{}, &tick.Tokens{Input: 400, Cached: 12_000}
	same(t, sample(free, dear, stale("zed")).Table(Style{}), `
1 of 3 agents needs attention                heartbeat running, watchdog running

AGENT  VERDICT  GEN PROMPT     TICK  NEXT  TODAY  24 HOURS
zed    stale      7 amber-owl    3h   26m      -  ....................#+xx
  not-arrived: no beat for 3 h; one was sent 4 min ago and did not arrive, so
  try 'watchdog test-wake zed'
  stray (old-generation): 3 beats of generation 6 in session 2c5f2fd3, the last
  10 min ago
  owner: session de5b56e9 (pid 4121)
ada    alive      7 amber-owl    4m   26m      0  ......................##
brian  alive      7 amber-owl    4m   26m    12k  ......................##

# beats arrived  + some missed  x missed  . no beats
`)
}

func TestDetailHasOwnerStraysIncidentAndNextStep(t *testing.T) {
	same(t, sample(stale("zed")).Detail(Style{}), `
zed is stale (not-arrived)
  no beat for 3 h; one was sent 4 min ago and did not arrive, so try
  'watchdog test-wake zed'

  harness       command, every 30m
  generation    7, with the prompt amber-owl
  owner         session de5b56e9 (pid 4121)
  last tick     3 h ago, at 09:00:00
  last answer   none yet
  next beat     in 26 min, at 12:26:00
  deadline      1 h 30 min ago, at 10:30:00
  tokens today  not known
  incident      opened 1 h 30 min ago as stale (not-arrived); 3 wakes, alerted
                1 h ago
  stray         old-generation: 3 beats of generation 6 in session 2c5f2fd3, the
                last 10 min ago
  24 hours      ....................#+xx
  daemons       heartbeat running, watchdog running
  next step     'watchdog test-wake zed' tries the route, and
                'watchdog doctor zed' checks the rest

# beats arrived  + some missed  x missed  . no beats
`)
}

func TestAMissingDaemonIsNamedWithItsFix(t *testing.T) {
	r := sample(alive("ada"))
	r.Daemons.Watchdog.State = daemon.Frozen
	for _, text := range []string{r.Table(Style{}), r.Detail(Style{})} {
		if !strings.Contains(text, "no wakes or alerts are sent; run `watchdog restart`") {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestSharedWarningsAreSaidOnce(t *testing.T) {
	var agents []Agent
	for name := range strings.FieldsSeq("a b c d e") {
		agents = append(agents, alive(name,
			tick.Problem{Reason: "same", Detail: "nobody hears"}, tick.Problem{Reason: "alike", Detail: "add " + name}))
	}
	for i, detail := range []string{"line 1", "line 2"} {
		agents[i].Warnings = append(agents[i].Warnings, tick.Problem{Reason: "few", Detail: detail})
	}
	got := regexp.MustCompile(`(?m)^ *warning.*\n`).FindAllString(sample(agents...).Table(Style{}), -1)
	same(t, strings.Join(got, ""), `
  warning (few): line 1
  warning (few): line 2
warning (same): nobody hears (every agent)
warning (alike): add a (a; likewise b, c, d and 1 more)
`)
}

func TestAnyTextFitsAndCannotActOnTheTerminal(t *testing.T) {
	pieces := []string{" ", "`", "word", "\x1b[2J", "\x1b]0;x\a", "\u009b", "\u202e", "\r\n", "\xff", "日本語", strings.Repeat("x", 30)}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(p []string) string { return strings.Join(p, "") })
	ours := regexp.MustCompile("\x1b\\[[0-9;]+m")
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		a := stale(draw())
		a.Prompt, a.Owner.Session, a.Strays[0].Session = draw(), draw(), draw()
		a.Problem = tick.Problem{Reason: tick.Reason(draw()), Detail: draw()}
		a.Warnings = []tick.Problem{{Reason: tick.Reason(draw()), Detail: draw()}}
		r := sample(a, alive("ada"))
		style := Style{Width: rapid.IntRange(60, 110).Draw(t, "width"), Unicode: rapid.Bool().Draw(t, "unicode")}

		plain := r.Table(style) + r.Detail(style)
		for line := range strings.SplitSeq(plain, "\n") {
			if ansi.StringWidth(line) > style.Width || strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "\u202e") {
				t.Fatalf("line of %d cells: %q", ansi.StringWidth(line), line)
			}
		}
		style.Colour = true
		if coloured := r.Table(style) + r.Detail(style); coloured == plain || ours.ReplaceAllString(coloured, "") != plain {
			t.Fatalf("colour changed more, or less, than the colours:\n%q", coloured)
		}
	})
}

func TestANameIsMeasuredAsItIsShown(t *testing.T) {
	name := strings.Repeat("\x1b[2Jw", 9)
	for line := range strings.SplitSeq(sample(stale(name), alive("ada")).Table(Style{Width: 65}), "\n") {
		if ansi.StringWidth(line) > 65 {
			t.Errorf("too wide: %q", line)
		}
	}
}

func TestWrappingKeepsCommandsAndCharactersWhole(t *testing.T) {
	for text, want := range map[string]string{
		"then run `ls -l x`, in 10 min": "then run\n`ls -l x`,\nin 10 min",
		"`run test-wake --home`":        "`run\ntest-wake\n--home`",
		"a 日本語日本語":                      "a\n日本語日本\n語",
		strings.Repeat("e\u0301", 11):   strings.Repeat("e\u0301", 10) + "\ne\u0301",
	} {
		p := printer{Style: Style{Width: 10}}
		if p.wrap(normal, 0, text); p.text.String() != want {
			t.Errorf("%q wraps as %q, want %q", text, p.text.String(), want)
		}
	}
}

func TestCompactCountsTakeFourCharacters(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 999: "999", 1000: "1.0k", 9_960: "10k", 999_499: "999k", 999_500: "1.0M", 1 << 62: "4.6E"} {
		if got := Compact(n); got != want {
			t.Errorf("Compact(%d) = %q, want %q", n, got, want)
		}
	}
}
