package conformance

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

// These steps are about a conversation that we run. They speak to it by message, and
// leave the agent at a cadence of an hour.

// others returns the sandbox's processes but for the daemons.
func (s *suite) others() []rig.Running {
	return slices.DeleteFunc(s.Processes(), func(p rig.Running) bool {
		return slices.ContainsFunc(s.daemons, func(d *rig.Process) bool { return d.PID == p.PID })
	})
}

func (s *suite) send(text string) { s.Must("heartbeat", "send", agent, text, "--key", text) }

// remembers checks that the model was shown these with a prompt.
func (s *suite) remembers(prompt string, earlier ...string) {
	s.t.Helper()
	shown := s.model.WaitPrompt(prompt).Text()
	for _, text := range earlier {
		if !strings.Contains(shown, text) {
			s.t.Fatalf("%q came without %q in the history", prompt, text)
		}
	}
	if a := s.StatusOf(agent); a.Owner.Session != s.session {
		s.t.Fatalf("the conversation is no longer %s: %+v", s.session, a)
	}
}

func (s *suite) outlastDaemons() {
	const long, next = "A long piece of work", "The one that waits"
	s.withoutBeats()
	s.model.Hold()
	s.send(long)
	s.model.WaitPrompt(long)
	requests, beats := len(s.model.Requests()), s.beats()
	for _, d := range s.daemons {
		d.Kill()
	}
	s.startDaemons()

	s.send(next)
	s.set("timeout", "1s") // for which these wait for the turn's end
	for program, command := range map[string]string{"heartbeat": "now", "watchdog": "test-wake"} {
		if r := s.Run(program, command, agent); r.Status != 1 || !strings.Contains(r.Stderr, "a turn is open") {
			s.t.Fatalf("%s: %v", command, r)
		}
	}
	if n := len(s.model.Requests()) - requests; n != 0 {
		s.t.Fatalf("%d requests came beside the open turn", n)
	}
	s.set("timeout", nil)
	s.model.Release()
	if reply := s.ask(long); reply != fmt.Sprint("ok ", requests) {
		s.t.Fatalf("the reply to request %d is %q", requests, reply)
	}
	s.ask(next)
	s.arrivedOnce(long, next)
	s.remembers(next, long, "\nok 1\n")
	s.Eventually("the beat that had to wait", func() bool { return s.beats() > beats })
	s.waitIdle()
}

func (s *suite) killTurn() {
	const cut, next = "Work that is cut short", "After the kill"
	s.model.Hold()
	s.send(cut)
	s.model.WaitPrompt(cut)
	processes := s.others()
	runner := slices.IndexFunc(processes, func(p rig.Running) bool { return strings.Contains(p.Command, "heartbeat turn ") })
	if runner < 0 || syscall.Kill(processes[runner].PID, syscall.SIGKILL) != nil {
		s.t.Fatalf("no turn to kill among %v", processes)
	}
	if r := s.Run("heartbeat", "send", agent, cut, "--key", cut, "--wait", "--timeout", "80s"); r.Status != 1 || !strings.Contains(r.Stderr, "may be half done") {
		s.t.Fatalf("send --wait: %v", r)
	}
	s.waitIdle() // the program does not work on unwatched
	s.model.Release()
	s.ask(next)
	s.remembers(next, "\nok 1\n", "The one that waits")
	s.waitIdle()
}

func (s *suite) attach() {
	const human, waiting = "this is the human speaking", "Sent while the human is there"
	p := s.Pane("heartbeat", "attach", agent)
	quit := s.headless.Attend(p, human)
	s.remembers(human, "After the kill")
	s.sendHeld(waiting, "attached")
	quit()
	s.ask(waiting)

	beats := len(s.model.Prompted(beatMark))
	s.Must("heartbeat", "now", agent)
	s.Eventually("a beat", func() bool { return len(s.model.Prompted(beatMark)) > beats })
	if shown := s.model.Prompted(beatMark)[beats].Text(); !strings.Contains(shown, human) || !strings.Contains(shown, waiting) {
		s.t.Fatal("the beat's history lacks the human's turn, or ours")
	}
	p.Tmux.Run("kill-server")
	s.waitIdle()
}

// refusePermission follows a load of the conversation in which the human had widened the mode.
func (s *suite) refusePermission() {
	const prompt, file = "Please create a file", "approved"
	call := s.headless.ShellCall("touch " + file)
	s.model.CallOnce(prompt, call.Tool, call.Input)
	s.Run("heartbeat", "send", agent, prompt, "--wait", "--timeout", "80s") // some programs end the turn there, with no reply
	if s.Exists(file) {
		s.t.Fatal("the command was run")
	}
	if detail := s.waitAlert("permission-refused"); !strings.Contains(detail, "touch "+file) {
		s.t.Fatalf("the alert does not say what was asked: %s", detail)
	}
	s.waitIdle()
}

