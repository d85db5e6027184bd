package conformance

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness/pane"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func (s *suite) adopt() {
	s.before = s.files()
	s.Write(promptFile, longPrompt("The first prompt"))
	output := s.Must("heartbeat", append([]string{"add", agent, "--every", cadence.String(), "--prompt", promptFile}, s.driver.AddArgs()...)...)
	if !strings.Contains(output, "Added "+agent+": "+config.Agent{Harness: s.traits.Name, Headless: s.traits.Headless}.Kind()+" in ") {
		s.t.Fatalf("add did not recognise %s:\n%s", s.traits.Name, output)
	}
	if s.wirer && maps.Equal(s.files(), s.before) {
		s.t.Fatalf("add changed none of %q", s.standing.Files())
	}
	s.set("timezone", rig.Midday())
	s.set("grace", "1h") // a slow machine must not cause wakes
	s.set("on_alert", []string{"sh", "-c", "cat >>" + s.alertFile()})
	s.pause()
	if s.startDaemons(); s.standing != nil {
		s.session = s.standing.Connect(output)
	}
	if s.finder {
		s.WaitStatus(agent, "the owner "+s.session, func(a rig.AgentStatus) bool { return a.Owner.Session == s.session })
	}
	if a := s.StatusOf(agent); !a.LastTick.IsZero() {
		s.t.Fatalf("a tick before any beat: %+v", a)
	}
}

func (s *suite) tickOnLongPrompt() {
	s.nextTick()
	s.model.WaitPrompt(s.Read(promptFile))
	s.drain()
}

func (s *suite) testWake() {
	last := s.StatusOf(agent).LastTick
	s.drain()
	if now := s.StatusOf(agent).LastTick; !now.Equal(last) {
		s.t.Fatalf("a test moved the tick from %v to %v", last, now)
	}
}

func (s *suite) countTokens() {
	// Every reply of the mock costs the same, and each so far was to a message of ours.
	n := int64(s.beats() + len(s.model.Prompted(testMark)))
	want := rig.Tokens{Input: 100 * n, Cached: 1000 * n, Output: 10 * n}
	s.WaitStatus(agent, fmt.Sprintf("tokens_today of %+v", want), func(a rig.AgentStatus) bool { return a.Today == want })
}

func (s *suite) failAndRecover() {
	s.model.Fail(http.StatusBadRequest) // no program retries this one for long
	s.resume()
	s.WaitVerdict(agent, "failing")
	s.model.Recover()
	s.nextTick()
	s.drain()
}

// keepDraft checks that beats leave a draft alone: they bypass it, or wait if they
// would be typed.
func (s *suite) keepDraft(typed bool) {
	s.withDraft(func() {
		if typed {
			s.staysBlocked("draft")
		} else {
			s.nextTick()
			s.drain()
		}
	})
}

// withDraft types a draft, checks that it outlasts what is done meanwhile, and erases it.
func (s *suite) withDraft(meanwhile func()) {
	const draft = "Zq, half a thought"
	p := s.terminal.Pane()
	p.Type(draft)
	p.WaitScreen(draft)
	meanwhile()
	p.WaitScreen(draft)
	if len(s.model.Prompted(draft)) > 0 {
		s.t.Fatal("the draft was sent to the model")
	}
	p.Press(slices.Repeat([]string{"BSpace"}, len(draft))...)
	s.Eventually("the draft to be erased", func() bool { return !strings.Contains(p.Screen(), draft[:2]) })
}

func (s *suite) keepDialog() {
	approved := s.terminal.OpenDialog()
	before := s.beats()
	if a := s.staysBlocked("dialog"); !strings.Contains(a.Detail, "touch "+approved) {
		s.t.Fatalf("the status does not say what the dialog asks: %+v", a)
	}
	s.terminal.RefuseDialog()

	s.withoutBeats()() // so any second beat is one of those that were skipped
	s.drain()
	if n := s.beats() - before; n != 1 {
		s.t.Fatalf("%d beats followed the dialog, want 1", n)
	}
	if s.Exists(approved) {
		s.t.Fatal("the command in the dialog was approved")
	}
}

func (s *suite) beatOverTmux() {
	s.set("route", pane.RouteName)
	s.keepDraft(true)
	prompt := longPrompt("A prompt that is pasted")
	s.Write(promptFile, prompt)
	s.nextTick()
	s.model.WaitPrompt(prompt)
	s.drain()
	s.set("route", "auto")
}

func (s *suite) kill() {
	s.standing.Kill()
	s.resume()
	s.WaitVerdict(agent, "gone")
}

func (s *suite) revive() {
	before := len(s.model.Prompted(beatMark))
	s.set("revive", true)
	if pid := s.nextTick().Owner.PID; pid > 0 {
		s.t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) }) // it may have ended
	}
	s.Eventually("a beat to reach the model", func() bool { return len(s.model.Prompted(beatMark)) > before })
	const firstAnswer = "\nok 1\n"
	if !strings.Contains(s.model.Prompted(beatMark)[before].Text(), firstAnswer) {
		s.t.Fatal("the revived conversation has lost its history")
	}
}

func (s *suite) remove() {
	s.Must("heartbeat", "remove", agent)
	if after := s.files(); !maps.Equal(after, s.before) {
		s.t.Fatalf("before add:\n%q\nafter remove:\n%q", s.before, after)
	}
	if agents := s.Status().Agents; len(agents) > 0 {
		s.t.Fatalf("status still lists %+v", agents)
	}
}
