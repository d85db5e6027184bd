package survival

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// memoryCap is what no input may make a program exceed.
const memoryCap = 96 << 20

// capped runs a program, and fails the test if it grows past the cap.
func capped(s *rig.Sandbox, stdin io.Reader, program string, args ...string) (output string, status int) {
	cmd := s.Command(program, args...)
	cmd.Stdin = stdin
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.TB().Fatal(err)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		// The figure includes our own peak, from before the exec.
		var own syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own)
		if peak <= own.Maxrss {
			peak = 0
		}
		peak <<= 10
	}
	if peak > memoryCap {
		s.TB().Errorf("%s %s grew to %d MiB", program, args, peak>>20)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// endless is one line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestAHugeFileIsRefusedByName(t *testing.T) {
	for file, want := range map[string]string{
		"agents/loop.toml":         "larger than",
		"config.toml":              "larger than",
		"HEARTBEAT.md":             "larger than",
		"state/loop/lease.json":    "damaged",
		"state/loop/ledger.json":   "damaged",
		"state/loop/journal.jsonl": "", // a line that cannot be read is passed over
	} {
		t.Run(file, func(t *testing.T) {
			s := rig.New(t)
			s.Write(filepath.Join(s.HeartbeatHome(), "HEARTBEAT.md"), "A prompt.")
			s.Must("heartbeat", "add", "loop", "--dir", s.HeartbeatHome(), "--prompt", "HEARTBEAT.md", "--", "heartbeat", "tick")
			path := s.Write(filepath.Join(s.HeartbeatHome(), file), "")
			if err := os.Truncate(path, 1<<30); err != nil {
				t.Fatal(err)
			}
			out, _ := capped(s, nil, "watchdog", "status", "--json")
			if want != "" && (!strings.Contains(out, want) || !strings.Contains(out, filepath.Base(file))) {
				t.Errorf("status does not say that it is %s: %s", want, out)
			}
			capped(s, nil, "watchdog", "status")
			if out, status := capped(s, nil, "watchdog", "log"); status != 0 {
				t.Errorf("log exited %d: %s", status, out)
			}
		})
	}
}

func TestEndlessInputIsRefusedAndThePromptGoesThrough(t *testing.T) {
	s := rig.New(t)
	s.Must("heartbeat", "add", "hooked", "--harness", "claude-code")
	event := io.MultiReader(strings.NewReader(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"`), endless{})
	if out, status := capped(s, event, "heartbeat", "hook", "claude-code"); status != 0 || !strings.HasPrefix(out, "heartbeat hook: ") {
		t.Errorf("the hook exited %d: %s", status, out)
	}
	if out, status := capped(s, endless{}, "heartbeat", "tick"); status != 1 || !strings.Contains(out, "not counted") {
		t.Errorf("tick exited %d: %s", status, out)
	}
}

func TestOnlyTheNewestStraysAreKept(t *testing.T) {
	s := rig.New(t)
	s.Must("heartbeat", "add", "loop", "--session", "owner", "--", "heartbeat", "tick")
	for i := range 40 {
		s.RunInput("[heartbeat loop amber-owl gen=1 key=0]", "heartbeat", "tick", "--session", strconv.Itoa(i))
	}
	if strays := s.StatusOf("loop").Strays; len(strays) != 32 || strays[31].Session != "39" {
		t.Errorf("status lists %+v", strays)
	}
}

func TestTooManyAgentsAreRefused(t *testing.T) {
	s := rig.New(t)
	s.Must("heartbeat", "add", "loop", "--", "heartbeat", "tick", "loop")
	file := home.Dir(s.HeartbeatHome()).AgentFile
	crowd := func(from, to int) {
		for i := from; i < to; i++ {
			if err := os.Link(file("loop"), file(fmt.Sprint("a", i))); err != nil {
				t.Fatal(err)
			}
		}
	}
	crowd(1, home.MaxAgents)
	if out, status := capped(s, nil, "heartbeat", "add", "more", "--", "heartbeat", "tick"); status != 2 || !strings.Contains(out, "20000 agents") {
		t.Errorf("add exited %d: %s", status, out)
	}
	crowd(home.MaxAgents, home.MaxAgents+1)
	if out, status := capped(s, nil, "watchdog", "status"); status != 2 || !strings.Contains(out, "20000 agents") {
		t.Errorf("status exited %d: %s", status, out)
	}
	s.Must("heartbeat", "now", "loop")
}
