package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

const topic = "ntfy://ntfy.sh/YOUR-TOPIC"

// recipe returns the shell blocks of a page of the manual.
func (w *world) recipe(name string) (blocks []string) {
	page, err := os.ReadFile("../../../../docs/" + name + ".md")
	if err != nil {
		w.t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(block[1]))
	}
	return blocks
}

// follow runs a part of a recipe, with pairs of old and new text. It installs no service.
func (w *world) follow(script string, changes ...string) string {
	w.t.Helper()
	return w.Must("sh", "-ec", strings.NewReplacer(append(changes, "watchdog install\n", "")...).Replace(script))
}

func TestTheChiefOfStaffRecipeWorksAsWritten(t *testing.T) {
	w := newWorld(t)
	w.Tool("curl")
	w.claude.Start().Say("hello")
	w.model.Answer("Your flight is cancelled.")
	url, posts := w.Ntfy()
	w.startDaemons()
	out := w.follow(strings.Join(w.recipe("chief-of-staff"), ""), topic, "'"+url+"'")

	for _, want := range []string{`(?m)^Your flight is cancelled\.$`, `waiting \(not-due\) +Remind me`, `- triage: 1 answered, 1\.1k tokens`, `review +cron 0 16 \* \* fri`} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
	for _, text := range []string{"Go through the new mail", "What is on today?", "papers/landlord.txt", "CI failed on main"} {
		w.model.WaitPrompt(text)
	}
	w.Eventually("the news on the phone", func() bool { return strings.Contains(strings.Join(posts(), ""), "Your flight is cancelled.") })
	if n := len(w.model.Prompted("Remind me to check in")); n > 0 {
		t.Errorf("the reminder came early, %d times", n)
	}
}

func TestTheOvernightRecipeWorksAsWritten(t *testing.T) {
	w := newWorld(t)
	blocks := w.recipe("overnight")
	url, posts := w.Ntfy()
	night := fmt.Sprintf("Etc/GMT%+d", (time.Now().UTC().Hour()+10)%24-12) // where it is about two
	w.Setenv("TZ", night)
	w.follow(blocks[0], topic, "'"+url+"'", "--every 20m", "--every 2s --expires 20m")
	w.Setenv("ANTHROPIC_API_KEY", "") // a service has none
	w.startDaemons()
	const runMark = "[job night queue "
	gated := func() int { return strings.Count(w.Must("watchdog", "log", "night"), "(gate") }
	w.WaitVerdict("night", "alive")
	w.Eventually("the gate to close twice", func() bool { return gated() >= 2 })
	if n := len(w.model.Prompted(runMark)); n != 0 {
		t.Fatalf("%d runs with nothing to do", n)
	}

	w.Must("heartbeat", "pause")
	ids := strings.Fields(w.follow(blocks[1]))
	for _, id := range ids {
		w.model.CallOnce(runMark, "Bash", map[string]any{"command": "heartbeat room done " + id})
	}
	w.model.Answer("That one is done.")
	w.Must("heartbeat", "resume")
	w.Eventually("an empty queue", func() bool { return strings.Count(w.Read("room/LIVE/todo.md"), "- [x]") == 2 })
	before := gated()
	w.Eventually("the gate to close again", func() bool { return gated() > before })
	runs := w.model.Prompted(runMark)
	if len(runs) != len(ids) {
		t.Fatalf("%d runs for %q", len(runs), ids)
	}
	for i, run := range runs {
		if text := run.Text(); !strings.Contains(text, ids[i]) || strings.Contains(text, "That one is done.") || !strings.Contains(string(run.Body), `"model":"claude-haiku`) {
			t.Errorf("run %d is not a fresh one, on the cheaper model, with its to-do:\n%s", i+1, run.Prompt())
		}
	}

	zone, err := time.LoadLocation(night)
	if err != nil {
		t.Fatal(err)
	}
	w.Must("heartbeat", "add", "night", "--report", time.Now().Add(65*time.Second).In(zone).Format("15:04"))
	w.Eventually("the report", func() bool { return len(posts()) > 0 })
	w.contains("the report", posts()[0], "queue: 2 answered")
}

func TestTheRecipeForMovingATimerWorksAsWritten(t *testing.T) {
	w := newWorld(t)
	blocks := w.recipe("move-a-timer")
	const task = "Check the deploy, and tell me if it is red."
	session := w.claude.Start()
	session.SetTimer("0 0 1 7 *", task)
	id, timer := session.SessionID(), regexp.MustCompile(`(?m)^[0-9a-f]{8}\b`).FindString(session.Call("CronList", map[string]any{}))
	w.startDaemons()
	w.follow(blocks[0])
	w.contains("the beat", w.model.WaitPrompt(beatMark).Prompt(), task)

	w.model.CallOnce("Delete your own timer", "CronDelete", map[string]any{"id": timer})
	w.contains("the status", w.follow(blocks[1]), "alive")
	session.WaitState("idle")
	if n := session.DeleteTimers(); timer == "" || n != 0 {
		t.Fatalf("the timer was %q, and %d are left", timer, n)
	}

	session.Submit("/exit")
	w.awaitVerdict("paused", "quit")
	w.follow(blocks[2])
	w.contains("the history", w.model.WaitPrompt("What were you working on?").Text(), "please use CronCreate")
	if a := w.WaitVerdict(name, "alive"); a.Owner.Session != id || w.Exists(".claude/settings.local.json") {
		t.Errorf("want the conversation %s, and no hooks: %+v", id, a)
	}
}
