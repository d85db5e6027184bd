package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestTheChiefOfStaffRecipeWorksAsWritten(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../../docs/chief-of-staff.md")
	if err != nil {
		t.Fatal(err)
	}
	s := rig.New(t)
	s.Binary("heartbeat")
	s.Tool("curl")
	c := claudetest.New(s)
	c.Start().Say("hello")
	c.Model.Answer("Your flight is cancelled.")
	url, posts := s.Ntfy()

	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script.Write(block[1])
	}
	s.Start("heartbeat", "run")
	s.Start("watchdog", "run")
	out := s.Must("sh", "-ec", strings.NewReplacer("ntfy://ntfy.sh/YOUR-TOPIC", "'"+url+"'", "watchdog install\n", "").Replace(script.String()))

	for _, want := range []string{`(?m)^Your flight is cancelled\.$`, `waiting \(not-due\) +Remind me`, `- triage: 1 answered, 1\.1k tokens`, `review +cron 0 16 \* \* fri`} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
	for _, text := range []string{"Go through the new mail", "What is on today?", "papers/landlord.txt", "CI failed on main"} {
		c.Model.WaitPrompt(text)
	}
	s.Eventually("the news on the phone", func() bool { return strings.Contains(strings.Join(posts(), ""), "Your flight is cancelled.") })
	if n := len(c.Model.Prompted("Remind me to check in")); n > 0 {
		t.Errorf("the reminder came early, %d times", n)
	}
}
