// Package geminitest runs the real Gemini CLI in a sandbox, against a mock model.
package geminitest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
	"github.com/heartbeat/heartbeat/wake"
)

// What is on the screen while the input box is empty, and while a permission
// dialog is open.
const (
	EmptyBox   = "Type your message"
	DialogText = "Allow execution of"
)

// answerMark starts each of the model's answers.
const answerMark = "\n✦ "

// Gemini is an installation of Gemini CLI that is past its first-run dialogs.
type Gemini struct {
	Model  *model.Model
	Config string // the user's Gemini folder, ~/.gemini

	sandbox *rig.Sandbox
}

// New sets Gemini CLI up in the sandbox, or skips the test. Every folder in the
// sandbox is trusted.
func New(s *rig.Sandbox) *Gemini {
	s.TB().Helper()
	s.Agent("gemini")
	s.Tool("node")
	g := &Gemini{Model: model.Start(s.TB(), dialect{}), Config: filepath.Join(s.Home, ".gemini"), sandbox: s}
	s.Setenv("NODE_COMPILE_CACHE", filepath.Join(s.Root, "node-cache")) // most of each start is compiling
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
	return g.await(g.sandbox.Pane("gemini", args...), EmptyBox)
}

// Resume opens the conversation with that id, or the latest for "", and waits
// for its prompt. The conversation must hold an answer.
//
// Gemini CLI draws the input box, takes it away to load the conversation, and
// drops the keys that come meanwhile. Only an old answer shows that this is over.
func (g *Gemini) Resume(id string, args ...string) *Session {
	g.sandbox.TB().Helper()
	return g.In(g.sandbox.Pane("gemini", append(strings.Fields("--resume "+id), args...)...))
}

// In is [Gemini.Resume] for a pane that has been started.
func (g *Gemini) In(pane *rig.Pane) *Session {
	g.sandbox.TB().Helper()
	return g.await(pane, answerMark)
}

func (g *Gemini) await(pane *rig.Pane, loaded string) *Session {
	g.sandbox.TB().Helper()
	s := &Session{Pane: pane, gemini: g}
	s.WaitScreen(loaded)
	s.WaitScreen(EmptyBox)
	// The box is drawn before it accepts keys, and before the slash commands are loaded.
	g.sandbox.Eventually("gemini to take a key", func() bool {
		s.Type("x")
		return s.holds("x")
	})
	s.Press("C-u")
	s.WaitScreen(EmptyBox)
	s.Type("/mo")
	s.WaitScreen("Manage model configuration")
	s.Press("C-u")
	s.WaitScreen(EmptyBox)
	s.WaitIdle()
	return s
}

// holds reports whether the input box, or an old prompt, starts with text.
func (s *Session) holds(text string) bool {
	screen := s.Screen()
	return strings.Contains(screen, "\n > "+text) || strings.Contains(screen, "\n * "+text)
}

// cursorOn reports whether the box's own cursor, an inverse cell, is on a character.
func (s *Session) cursorOn(character string) bool {
	spans := slices.Concat(wake.ParseLines(s.Tmux.Run("capture-pane", "-p", "-e", "-t", s.ID))...)
	return slices.ContainsFunc(spans, func(span wake.Span) bool { return span.Inverse && span.Text == character })
}

// WaitIdle waits until the title says that no turn is open.
func (s *Session) WaitIdle() {
	s.gemini.sandbox.TB().Helper()
	s.gemini.sandbox.Eventually("gemini to be ready", func() bool { return strings.Contains(s.Format("#{pane_title}"), "Ready") })
}

// WaitAnswer waits until the screen shows the model's answer to its latest
// request, and the end of that turn. WaitIdle alone can return before the title
// has changed.
func (s *Session) WaitAnswer() {
	g := s.gemini
	g.sandbox.TB().Helper()
	g.sandbox.Eventually("the answer on the screen", func() bool {
		return strings.Contains(s.Screen(), fmt.Sprint(answerMark, "ok ", len(g.Model.Requests())))
	})
	s.WaitIdle()
}

// Submit enters a short prompt or a slash command, and waits for nothing more.
//
// An Enter that is read just after a paste or a character only adds a line, and
// a second one could reach whatever the first has opened. So the text is typed,
// and a key that only moves the cursor is seen to work before the one Enter.
func (s *Session) Submit(text string) {
	sandbox := s.gemini.sandbox
	sandbox.TB().Helper()
	s.WaitScreen(EmptyBox)
	s.Type(text)
	sandbox.Eventually(fmt.Sprintf("%q in the input box", text), func() bool { return s.holds(text) })
	s.Press("Home")
	sandbox.Eventually("the cursor to move", func() bool { return s.cursorOn(text[:1]) })
	s.Press("Enter")
}

// Say submits a prompt, and waits for the end of its turn.
func (s *Session) Say(text string) model.Request {
	s.gemini.sandbox.TB().Helper()
	s.Submit(text)
	r := s.gemini.Model.WaitPrompt(text)
	s.WaitAnswer()
	return r
}

// OpenDialog has the model ask to run a command, and leaves the permission
// dialog open. It returns a file that comes to exist only if that is approved.
func (s *Session) OpenDialog() (approved string) {
	g := s.gemini
	g.sandbox.TB().Helper()
	prompt, approved := g.Model.CallTouch(g.sandbox.Work, "run_shell_command", "command", object{"description": "Create a file"})
	s.Submit(prompt)
	s.WaitScreen(DialogText)
	return approved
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
