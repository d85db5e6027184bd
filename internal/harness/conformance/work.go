package conformance

import (
	"fmt"
	"html"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// These steps are about jobs, messages and replies.

const (
	jobName, jobText = "triage", "Sort the mail."
	jobMark          = "[job " + agent + " " + jobName + " "
)

// withoutBeats resumes the agent at a cadence at which one beat comes, and waits for its
// answer. It returns the way back.
func (s *suite) withoutBeats() (restore func()) {
	answers := func() int { return s.count(func(e entry) bool { return e.Event == "answer" }) }
	before := answers()
	s.set("every", "1h")
	s.resume()
	s.Eventually("a beat to be answered", func() bool { return answers() > before })
	s.waitIdle()
	return func() {
		s.pause()
		s.set("every", cadence.String())
	}
}

// ask sends a message, or waits for the one that has this text as its key, and returns the reply.
func (s *suite) ask(text string) string {
	s.t.Helper()
	return strings.TrimSpace(s.Must("heartbeat", "send", agent, text, "--key", text, "--wait", "--timeout", "80s"))
}

func (s *suite) arrivedOnce(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if n := len(s.model.Prompted(text)); n != 1 {
			s.t.Fatalf("%q reached the model %d times", text, n)
		}
	}
}

func (s *suite) workAndReply() {
	const news, quiet, fixed = "Your flight is cancelled.", "HEARTBEAT_OK", "The build is fixed:\n- 日本語 & \"quotes\""
	defer s.withoutBeats()()
	url, posts := s.Ntfy()
	s.Must("heartbeat", "add", agent, "--notify", url, "--forward", "unless-quiet")

	s.Must("heartbeat", "job", "add", agent, jobName, "--watch", "mail/", "--text", jobText)
	s.model.Answer(news)
	s.Write("mail/airline.eml", "Sorry.")
	s.Eventually("the news", func() bool { return len(posts()) > 0 })
	if prompt := s.model.WaitPrompt(jobMark).Prompt(); !strings.Contains(prompt, jobText) || !strings.Contains(prompt, "mail/airline.eml") {
		s.t.Fatalf("the job came as:\n%s", prompt)
	}

	private := "nothing"
	if s.model.Answer(""); s.terminal != nil {
		s.waitIdle()
		s.terminal.Chat("this stays between us")
		private = fmt.Sprintln("ok", len(s.model.Requests()))
	}
	for _, turn := range [][2]string{{"Anything new?", quiet}, {"CI failed on main", fixed}} {
		if s.model.Answer(turn[1]); s.ask(turn[0]) != turn[1] {
			s.t.Fatalf("send --wait printed %q, want %q", s.ask(turn[0]), turn[1])
		}
	}
	// Replies go out in order, so any that should not have would be there by now.
	s.Eventually("the last reply", func() bool { return strings.Contains(strings.Join(posts(), ""), fixed) })
	if got := posts(); len(got) != 2 || !strings.HasPrefix(got[0], news) {
		s.t.Fatalf("the human got %q", got)
	}
	if log := s.Must("watchdog", "log", agent, "--replies"); strings.Contains(log, private) || !strings.Contains(log, news) {
		s.t.Fatalf("want the news in the log, and not %q:\n%s", private, log)
	}
	s.arrivedOnce(jobMark, "Anything new?", "CI failed on main")

	s.model.Answer("")
	s.set("forward", nil)
	s.set("notify", nil)
	s.waitIdle()
}

// sendHeld sends a message that must stay in the inbox, for a reason.
func (s *suite) sendHeld(text, reason string) {
	s.t.Helper()
	s.Must("heartbeat", "send", agent, text, "--key", text)
	s.Eventually("the message to wait for the "+reason, func() bool {
		return strings.Contains(s.Must("heartbeat", "inbox", agent, "--json"), `"reason":"`+reason+`"`)
	})
	if r := s.Run("heartbeat", "send", agent, text, "--key", text, "--wait", "--timeout", "3s"); r.Status != 1 || len(s.model.Prompted(text)) > 0 {
		s.t.Fatalf("the message got past the %s: %v", reason, r)
	}
}

func (s *suite) sendPastObstacles(typed bool) {
	const first, second = "A message beside a draft", "A message behind a dialog"
	defer s.withoutBeats()()
	s.withDraft(func() {
		if typed {
			s.sendHeld(first, "draft")
		} else {
			s.ask(first)
		}
	})
	s.ask(first)
	s.waitIdle()

	approved := s.terminal.OpenDialog()
	s.sendHeld(second, "dialog")
	s.terminal.RefuseDialog()
	if s.ask(second); s.Exists(approved) {
		s.t.Fatal("the command in the dialog was approved")
	}
	s.arrivedOnce(first, second)
	s.waitIdle()
}

func (s *suite) workAfterFork() {
	const inCopy, message = "this is said only in the copy", "A message after the fork"
	s.set("every", "1h")
	s.ask("A message before the fork") // after which no beat is on its way
	s.pause()
	before := s.StatusOf(agent)
	s.terminal.Fork(s.session)
	s.terminal.Chat(inCopy)
	s.WaitStatus(agent, "a new owner", func(a rig.AgentStatus) bool { return a.Generation > before.Generation && a.Owner != before.Owner })
	s.resume()

	s.Must("heartbeat", "job", "run", agent, jobName, "--wait", "--timeout", "80s")
	s.ask(message)
	s.arrivedOnce(message)
	runs := s.model.Prompted(jobMark)
	if len(runs) != 2 || !strings.Contains(runs[1].Text(), inCopy) || !strings.Contains(s.model.WaitPrompt(message).Text(), inCopy) {
		s.t.Fatalf("want the second run of %d, and the message, in the copy", len(runs))
	}
}

func (s *suite) brief() {
	const note, message = "Batch 7 is next → 日本語", "A message after the briefing"
	s.Must("heartbeat", "room", "init")
	s.Must("heartbeat", "room", "now", note)
	s.set("room_checks", []string{"claims"})
	s.model.Answer("I checked the logs.")
	restore := s.withoutBeats()
	s.model.Answer("")
	s.ask(message)
	restore()
	s.waitIdle()
	s.set("room", nil)
	s.set("room_checks", nil)

	text := html.UnescapeString(s.model.WaitPrompt(message).Text()) // a program may wrap a hook's words in a tag
	if strings.Count(text, "> "+note) != 1 || !strings.Contains(text, "> I checked the logs.") {
		s.t.Fatalf("want the note once, and a question about the claim, in:\n%s", text[max(0, len(text)-6000):])
	}
}
