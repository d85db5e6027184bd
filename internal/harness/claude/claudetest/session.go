package claudetest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// A Session is one interactive process in a pane.
type Session struct {
	*rig.Pane
	claude *Claude
	pid    int
}

// Start opens a conversation in the sandbox's Work folder and waits for its
// prompt. The permission mode is manual unless args name another.
func (c *Claude) Start(args ...string) *Session {
	c.sandbox.TB().Helper()
	pane := c.sandbox.PaneIn(c.sandbox.Work, "claude", withMode(args)...)
	return c.await(pane, pane.PID())
}

// StartUnderShell is [Claude.Start] with a shell as the pane's own process. Only
// then does a SIGSTOP last: tmux continues any child of its own that stops.
func (c *Claude) StartUnderShell(args ...string) *Session {
	c.sandbox.TB().Helper()
	pane := c.sandbox.Pane("sh", append([]string{"-c", `claude "$@"; exit`, "sh"}, withMode(args)...)...)
	pane.WaitScreen("❯")
	pid, err := strconv.Atoi(strings.TrimSpace(c.sandbox.Read(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", pane.PID()))))
	if err != nil {
		c.sandbox.TB().Fatal(err)
	}
	return c.await(pane, pid)
}

func withMode(args []string) []string {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "-permission") }) {
		return args
	}
	return append([]string{"--permission-mode=manual"}, args...)
}

func (c *Claude) await(pane *rig.Pane, pid int) *Session {
	c.sandbox.TB().Helper()
	s := &Session{Pane: pane, claude: c, pid: pid}
	s.WaitScreen("❯")
	s.WaitState("idle")
	return s
}

// PID returns the process that runs the conversation.
func (s *Session) PID() int { return s.pid }

// A Report is what Claude Code writes about a running process.
type Report struct {
	PID       int    `json:"pid"`
	SessionID string `json:"sessionId"`
	State     string `json:"status"`
	Job       string `json:"jobId"`
	Spare     bool   `json:"spare"`
}

func (s *Session) report() Report {
	return readReport(filepath.Join(s.claude.Config, "sessions", fmt.Sprint(s.pid, ".json")))
}

// readReport returns the zero value while the file is missing or half written.
func readReport(path string) (r Report) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &r) != nil {
		return Report{}
	}
	return r
}

// SessionID returns the id of the conversation that the process holds now.
func (s *Session) SessionID() (id string) {
	s.claude.sandbox.TB().Helper()
	s.claude.sandbox.Eventually("a session id", func() bool {
		id = s.report().SessionID
		return id != ""
	})
	return id
}

// WaitState waits until Claude Code calls itself "idle", "busy" or "waiting".
func (s *Session) WaitState(state string) {
	s.claude.sandbox.TB().Helper()
	s.claude.sandbox.Eventually("claude to be "+state, func() bool { return s.report().State == state })
}

// Submit enters a prompt or a slash command, and waits for nothing.
func (s *Session) Submit(text string) {
	s.claude.sandbox.TB().Helper()
	s.Paste(text)
	s.Press("Enter")
}

// Say submits a prompt, waits for the end of its turn, and returns the request
// that the model got.
func (s *Session) Say(text string) model.Request {
	s.claude.sandbox.TB().Helper()
	m := s.claude.Model
	before := len(m.Prompted(text))
	s.Submit(text)
	s.claude.sandbox.Eventually(fmt.Sprintf("%.80q to reach the model", text), func() bool { return len(m.Prompted(text)) > before })
	s.WaitState("idle")
	return m.Prompted(text)[before]
}

// Switch enters a command that puts another conversation in the process, such
// as /clear, and waits for that.
func (s *Session) Switch(command string) {
	s.claude.sandbox.TB().Helper()
	s.WaitState("idle")
	s.WaitSaved()
	old := s.SessionID()
	s.Submit(command)
	s.claude.sandbox.Eventually("a new session id after "+command, func() bool { return s.SessionID() != old })
	s.WaitState("idle")
}

// Exit quits on purpose, and waits for the process to end.
func (s *Session) Exit() {
	s.claude.sandbox.TB().Helper()
	s.WaitState("idle")
	s.Submit("/exit")
	s.claude.sandbox.Eventually("claude to exit", s.Dead)
}

// Choose picks an item of a numbered menu, once it shows.
func (s *Session) Choose(item string) {
	s.claude.sandbox.TB().Helper()
	s.WaitScreen(item)
	before, _, _ := strings.Cut(s.Screen(), ". "+item)
	s.claude.sandbox.Eventually("the menu to close", func() bool {
		if s.Dead() || !strings.Contains(s.Screen(), item) {
			return true
		}
		s.Press(before[len(before)-1:]) // a menu that has just opened ignores keys
		return false
	})
}

// WaitText is WaitScreen for text that may be wrapped over several lines.
func (s *Session) WaitText(text string) {
	s.claude.sandbox.TB().Helper()
	removeSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
	s.claude.sandbox.Eventually(fmt.Sprintf("%q on the screen", text), func() bool {
		return strings.Contains(removeSpace(s.Screen()), removeSpace(text))
	})
}

// WaitSaved is [Claude.WaitSaved] for this conversation.
func (s *Session) WaitSaved() {
	s.claude.sandbox.TB().Helper()
	s.claude.WaitSaved(s.SessionID())
}

// WaitSaved waits until a conversation's log holds the end of its last turn. The
// log lags behind the screen, and a fork or a resume starts from the log.
func (c *Claude) WaitSaved(id string) {
	c.sandbox.TB().Helper()
	c.sandbox.Eventually("the log to be written", func() bool {
		logs, _ := filepath.Glob(filepath.Join(c.Config, "projects", "*", id+".jsonl"))
		if logs == nil {
			return false
		}
		log := c.sandbox.Read(logs[0])
		return strings.LastIndex(log, `"turn_duration"`) >= strings.LastIndex(log, `"promptSource"`)
	})
}
