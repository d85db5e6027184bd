package e2e

import (
	"strings"
	"testing"
)

func TestTheGuideToKeepingAConversationAwakeWorksAsWritten(t *testing.T) {
	w := newWorld(t)
	blocks := w.recipe("keep-awake")
	w.claude.Start().Say("hello")
	url, posts := w.Ntfy()
	w.startDaemons()
	w.follow(blocks[0], topic, "'"+url+"'")
	w.contains("the beat", w.model.WaitPrompt(beatMark).Prompt(), "Check the build")
	w.contains("the status", w.follow(blocks[1]), "alive")
	w.Eventually("the test alert", func() bool { return len(posts()) > 0 })
	w.follow(strings.Join(blocks[2:], ""))
}

func TestTheGuideToAServerWorksAsWritten(t *testing.T) {
	w := newWorld(t)
	blocks := w.recipe("server")
	url, posts := w.Ntfy()
	w.model.Answer("The root disk is 91% full.")
	w.follow(blocks[0], topic, "'"+url+"'")
	w.Setenv("ANTHROPIC_API_KEY", "") // a service has none
	w.startDaemons()
	out := w.follow(strings.Join(blocks[1:], ""))
	w.contains("the output", out, "The root disk is 91% full.")
	w.model.WaitPrompt("The backup failed")
	w.Eventually("the news on the phone", func() bool { return strings.Contains(strings.Join(posts(), ""), "91% full") })
}
