package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

const (
	batonAsked  = "Write a baton"
	unreadNamed = "Identity files that you have not read"
)

// A furnished world has a long prompt, a long baton and a room that fills the budget.
type furnished struct {
	*world
	session       *claudetest.Session
	prompt, baton string
}

func newFurnished(t *testing.T) furnished {
	t.Helper()
	w := newWorld(t)
	w.Setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "200000")
	prompt, setting := w.longPrompt()
	f := furnished{world: w, prompt: prompt, baton: prose("Letter", 3000)}
	w.add(hourly, setting)
	w.Must("heartbeat", "room", "init")
	w.Write("room/LIVE/todo.md", "- [ ] "+strings.ReplaceAll(prose("Chore → 🙂", 20_000), "\n", "\n- [ ] "))
	w.Must("heartbeat", "room", "baton", f.baton)
	f.session = w.claude.Start()
	f.session.Say("hello")
	w.beat(f.session.SessionID(), 0)
	f.session.WaitState("idle")
	return f
}

func (f furnished) compact() {
	f.t.Helper()
	mark := f.mark()
	f.session.Submit("/compact")
	f.await(mark, entry{Event: "fold"})
	f.session.WaitScreen("Compacted")
	f.session.WaitState("idle")
}

// wantRecall requires all that must be restored after a compaction, with nothing cut.
func (f furnished) wantRecall(r model.Request) {
	f.t.Helper()
	briefing := strings.TrimSpace(f.Must("heartbeat", "room", "brief"))
	if n := len([]rune(briefing)); n < 8400 {
		f.t.Fatalf("the briefing has only %d characters", n)
	}
	_, text, compacted := strings.Cut(r.Text(), "This session is being continued")
	if !compacted {
		f.t.Fatal("the request does not follow a compaction")
	}
	for what, want := range map[string]string{
		"prompt": f.prompt, "baton": strings.ReplaceAll(f.baton, "\n", "\n> "), "briefing": briefing, "five things": "settle five things",
	} {
		if !strings.Contains(text, want) {
			f.t.Errorf("the request lacks the %s", what)
		}
	}
	if n := strings.Count(text, "[Briefing from"); n != 1 {
		f.t.Errorf("the request has %d briefings", n)
	}
}

func TestAfterACompactionAHumansPromptHasPromptBatonAndBriefing(t *testing.T) {
	f := newFurnished(t)
	f.compact()
	f.wantRecall(f.session.Say("where were we"))
}

func TestAfterACompactionABeatHasPromptBatonAndBriefing(t *testing.T) {
	f := newFurnished(t)
	f.compact()
	f.beat(f.session.SessionID(), 0)
	f.wantRecall(f.lastRequest())
}

func TestACompactionInsideATurnRestoresEverythingInThatTurn(t *testing.T) {
	f := newFurnished(t)
	f.model.SetUsage(model.Usage{Cached: 190_000, Output: 5})
	f.model.CallOnce("a long job", "Read", map[string]any{"file_path": f.Write("big.txt", "x")})
	before := len(f.model.Requests())
	f.session.Submit("a long job")
	f.Eventually("the turn to go on after its compaction", func() bool {
		for _, r := range f.model.Requests()[before:] {
			if strings.Contains(r.Text(), "This session is being continued") {
				f.wantRecall(r)
				return true
			}
		}
		return false
	})
}

func TestTheBatonIsAskedForOnceBeforeACompaction(t *testing.T) {
	f := newFurnished(t)
	const foldsAt = 167_000
	asked := func() int { return strings.Count(f.session.Say("go on").Text(), batonAsked) }
	f.model.SetUsage(model.Usage{Cached: foldsAt * 84 / 100})
	if asked()+asked() > 0 {
		t.Fatal("it was asked for at 84%")
	}

	f.model.SetUsage(model.Usage{Cached: foldsAt * 86 / 100})
	f.session.Say("nearly full")
	f.Eventually("the request for a baton", func() bool { return strings.Contains(f.lastRequest().Text(), batonAsked) })
	f.session.WaitState("idle")
	once := asked()
	if again := asked(); again != once {
		t.Errorf("the conversation held the request %d times, and then %d", once, again)
	}
	f.none(0, "fold")
}

func TestIdentityFilesAreNamedUntilTheyAreRead(t *testing.T) {
	f := newFurnished(t)
	f.Write("room/SELF/identity.md", "# Identity\n\nI keep the books.\n")
	f.Must("heartbeat", "room", "scar", "Paid one bill twice")
	f.compact()
	named := func(prompt string) string {
		_, since, _ := strings.Cut(f.session.Say(prompt).Text(), prompt)
		_, list, _ := strings.Cut(since, unreadNamed)
		list, _, _ = strings.Cut(list, "\n")
		return list
	}
	read := func(file string) {
		f.model.CallOnce("open "+file, "Read", map[string]any{"file_path": filepath.Join(f.Work, "room/SELF", file)})
		f.session.Say("open " + file)
	}

	if list := named("first look"); !strings.Contains(list, "SELF/identity.md, SELF/scars.md.") {
		t.Fatalf("named %q", list)
	}
	read("identity.md")
	if list := named("second look"); !strings.Contains(list, ": SELF/scars.md.") {
		t.Fatalf("named %q", list)
	}
	read("scars.md")
	if list := named("third look"); list != "" {
		t.Fatalf("named %q", list)
	}
}
