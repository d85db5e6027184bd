package claudetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// Call has the model use a tool that needs no approval, waits for the end of
// the turn, and returns the tool's result.
func (s *Session) Call(tool string, input map[string]any) (result string) {
	c := s.claude
	c.sandbox.TB().Helper()
	c.calls++
	prompt := fmt.Sprintf("please use %s (%d)", tool, c.calls)
	c.Model.CallOnce(prompt, tool, input)
	s.Submit(prompt)
	c.sandbox.Eventually("the result of "+tool, func() bool {
		return slices.ContainsFunc(c.Model.Requests(), func(r model.Request) bool {
			asked := false
			for _, m := range r.Messages {
				if asked && m.Role == model.Tool {
					result = m.Text
					return true
				}
				asked = asked || strings.Contains(m.Text, prompt)
			}
			return false
		})
	})
	s.WaitState("idle")
	return result
}

// Bash is [Session.Call] for a shell command.
func (s *Session) Bash(command string) string {
	s.claude.sandbox.TB().Helper()
	return s.Call("Bash", object{"command": command})
}

// SetTimer has the model set a recurring timer.
func (s *Session) SetTimer(cron, text string) {
	s.claude.sandbox.TB().Helper()
	s.Call("CronCreate", object{"cron": cron, "prompt": text, "recurring": true, "durable": false})
}

// DeleteTimers has the model list its timers and delete each. It returns how
// many there were.
func (s *Session) DeleteTimers() int {
	s.claude.sandbox.TB().Helper()
	ids := regexp.MustCompile(`(?m)^[0-9a-f]{8}\b`).FindAllString(s.Call("CronList", object{}), -1)
	for _, id := range ids {
		s.Call("CronDelete", object{"id": id})
	}
	return len(ids)
}

// OpenDialog has the model ask to run a command, and leaves the permission
// dialog open. It returns a file that comes to exist only if that is approved.
func (s *Session) OpenDialog() (approved string) {
	c := s.claude
	c.sandbox.TB().Helper()
	prompt, approved := c.Model.CallTouch(c.sandbox.Work, "Bash", "command", object{"description": "Create a file"})
	s.Submit(prompt)
	s.WaitScreen(DialogText)
	s.WaitState("waiting")
	return approved
}

// DialogText is on the screen while a permission dialog is open.
const DialogText = "Do you want to proceed?"
