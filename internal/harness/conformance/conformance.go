// Package conformance is the suite that every harness passes. It uses the two
// commands as a user would, on one conversation of the real program, and knows
// that program only through a [Driver].
package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// A Driver operates one conversation, in the sandbox's Work folder. Its
// methods end the test when they fail.
type Driver interface {
	// Model returns the mock that the conversation talks to, with its own answers.
	Model() *model.Model
	// AddArgs returns what must follow `heartbeat add NAME`. It is nil for a
	// harness that is recognised by its open conversation.
	AddArgs() []string
}

// Standing is the Driver of a conversation that the user has opened, and that stays open.
type Standing interface {
	Driver
	// Files lists the files and folders that `add` may change, existing or not.
	// The program itself must not write to them.
	Files() []string
	// Connect does what the output of `add` has told the user to do, if
	// anything, and returns the conversation's id.
	Connect(addOutput string) (session string)
	// Kill ends the conversation as a crash would.
	Kill()
}

// Limited is the Driver of a program that says when a limit lifts.
type Limited interface {
	// Limit returns the provider's response under a limit that lifts at a time, and
	// LimitLength how long one must last for the program to report it.
	Limit(lifts time.Time) model.Failure
	LimitLength() time.Duration
}

// A Terminal is a Driver whose conversation has an input box and dialogs.
type Terminal interface {
	Standing
	Limited
	// Pane returns the pane that shows the conversation now.
	Pane() *rig.Pane
	// WaitIdle waits until no turn is open.
	WaitIdle()
	// OpenDialog has the model ask to run a command, and leaves the dialog open.
	// It returns a file that comes to exist only if that is approved.
	OpenDialog() (approved string)
	// RefuseDialog fails the test unless the dialog is still open. It refuses the
	// dialog, and does whatever else is needed for the conversation to take messages
	// again.
	RefuseDialog()
	// Chat has the human say something, and waits for the answer.
	Chat(text string)
	// Fork opens a copy of a conversation in another terminal, which the driver operates
	// from then on.
	Fork(session string)
}

// Another tool's hook refuses every prompt while GuardFile exists in the agent's
// folder. GuardCommand is such a hook.
const (
	GuardFile    = "broken"
	GuardCommand = "test ! -e " + GuardFile + " || { echo 'notes plugin is down' >&2; exit 2; }"
)

// GuardHooks returns the table of hooks that runs [GuardCommand] on an event.
func GuardHooks(event string) map[string]any {
	type object = map[string]any
	return object{event: []object{{"hooks": []object{{"type": "command", "command": GuardCommand}}}}}
}

// Watched is the Driver of a [harness.TurnReader]. Its conversation has a hook or a
// plugin that obeys [GuardFile].
type Watched interface {
	Driver
	// Guard returns the words by which the human is to be told of that hook, or "" if
	// the program reports it as a failure of the model call.
	Guard() string
	// ReadCall returns a call that reads a file, and needs no approval.
	ReadCall(path string) model.Call
}

// Headless is the Driver of a program that we start for each turn.
type Headless interface {
	Watched
	// ShellCall returns a call that runs a command, and needs approval.
	ShellCall(command string) model.Call
	// AllowShell returns the key and value, in the agent's file, with which it needs none.
	AllowShell() (key string, value any)
	// Attend waits for the program's terminal in a pane. There the human chooses a wider
	// permission mode, says something and gets the answer. It returns how to quit.
	Attend(p *rig.Pane, text string) (quit func())
	// OtherModel returns a model to ask for, whose last part is its name in a request.
	OtherModel() string
	// Storage returns the folder in which the program keeps conversations.
	Storage() string
}

