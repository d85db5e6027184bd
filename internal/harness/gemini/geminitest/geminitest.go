// Package geminitest runs the real Gemini CLI in a sandbox, against a mock model.
package geminitest

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/rig"
	"github.com/heartbeat/heartbeat/internal/rig/model"
)

// What is on the screen while the input box is empty, and while a permission
// dialog is open.
const (
	EmptyBox   = "Type your message"
	DialogText = "Allow execution of"
)

const (
	footer     = "workspace (/directory)" // under the input box, and goes with it
	answerMark = "\n✦ "                   // starts each of the model's answers
)

// settle is how long Gemini CLI takes an Enter for part of a paste, with room to spare.
const settle = 400 * time.Millisecond

// Gemini is an installation of Gemini CLI that is past its first-run dialogs.
type Gemini struct {
	Model  *model.Model
	Config string // the user's Gemini folder, ~/.gemini

	sandbox *rig.Sandbox
	dialogs int
}

// New sets Gemini CLI up in the sandbox, or skips the test. Every folder in the
// sandbox is trusted.
func New(s *rig.Sandbox) *Gemini {
	s.TB().Helper()
	s.Agent("gemini")
	s.Tool("node")
	g := &Gemini{Model: model.Start(s.TB(), dialect{}), Config: filepath.Join(s.Home, ".gemini"), sandbox: s}
	s.Setenv("GEMINI_API_KEY", "made-up-key")
	s.Setenv("GOOGLE_GEMINI_BASE_URL", g.Model.URL)
	s.WriteJSON(filepath.Join(g.Config, "trustedFolders.json"), object{s.Root: "TRUST_FOLDER"})
	s.WriteJSON(filepath.Join(g.Config, "settings.json"), object{
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"model":     object{"name": "gemini-2.5-flash"},
	})
	return g
}

// A Session is one interactive run in a pane.
type Session struct {
	*rig.Pane
	gemini *Gemini
}

// Start opens a conversation in the sandbox's Work folder, and waits for its prompt.
func (g *Gemini) Start(args ...string) *Session {
	g.sandbox.TB().Helper()
	return g.open(args, EmptyBox)
}

// Resume opens the conversation with that id, or the latest for "", and waits
// for its prompt. The conversation must hold an answer.
//
// Gemini CLI draws the input box, takes it away to load the conversation, and
// drops the keys that come meanwhile. Only an old answer shows that this is over.
func (g *Gemini) Resume(id string, args ...string) *Session {
	g.sandbox.TB().Helper()
	return g.open(append(strings.Fields("--resume "+id), args...), answerMark)
}

func (g *Gemini) open(args []string, loaded string) *Session {
	g.sandbox.TB().Helper()
	s := &Session{Pane: g.sandbox.Pane("gemini", args...), gemini: g}
	s.WaitScreen(loaded)
	s.WaitScreen(EmptyBox)
	// The box is drawn a moment before it keeps what it is given.
	g.sandbox.Eventually("gemini to take a key", func() bool {
		s.Type("x")
		time.Sleep(settle)
		screen := s.Screen()
		return strings.Contains(screen, "> x") || strings.Contains(screen, "* x")
	})
	s.Press("C-u")
	s.WaitScreen(EmptyBox)
	s.WaitIdle()
	return s
}

// WaitIdle waits until the title says that no turn is open.
func (s *Session) WaitIdle() {
	s.gemini.sandbox.TB().Helper()
	s.gemini.sandbox.Eventually("gemini to be ready", func() bool { return strings.Contains(s.Format("#{pane_title}"), "Ready") })
}

// Submit enters a short prompt or a slash command, and waits for the box to
// empty. An Enter that comes too soon after a paste only adds a line, or accepts
// a completion, so it is repeated.
func (s *Session) Submit(text string) {
	sandbox := s.gemini.sandbox
	sandbox.TB().Helper()
	s.WaitScreen(EmptyBox)
	s.Paste(text)
	sandbox.Eventually("the paste to show", func() bool { return !strings.Contains(s.Screen(), EmptyBox) })
	sandbox.Eventually(fmt.Sprintf("%q to be submitted", text), func() bool {
		time.Sleep(settle)
		if screen := s.Screen(); s.Dead() || strings.Contains(screen, EmptyBox) || !strings.Contains(screen, footer) {
			return true
		}
		s.Press("Enter")
		return false
	})
}

// Say submits a prompt, and waits for the end of its turn.
func (s *Session) Say(text string) model.Request {
	s.gemini.sandbox.TB().Helper()
	s.Submit(text)
	r := s.gemini.Model.WaitPrompt(text)
	s.WaitIdle()
	return r
}

// OpenDialog has the model ask to run a command, and leaves the permission
// dialog open. It returns a file that comes to exist only if that is approved.
func (s *Session) OpenDialog() (approved string) {
	g := s.gemini
	g.sandbox.TB().Helper()
	g.dialogs++
	name := fmt.Sprint("approved-", g.dialogs)
	g.Model.CallOnce(name, "run_shell_command", object{"command": "touch " + name, "description": "Create a file"})
	g.Model.Hold() // no Enter of ours may meet the dialog
	s.Submit("please create " + name)
	g.Model.Release()
	s.WaitScreen(DialogText)
	return filepath.Join(g.sandbox.Work, name)
}

// Quit ends the conversation on purpose, and returns its id.
func (s *Session) Quit() (id string) {
	sandbox := s.gemini.sandbox
	sandbox.TB().Helper()
	const advice = "gemini --resume "
	s.Submit("/quit")
	sandbox.Eventually("gemini to end", s.Dead)
	s.WaitScreen(advice)
	_, rest, _ := strings.Cut(s.Screen(), advice)
	return strings.Fields(rest)[0]
}
