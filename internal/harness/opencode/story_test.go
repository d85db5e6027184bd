package opencode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

const (
	agent  = "brian"
	answer = `"event":"answer"` // in the journal
)

// A story is one agent whose beats are all sent by hand. OpenCode is slow to
// start, so each story takes one process through many steps.
type story struct {
	*rig.Sandbox
	*opencodetest.OpenCode
	t       *testing.T
	program string // what the plugin calls: a link that the test may replace
}

func newStory(t *testing.T) *story {
	t.Helper()
	sandbox := rig.New(t)
	s := &story{sandbox, opencodetest.New(sandbox), t, filepath.Join(sandbox.Root, "heartbeat")}
	if err := os.Symlink(s.Binary("heartbeat"), s.program); err != nil {
		t.Fatal(err)
	}
	s.Write("HEARTBEAT.md", wholePrompt)
	s.Must(s.program, "add", agent, "--harness", "opencode", "--every", "1h", "--prompt", "HEARTBEAT.md")
	return s
}

// wholePrompt is too long for a short beat.
var wholePrompt = "Water the ferns." + strings.Repeat(" Then look at the sky.", 30)

func (s *story) step(shows string) { s.t.Log(time.Now().Format(time.TimeOnly), shows) }

// allowProgram makes the program executable, which a file that the test wrote is not.
func (s *story) allowProgram() {
	s.t.Helper()
	if err := os.Chmod(s.program, 0o700); err != nil {
		s.t.Fatal(err)
	}
}

// count returns how many entries of the journal hold text.
func (s *story) count(text string) int {
	return strings.Count(s.Must("watchdog", "log", "--json"), text)
}

// send sends a beat as soon as the conversation takes one.
func (s *story) send() {
	s.t.Helper()
	s.Eventually("a beat to be sent", func() bool { return s.Run("heartbeat", "now", agent).Status == 0 })
}

// beat sends a beat, waits for its answer, and returns what the model got.
func (s *story) beat() model.Request {
	s.t.Helper()
	before := s.count(answer)
	s.send()
	s.Eventually("the beat's answer", func() bool { return s.count(answer) > before })
	beats := s.Model.Prompted("[heartbeat " + agent)
	return beats[len(beats)-1]
}

// beatsIn checks that a beat is answered in a session, and in a generation.
func (s *story) beatsIn(session string, generation int) model.Request {
	s.t.Helper()
	s.WaitStatus(agent, "the owner "+session, func(a rig.AgentStatus) bool { return a.Owner.Session == session })
	r := s.beat()
	if got, a := opencodetest.Sent(r).Session, s.StatusOf(agent); got != session || a.Generation != generation || a.Verdict != "alive" {
		s.t.Fatalf("want a beat in %s at generation %d; it ran in %s, and the status is %+v", session, generation, got, a)
	}
	return r
}

// refuses checks that a beat is refused, with words that say why.
func (s *story) refuses(words string) {
	s.t.Helper()
	before := len(s.Model.Requests())
	if r := s.Run("heartbeat", "now", agent); r.Status != 1 || !strings.Contains(r.Stderr, words) || len(s.Model.Requests()) != before {
		s.t.Fatalf("want a refusal with %q, got %v", words, r)
	}
}

// waitReport waits until the plugin has caught up with what the test did.
func (s *story) waitReport(pid int, text string) {
	s.t.Helper()
	path := filepath.Join(s.HeartbeatHome(), "state", agent, "opencode", fmt.Sprint(pid, ".json"))
	s.Eventually("the plugin to report "+text, func() bool { return s.Exists(path) && strings.Contains(s.Read(path), text) })
}

// keepsMode checks that a request came from the plan agent, with the other model.
func (s *story) keepsMode(r model.Request) {
	s.t.Helper()
	if got := opencodetest.Sent(r).Model; got != opencodetest.OtherModel || !strings.Contains(r.Prompt(), "Plan mode") {
		s.t.Fatalf("the beat changed the mode or the model: %s got %q", got, r.Prompt())
	}
}