// Run takes a harness through every step that applies to it. The function open
// installs the program in the sandbox and starts a conversation. The package's
// TestMain must call [rig.Main].
func Run(t *testing.T, h harness.Harness, open func(*rig.Sandbox) Driver) {
	t.Helper()
	sandbox := rig.New(t)
	sandbox.Binary("heartbeat")
	driver := open(sandbox)
	s := &suite{Sandbox: sandbox, t: t, traits: h.Traits(), driver: driver, model: driver.Model()}
	s.standing, _ = driver.(Standing)
	s.limited, _ = driver.(Limited)
	s.terminal, _ = driver.(Terminal)
	if s.headless, _ = driver.(Headless); s.traits.Headless == (s.headless == nil) || s.traits.Headless == (s.standing != nil) {
		t.Fatal("the driver of a headless harness must be Headless, and any other Standing")
	}
	_, s.finder = h.(harness.Finder)
	_, s.wirer = h.(harness.Wirer)
	_, reader := h.(harness.TurnReader)
	if s.watched, _ = driver.(Watched); reader && s.watched == nil {
		t.Fatal("the harness reads turns, so its driver must be Watched")
	}
	_, reviver := h.(harness.Reviver)
	_, metered := h.(harness.Meter)
	headless := s.traits.Headless
	tmux := slices.Contains(s.traits.Routes, pane.RouteName)
	onlyTmux := tmux && len(s.traits.Routes) == 1

	// The steps are not subtests, because each depends on the ones before it, and the
	// sandbox reports its failures to t.
	for _, step := range []struct {
		shows   string
		applies bool
		run     func()
	}{
		{"add recognises the harness and adopts the conversation", true, s.adopt},
		{"a long prompt reaches the model whole, and ticks", true, s.tickOnLongPrompt},
		{"a test wake gets a receipt", true, s.testWake},
		{"status counts the tokens of beats", metered || headless, s.countTokens},
		{"API errors read as failing, until they stop", true, s.failAndRecover},
		{"a draft is kept", s.terminal != nil, func() { s.keepDraft(onlyTmux) }},
		{"an open dialog is kept, and one beat follows it", s.terminal != nil, s.keepDialog},
		{"the tmux route carries a long prompt, and keeps a draft", tmux && !onlyTmux, s.beatOverTmux},
		{"a job and a message arrive once, and only news is forwarded", true, s.workAndReply},
		{"the room's briefing comes once, and a claim is questioned", s.wirer || headless, s.brief},
		{"a message leaves a draft and a dialog alone", s.terminal != nil, func() { s.sendPastObstacles(onlyTmux) }},
		{"a hook that refuses every prompt is named, until it is mended", reader && s.watched.Guard() != "", s.refuseEveryPrompt},
		{"a looping turn is reported while open, and the cap acts", reader && !headless, s.loopAndOverspend},
		{"a model call that hangs is stuck", reader, s.hang},
		{"empty replies are warned of", reader, s.answerNothing},
		{"a limit that names its reset is waited out", s.limited != nil, s.waitOutLimit},
		{"a turn outlasts both daemons, and none runs beside it", headless, s.outlastDaemons},
		{"history outlasts a killed turn", headless, s.killTurn},
		{"the human's turn and ours are both in the history", headless, s.attach},
		{"a permission is refused, and the human is told", headless, s.refusePermission},
		{"a fresh job has its own model, and no history", headless, s.runFresh},
		{"turn_limit stops a turn, and leaves no process", headless, s.stopAtTurnLimit},
		{"daily_tokens stops a loop within two calls", headless, s.stopAtCap},
		{"a lost conversation is reported, and never replaced", headless, s.loseConversation},
		{"a killed conversation is gone", !headless, s.kill},
		{"revive brings the same conversation back", reviver, s.revive},
		{"after a fork, only the owner gets jobs and messages", s.terminal != nil, s.workAfterFork},
		{"remove leaves the harness's files as they were", true, s.remove},
	} {
		if !step.applies {
			t.Log("does not apply:", step.shows)
			continue
		}
		t.Log(time.Now().Format(time.TimeOnly), step.shows)
		step.run()
	}
}
