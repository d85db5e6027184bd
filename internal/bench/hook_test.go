package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/heartbeat/heartbeat/internal/rig"
	"github.com/heartbeat/heartbeat/tick"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A hooked agent has an owner, and hooks that can be called as Claude Code would.
type hooked struct {
	*rig.Sandbox
	store tick.Store
	log   string
}

func newHooked(b *testing.B) hooked {
	b.Helper()
	s := rig.New(b)
	pid := strconv.Itoa(os.Getpid())
	s.Must("heartbeat", "add", "brian", "--harness", "claude-code", "--session", "s", "--pid", pid)
	s.Setenv("CLAUDE_PID", pid)
	s.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	return hooked{s, tick.Store{Dir: filepath.Join(s.HeartbeatHome(), "state", "brian")}, s.Write("log.jsonl", "")}
}

// prompt returns the call of the hook for a prompt.
func (h hooked) prompt(text string) *exec.Cmd {
	input, err := os.Open(h.WriteJSON("event.json", map[string]string{
		"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": h.Work, "transcript_path": h.log,
		"permission_mode": "default", "prompt": text,
	}))
	if err != nil {
		h.TB().Fatal(err)
	}
	h.TB().Cleanup(func() { _ = input.Close() })
	cmd := h.Command("heartbeat", "hook", "claude-code", "--agent", "brian", "--home", h.HeartbeatHome())
	cmd.Stdin = input
	return cmd
}

// beat returns the call of the hook for a new beat.
func (h hooked) beat() *exec.Cmd {
	var stamp tick.Stamp
	err := h.store.Update(h.TB().Context(), func(s *tick.State) error {
		if s.Tick.N != s.Ledger.Sent.N {
			h.TB().Fatal("the last beat did not tick")
		}
		stamp = s.Issue(tick.Beat, tick.Now())
		return nil
	})
	if err != nil {
		h.TB().Fatal(err)
	}
	return h.prompt("Wake up. " + stamp.String())
}

func BenchmarkHookOnAPrompt(b *testing.B) {
	h := newHooked(b)
	Ratio(b, 3, func() *exec.Cmd { return h.prompt("Please fix the tests.") })
}

func BenchmarkHookOnABeat(b *testing.B) { Ratio(b, 4, newHooked(b).beat) }
