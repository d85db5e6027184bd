package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

const (
	agent      = "brian"
	cadence    = 2 * time.Second
	promptFile = "HEARTBEAT.md"
	beatMark   = "[heartbeat " + agent + " "
	testMark   = "[test " + agent + " "
)

// A suite takes one conversation through the steps. Between two steps the
// conversation is idle and the agent is paused, so that no beat interferes with
// the keys that the test presses.
type suite struct {
	*rig.Sandbox
	t      *testing.T
	traits harness.Traits
	finder bool // the harness is a harness.Finder
	wirer  bool // the harness is a harness.Wirer
	driver Driver
	model  *model.Model
	// Each of these is the driver, or nil.
	standing Standing
	limited  Limited
	terminal Terminal
	watched  Watched
	headless Headless

	daemons []*rig.Process
	session string
	before  map[string]string // the driver's files, as they were before add
}

func (s *suite) agentFile() string {
	return filepath.Join(s.HeartbeatHome(), "agents", agent+".toml")
}

// set changes one key of the agent's file.
func (s *suite) set(key string, value any) {
	s.t.Helper()
	text, err := config.Set(s.Read(s.agentFile()), key, value)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Write(s.agentFile(), text)
}

func (s *suite) pause()  { s.Must("heartbeat", "pause", agent) }
func (s *suite) resume() { s.Must("heartbeat", "resume", agent) }

// drain pauses the agent, sends a test wake and waits for the end of its turn. The
// test's receipt shows that every earlier message has arrived.
func (s *suite) drain() {
	s.t.Helper()
	s.pause()
	tests := len(s.model.Prompted(testMark))
	if r := s.sendTest(); r.Status != 0 {
		s.t.Fatalf("test-wake: %v", r)
	}
	// The receipt comes before the turn starts, and the screen looks idle until it
	// draws the turn.
	s.Eventually("the test to reach the model", func() bool { return len(s.model.Prompted(testMark)) > tests })
	if s.terminal != nil {
		s.Eventually("the test's answer on the screen", func() bool {
			return strings.Contains(s.terminal.Pane().Screen(), fmt.Sprint("ok ", len(s.model.Requests())))
		})
	}
	s.waitIdle()
}

// sendTest runs test-wake until the test is delivered.
func (s *suite) sendTest() (r rig.Result) {
	s.t.Helper()
	s.Eventually("a test to get past the last beat's turn", func() bool {
		s.waitIdle()
		r = s.Run("watchdog", "test-wake", agent, "--timeout", "80s")
		return !strings.Contains(r.Stderr, "not delivered")
	})
	return r
}

func (s *suite) waitReason(verdict, reason string) rig.AgentStatus {
	s.t.Helper()
	return s.WaitStatus(agent, verdict+", "+reason, func(a rig.AgentStatus) bool { return a.Verdict == verdict && a.Reason == reason })
}

func (s *suite) alertFile() string { return filepath.Join(s.Root, "alerts") }

// waitAlert waits until on_alert has been given an alert with a reason, and returns its detail.
func (s *suite) waitAlert(reason string) (detail string) {
	s.t.Helper()
	s.Eventually("an alert for "+reason, func() bool {
		text, _ := os.ReadFile(s.alertFile()) // there is none before the first alert
		for alerts := json.NewDecoder(bytes.NewReader(text)); ; {
			var alert struct{ Kind, Reason, Detail string }
			if alerts.Decode(&alert) != nil {
				return false
			}
			if detail = alert.Detail; alert.Reason == reason && alert.Kind != "all-clear" {
				return true
			}
		}
	})
	return detail
}

func (s *suite) waitIdle() {
	switch {
	case s.terminal != nil:
		s.terminal.WaitIdle()
	case s.headless != nil:
		s.Eventually("the turn's processes to end", func() bool { return len(s.others()) == 0 })
	}
}

func (s *suite) startDaemons() {
	s.daemons = []*rig.Process{s.Start("heartbeat", "run"), s.Start("watchdog", "run")}
}

// nextTick lets beats flow until one more has ticked in the conversation.
func (s *suite) nextTick() rig.AgentStatus {
	s.t.Helper()
	last := s.StatusOf(agent).LastTick
	s.resume()
	a := s.WaitStatus(agent, "a new tick", func(a rig.AgentStatus) bool { return a.Verdict == "alive" && a.LastTick.After(last) })
	if s.session == "" { // the first beat has started it
		s.session = a.Owner.Session
	}
	if a.Owner.Session != s.session || len(a.Strays) > 0 {
		s.t.Fatalf("want session %q as the owner and no stray, got %+v", s.session, a)
	}
	return a
}

// beats counts the beats that have reached the model.
func (s *suite) beats() (n int) {
	for _, r := range s.model.Requests() {
		n += strings.Count(r.Prompt(), beatMark)
	}
	return n
}

// An entry is a line of the journal.
type entry struct {
	Time          time.Time
	Event, Reason string
}

// skips counts the beats that the scheduler has passed over for a reason.
func (s *suite) skips(reason string) int {
	s.t.Helper()
	return s.count(func(e entry) bool { return e.Event == "skip" && e.Reason == reason })
}

func (s *suite) count(matches func(entry) bool) (n int) {
	s.t.Helper()
	for line := range strings.Lines(s.Must("watchdog", "log", agent, "--json")) {
		var e entry
		if json.Unmarshal([]byte(line), &e) == nil && matches(e) {
			n++
		}
	}
	return n
}

// staysBlocked lets three beats fall due, and checks that none gets in.
func (s *suite) staysBlocked(reason string) rig.AgentStatus {
	s.t.Helper()
	beats, skips := s.beats(), s.skips(reason)
	s.resume()
	s.Eventually("three beats to be skipped for the "+reason, func() bool { return s.skips(reason) >= skips+3 || s.beats() != beats })
	if n := s.beats() - beats; n != 0 {
		s.t.Fatalf("%d beats got past the %s", n, reason)
	}
	defer s.pause()
	return s.waitReason("blocked", reason)
}

// longPrompt returns 8,000 characters in several scripts. No two lines are the
// same, so that a lost one is noticed.
func longPrompt(title string) string {
	const length = 8000
	text := title
	for line := 1; len([]rune(text)) < length; line++ {
		text += fmt.Sprintf("\n%d. Prüfe die Größe → 日本語の行, строка, \"quotes\" & $HOME `ticks` 🦉 fin", line)
	}
	return string([]rune(text)[:length-1]) + "é"
}

// files returns the text of everything at or under the driver's paths.
func (s *suite) files() map[string]string {
	s.t.Helper()
	found := map[string]string{}
	if s.standing == nil {
		return found
	}
	for _, root := range s.standing.Files() {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			found[path] = entry.Type().String()
			if entry.Type().IsRegular() {
				found[path] = s.Read(path)
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.t.Fatal(err)
		}
	}
	return found
}