func (s *suite) runFresh() {
	const name, text, next = "nightly", "Work through the queue.", "After the fresh job"
	other := s.headless.OtherModel()
	usesOther := func(r model.Request) bool {
		return strings.Contains(r.Path, path.Base(other)) || strings.Contains(string(r.Body), `"model":"`+path.Base(other)+`"`)
	}
	s.Must("heartbeat", "job", "add", agent, name, "--watch", "never/", "--fresh", "--model", other, "--text", text)
	s.Must("heartbeat", "job", "run", agent, name, "--wait", "--timeout", "80s")
	if r := s.model.WaitPrompt(text); !usesOther(r) || strings.Contains(r.Text(), beatMark) {
		s.t.Fatalf("the job ran with the usual model, or the history: %s %.200s", r.Path, r.Body)
	}
	s.ask(next)
	s.remembers(next, "\nok 1\n")
	if r := s.model.WaitPrompt(next); usesOther(r) || strings.Contains(r.Text(), text) {
		s.t.Fatal("the job has left its model or its text in the conversation")
	}
	s.waitIdle()
}

func (s *suite) stopAtTurnLimit() {
	const prompt = "Run for ever"
	s.set(s.headless.AllowShell())
	// One child leaves the process group and ignores the polite signal.
	call := s.headless.ShellCall(`setsid sh -c "trap '' TERM HUP; touch started; sleep 600" >/dev/null 2>&1 & sleep 1`)
	s.model.Loop(prompt, call.Tool, call.Input)
	for limit := 3; !s.Exists("started"); limit *= 2 { // a busy machine may not get that far at first
		s.set("turn_limit", fmt.Sprint(limit, "s"))
		r := s.Run("heartbeat", "send", agent, prompt, "--wait", "--timeout", "80s")
		if r.Status != 1 || !strings.Contains(r.Stderr, fmt.Sprintf("turn_limit of %d s", limit)) {
			s.t.Fatalf("want a turn that is stopped after %d s: %v", limit, r)
		}
		s.waitIdle()
	}
	s.model.EndLoop()
	s.set("turn_limit", nil)
}

func (s *suite) stopAtCap() {
	const prompt, affordable = "Spend for ever", 3
	usage := model.DefaultUsage()
	before, requests := s.StatusOf(agent).Today.Total(), len(s.model.Requests())
	s.set("daily_tokens", before+affordable*int64(usage.Input+usage.Cached+usage.Output))
	call := s.headless.ShellCall("sleep 1") // no real model answers as soon as the mock
	s.model.Loop(prompt, call.Tool, call.Input)
	r := s.Run("heartbeat", "send", agent, prompt, "--wait", "--timeout", "80s")
	s.waitIdle()
	calls := len(s.model.Requests()) - requests
	if r.Status != 1 || !strings.Contains(r.Stderr, "daily_tokens") || calls < affordable || calls > affordable+2 {
		s.t.Fatalf("the cap allows %d calls, and %d were made: %v", affordable, calls, r)
	}
	s.t.Logf("the cap allows %d calls, and %d were made", affordable, calls)
	s.waitAlert("token-cap")
	s.model.EndLoop()
	s.set("daily_tokens", nil)
}

func (s *suite) loseConversation() {
	const message = "Is anybody there?"
	stored := s.headless.Storage()
	move := func(from, to string) {
		if err := os.RemoveAll(to); err != nil {
			s.t.Fatal(err)
		}
		if err := os.Rename(from, to); err != nil {
			s.t.Fatal(err)
		}
	}
	move(stored, stored+".away")
	requests := len(s.model.Requests())
	s.send(message)
	s.waitReason("gone", "conversation-lost")
	s.waitAlert("conversation-lost")
	if r := s.Run("watchdog", "doctor", agent); r.Status != 1 || !strings.Contains(r.Stdout, s.session) || len(s.model.Requests()) != requests {
		s.t.Fatalf("%d requests were made without the conversation; doctor: %v", len(s.model.Requests())-requests, r)
	}

	s.waitIdle()
	move(stored+".away", stored)
	s.Must("heartbeat", "arm", agent)
	s.ask(message)
	s.remembers(message, "\nok 1\n")
	s.waitIdle()
}
