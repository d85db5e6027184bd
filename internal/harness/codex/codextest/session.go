package codextest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// What is on the screen in each state.
const (
	emptyBox   = "› Ask Codex to do anything"
	ready      = "mock-model default"
	working    = "esc to interrupt"
	review     = "Hooks need review"
	DialogText = "Would you like to run the following command?"
)

// A Session is one interactive process in a pane.
type Session struct {
	*rig.Pane
	codex *Codex
}

// Start opens a terminal in the sandbox's Work folder and waits for its prompt.
// It trusts the hooks if it is asked to.
func (c *Codex) Start(args ...string) *Session {
	c.sandbox.TB().Helper()
	s := &Session{c.sandbox.Pane("codex", args...), c}
	c.sandbox.Eventually("Codex to start", func() bool { return s.shows(ready) || s.shows(review) })
	if s.shows(review) {
		// A new dialog ignores keys at first. Its list wraps, so each try starts from the top.
		c.sandbox.Eventually("the choice to trust the hooks", func() bool {
			s.Press("Home", "Down")
			return s.shows("› 2. Trust all and continue")
		})
		s.Press("Enter")
		s.WaitScreen(ready)
	}
	return s
}

func (s *Session) shows(text string) bool { return strings.Contains(s.Screen(), text) }

// waitInput waits until the input box starts with text. Old prompts have the
// same mark, but the box comes last.
func (s *Session) waitInput(text string) {
	s.codex.sandbox.TB().Helper()
	s.codex.sandbox.Eventually(fmt.Sprintf("%q in the input box", text), func() bool {
		screen := s.Screen()
		return strings.HasPrefix(screen[strings.LastIndex(screen, "\n›")+1:], "› "+text)
	})
}

// Quit ends the terminal as a human does.
func (s *Session) Quit() {
	s.codex.sandbox.TB().Helper()
	s.Submit("/quit")
	s.codex.sandbox.Eventually("Codex to end", s.Dead)
}

// Thread returns the id of the newest thread that a terminal has opened.
func (s *Session) Thread() (id string) {
	sandbox := s.codex.sandbox
	sandbox.TB().Helper()
	sandbox.Eventually("a thread", func() bool {
		locks, _ := filepath.Glob(filepath.Join(s.codex.Home, "thread-writer-locks", "*-*.lock"))
		if len(locks) > 0 {
			id = strings.TrimSuffix(filepath.Base(slices.Max(locks)), ".lock")
		}
		return id != ""
	})
	return id
}

// Signal sends a signal to Codex itself, which is a child of npm's launcher.
func (s *Session) Signal(signal os.Signal) {
	tb := s.codex.sandbox.TB()
	tb.Helper()
	for _, pid := range s.codex.processes() {
		if p, _ := proc.Lookup(pid); p.Parent == s.PID() {
			process, _ := os.FindProcess(pid) // it always succeeds on Unix
			if err := process.Signal(signal); err != nil {
				tb.Fatal(err)
			}
			return
		}
	}
	tb.Fatal("Codex is not running in the pane")
}

// Submit enters a prompt or a slash command, and waits for nothing more.
func (s *Session) Submit(text string) {
	s.codex.sandbox.TB().Helper()
	s.WaitScreen(emptyBox)
	s.Paste(text)
	s.waitInput(text)
	s.Press("Enter")
}

// WaitIdle waits until no turn is open.
func (s *Session) WaitIdle() {
	sandbox := s.codex.sandbox
	sandbox.TB().Helper()
	sandbox.Eventually("Codex to be idle", func() bool { return !s.codex.inTurn() && s.showsEnd() })
}

// WaitAnswer waits until the screen shows the model's answer to its latest
// request, and the end of that turn. WaitIdle alone can return on a screen that
// has not drawn the turn yet.
func (s *Session) WaitAnswer() {
	c := s.codex
	c.sandbox.TB().Helper()
	c.sandbox.Eventually("the answer on the screen", func() bool { return s.shows(fmt.Sprint("• ok ", len(c.Model.Requests()))) })
	s.WaitIdle()
}

// showsEnd reports whether the last prompt on the screen has had its turn. Until
// then the terminal refuses most commands.
func (s *Session) showsEnd() bool {
	screen := s.Screen()
	history := screen[:max(0, strings.LastIndex(screen, "\n›"))]
	end := max(strings.LastIndex(history, "Worked for"), strings.LastIndex(history, "\n■"))
	return !strings.Contains(screen, working) && end >= strings.LastIndex(history, "\n›")
}

// inTurn reports whether the log that was written last ends in an open turn.
// The screen alone lags behind.
func (c *Codex) inTurn() bool {
	logs, _ := filepath.Glob(filepath.Join(c.Home, "sessions", "*", "*", "*", "*.jsonl"))
	if len(logs) == 0 {
		return false
	}
	text := c.sandbox.Read(slices.MaxFunc(logs, func(a, b string) int { return files.ModTime(a).Compare(files.ModTime(b)) }))
	return strings.LastIndex(text, `"task_started"`) > max(strings.LastIndex(text, `"task_complete"`), strings.LastIndex(text, `"turn_aborted"`))
}

// Say submits a prompt, waits for the end of its turn, and returns the request
// that the model got.
func (s *Session) Say(text string) model.Request {
	s.codex.sandbox.TB().Helper()
	s.Submit(text)
	request := s.codex.Model.WaitPrompt(text)
	s.WaitAnswer()
	return request
}

// Interrupt presses Esc in an open turn or on its dialog.
func (s *Session) Interrupt() {
	sandbox := s.codex.sandbox
	sandbox.TB().Helper()
	sandbox.Eventually("a turn to interrupt", func() bool { return s.shows(working) || s.shows(DialogText) })
	s.Press("Escape")
	s.WaitIdle()
}

// OpenDialog has the model ask to run a command, and leaves the approval dialog
// open. It returns a file that comes to exist only if that is approved.
func (s *Session) OpenDialog() (approved string) {
	c := s.codex
	c.sandbox.TB().Helper()
	prompt, approved := c.Model.CallTouch(c.sandbox.Work, "exec_command", "cmd", object{"sandbox_permissions": "require_escalated", "justification": "A test asks."})
	s.Submit(prompt)
	s.WaitScreen(DialogText)
	return approved
}

// Rewind undoes the last prompt, which starts with text, and clears it from the
// input box.
func (s *Session) Rewind(text string) {
	s.codex.sandbox.TB().Helper()
	s.Press("Escape")
	s.WaitScreen("again to edit")
	s.Press("Escape")
	s.WaitScreen("↵ rewind")
	s.Press("Enter")
	s.WaitScreen("Conversation reverted")
	s.waitInput(text) // in an empty box, Ctrl+C would quit
	s.Press("C-c")
	s.WaitScreen(emptyBox)
}
