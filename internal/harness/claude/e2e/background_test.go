package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
)

// awaitSpare opens the agent view, and waits until the spare session that it starts
// has run its start hooks, which install a doorbell.
func (w *world) awaitSpare() {
	w.t.Helper()
	w.Pane("claude", "agents")
	w.Eventually("a spare session", func() bool {
		paths, _ := filepath.Glob(filepath.Join(w.claude.Config, "sessions", "*.json"))
		for _, path := range paths {
			for _, r := range decodeAll[claudetest.Report](w.Run("cat", path).Stdout) {
				if bells, _ := filepath.Glob(w.stateFile(fmt.Sprintf("doorbell/%d-*/bell", r.PID))); r.Spare && bells != nil {
					return true
				}
			}
		}
		return false
	})
}

func TestABackgroundConversationIsAdoptedAtOnceAndASpareNever(t *testing.T) {
	w := newWorld(t)
	w.add(hourly)
	w.awaitSpare()
	w.awaitVerdict("starting", "no-owner")

	// With no daemon running, only the hook can adopt it.
	w.Must("claude", "--bg", "--permission-mode=manual")
	started := w.claude.WaitBackground()
	w.await(0, entry{Event: "handover", Reason: "adopted", Session: started.SessionID})
	w.startDaemons()
	w.await(0, entry{Event: "answer", Session: started.SessionID})
}

func TestAConversationThatIsStoppedForBeingIdleRestsUntilTheNextBeat(t *testing.T) {
	t.Parallel()
	for route, mode := range map[string]string{"inbox": "--permission-mode=manual", "doorbell": claudetest.Bypass} {
		t.Run(route, func(t *testing.T) {
			w := newWorld(t)
			w.claude.StopIdleJobsSoon()
			w.add(hourly, `on_new_session = "adopt"`)
			w.startDaemons()
			w.Must("claude", "--bg", mode)
			old := w.claude.WaitBackground()
			mark := w.await(0, entry{Event: "answer", Session: old.SessionID})

			// The service looks once a minute, so this takes longer than one wait may.
			began := time.Now()
			for range 4 {
				began = began.Add(time.Minute)
				w.Eventually("the stop, or the next minute", func() bool { return w.claude.Background() == nil || time.Now().After(began) })
			}
			if live := w.claude.Background(); live != nil {
				t.Fatalf("the service has not stopped %+v", live)
			}
			w.claude.Start().Say("an owner at rest has not ended")
			if got := w.status(); got.Verdict != "alive" || got.Owner.PID != old.PID {
				t.Fatalf("at rest: %+v", got)
			}

			w.beat(old.SessionID, 1)
			if got := w.WaitVerdict(name, "alive"); got.Owner.PID != w.claude.WaitBackground().PID {
				t.Errorf("after the beat: %+v", got)
			}
			w.none(mark, "incident", "revive", "stray", "failed")
			if beats := w.count(mark, entry{Event: "beat"}); beats != 1 || w.Exists(w.alertFile()) {
				t.Errorf("%d beats were sent, want 1, and no alert", beats)
			}

			// A stop by hand is no rest.
			w.Must("claude", "stop", old.Job)
			w.awaitAlert("trouble", "gone")
		})
	}
}

func TestASessionThatReadsAStreamIsKeptAwakeOnceItIsNamed(t *testing.T) {
	w := newWorld(t)
	const id = "11111111-1111-4111-8111-111111111111"
	cmd := w.Command("claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--session-id", id)
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stream := w.StartCommand(cmd)
	if _, err := io.WriteString(input, `{"type":"user","message":{"role":"user","content":"hello"}}`+"\n"); err != nil {
		t.Fatal(err)
	}
	w.model.WaitPrompt("hello")

	w.Must("heartbeat", "add", name, "--session", id)
	if got := w.status(); got.Verdict == "gone" {
		t.Fatalf("after add: %+v", got)
	}
	w.startDaemons()
	w.await(0, entry{Event: "answer", Session: id})
	if got := w.WaitVerdict(name, "alive"); got.Owner.PID != stream.PID {
		t.Errorf("the session is process %d: %+v", stream.PID, got)
	}
	w.none(0, "incident", "stray")

	input.Close()
	w.awaitVerdict("gone", "process-ended")
}
