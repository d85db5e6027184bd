package bench

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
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
func (h hooked) prompt(text string) *exec.Cmd { return h.event("UserPromptSubmit", text) }

func (h hooked) event(name, text string) *exec.Cmd {
	input, err := os.Open(h.WriteJSON("event.json", map[string]string{
		"hook_event_name": name, "prompt_id": "p", "last_assistant_message": "ok",
		"session_id": "s", "cwd": h.Work, "transcript_path": h.log,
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

// The end of a beat's turn is the only event at which the owner's log is read.
func BenchmarkHookWithALargeLogAndManyAgents(b *testing.B) {
	small, large := newHooked(b), newHooked(b)
	small.fillLog(1 << 20)
	large.fillLog(1 << 30)
	for i := range 10_000 {
		name := "agent-" + strconv.Itoa(i)
		err := errors.Join(
			os.WriteFile(filepath.Join(large.HeartbeatHome(), "agents", name+".toml"), []byte(`harness = "claude-code"`), 0o600),
			os.Mkdir(filepath.Join(large.HeartbeatHome(), "state", name), 0o700),
		)
		if err != nil {
			b.Fatal(err)
		}
	}
	syscall.Sync()

	times := map[hooked][]time.Duration{}
	for range 200 {
		for _, h := range []hooked{small, large} {
			times[h] = append(times[h], Time(b, h.prompt("Hello."))+Time(b, h.beat())+Time(b, h.event("Stop", "")))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(Millis(Median(times[small])), "ms-small")
	b.ReportMetric(float64(Median(times[large]))/float64(Median(times[small])), "x-small")
	b.ReportMetric(1.2, "x-target")
}

// fillLog writes a conversation of about so many bytes, whose last turn is ours.
func (h hooked) fillLog(size int) {
	turn := func(id string) string {
		return `{"type":"user","promptId":"` + id + `","promptSource":"system","turnOrigin":"peer","message":{"content":"` + strings.Repeat("word ", 200) + `"}}
{"type":"assistant","message":{"id":"m","stop_reason":"end_turn","content":[{"type":"text","text":"ok"}],"usage":{"input_tokens":1,"output_tokens":1}}}
`
	}
	log, err := os.Create(h.log)
	if err != nil {
		h.TB().Fatal(err)
	}
	defer log.Close()
	chunk := strings.Repeat(turn("old"), 1000)
	for written := 0; written < size && err == nil; written += len(chunk) {
		_, err = log.WriteString(chunk)
	}
	if _, last := log.WriteString(turn("p")); err != nil || last != nil {
		h.TB().Fatal(err, last)
	}
}
