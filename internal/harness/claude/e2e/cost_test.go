package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
	"github.com/heartbeat/heartbeat/tick"
)

const closedGate = `gate = ["false"]`

// prose returns n characters in lines that differ, so that no loss can hide.
func prose(word string, n int) string {
	var text strings.Builder
	for i := 0; text.Len() < n; i++ {
		fmt.Fprintf(&text, "%s %04d: look at the queue, and say what waits.\n", word, i)
	}
	return text.String()[:n-1] + "."
}

// longPrompt gives the agent a prompt of 8,000 characters, and returns it with its setting.
func (w *world) longPrompt() (text, setting string) {
	text = prose("Step", 8000)
	w.Write("HEARTBEAT.md", text)
	return text, `prompt = "HEARTBEAT.md"`
}

func (w *world) lastRequest() model.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

func TestShortBeatsAddAnEighthOfTheTextOrLess(t *testing.T) {
	const beats = 48
	t.Parallel()
	// Everything that the model is shown counts, Claude Code's own framing included.
	added := func(t *testing.T, repeat string) int {
		t.Helper()
		w := newWorld(t)
		_, prompt := w.longPrompt()
		w.add(hourly, prompt, fmt.Sprintf("repeat = %q", repeat))
		session := w.claude.Start()
		w.awaitOwner(session, w.status().Generation)
		before, id := len(session.Say("hello").Text()), session.SessionID()
		for range beats {
			w.beat(id, 0)
			session.WaitState("idle")
		}
		text := w.lastRequest().Text()
		if n := strings.Count(text, beatMark); n != beats {
			t.Fatalf("the conversation holds %d beats", n)
		}
		return len(text) - before
	}

	var short, full int
	t.Cleanup(func() { // runs once both have ended
		if short > 0 && full > 0 {
			t.Logf("%d beats added %d bytes, against %d: %.1f times less", beats, short, full, float64(full)/float64(short))
			if full < 8*short {
				t.Error("that is under 8 times")
			}
		}
	})
	t.Run("short", func(t *testing.T) { short = added(t, "short") })
	t.Run("full", func(t *testing.T) { full = added(t, "full") })
}

func TestAClosedGateTicksWithNoModelCall(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"inbox", "doorbell"} {
		t.Run(route, func(t *testing.T) {
			w := newWorld(t)
			w.add(lax, closedGate, fmt.Sprintf("route = %q", route))
			w.Must("heartbeat", "room", "init")
			session := w.claude.Start()
			session.Type("half a thought")
			session.WaitScreen("half a thought")
			w.Must("heartbeat", "room", "todo", "noted between two probes")
			w.Start("heartbeat", "run")
			w.await(w.await(w.await(0, entry{Event: "tick"}), entry{Event: "tick"}), entry{Event: "tick"})
			w.awaitVerdict("alive", "")
			if n := len(w.model.Requests()); n > 0 {
				t.Fatalf("the model was called %d times", n)
			}

			session.Press("Enter")
			text := w.model.WaitPrompt("half a thought").Text()
			if strings.Contains(text, beatMark) || strings.Contains(text, "nothing to do") {
				t.Error("a probe left a trace in the conversation")
			}
			if !strings.Contains(text, "noted between two probes") {
				t.Error("a probe used up the briefing")
			}
		})
	}
}

func TestAProbeSwallowsNothingThatIsQueuedWithIt(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"inbox", "doorbell"} {
		// freeze returns a stopped conversation for which a probe waits.
		freeze := func(t *testing.T, settings string) (*world, func(string), func()) {
			t.Helper()
			w := newWorld(t)
			w.add(settings, closedGate, fmt.Sprintf("route = %q", route))
			// Stopped as a pane's own process, it would be woken again by tmux.
			pane := w.Pane("sh", "-c", "claude --permission-mode=manual; exit")
			pane.WaitScreen("❯")
			w.Start("heartbeat", "run")
			w.await(0, entry{Event: "tick"})
			pid := w.status().Owner.PID
			pane.WaitScreen("the model was not called")
			w.signal(pid, syscall.SIGSTOP)
			w.await(w.mark(), entry{Event: "beat", Reason: string(tick.Probe)})
			submit := func(text string) {
				pane.Paste(text)
				pane.Press("Enter")
			}
			return w, submit, func() { w.signal(pid, syscall.SIGCONT) }
		}
		t.Run("a wake by "+route, func(t *testing.T) {
			w, _, thaw := freeze(t, "every = \"3s\"\ngrace = \"2s\"")
			w.Start("watchdog", "run")
			mark := w.await(0, entry{Event: "wake"})
			thaw()
			w.await(mark, entry{Event: "receipt"})
			w.model.WaitPrompt(wakeMark)
		})
		t.Run("a human, by "+route, func(t *testing.T) {
			w, submit, thaw := freeze(t, lax)
			mark := w.mark()
			submit("are you there")
			thaw()
			w.await(mark, entry{Event: "tick"})
			w.model.WaitPrompt("are you there")
		})
	}
}

func TestABeatsTokensComeFromTheLog(t *testing.T) {
	w := newWorld(t)
	w.add(hourly, fmt.Sprintf("timezone = %q", rig.Midday()))
	session := w.claude.Start()
	session.Say("this turn is no beat")
	w.model.SetUsage(model.Usage{Input: 11, Cached: 700, Output: 3})
	w.model.CallOnce(beatMark, "Read", map[string]any{"file_path": w.Write("note.txt", "x")})
	w.beatReaches(session, 1)

	type report struct {
		Agents []struct {
			Today tick.Tokens `json:"tokens_today"`
		}
	}
	got := decodeAll[report](w.Run("watchdog", "status", "--json").Stdout)[0].Agents[0].Today
	if want := (tick.Tokens{Input: 22, Cached: 1400, Output: 6}); got != want {
		t.Errorf("a beat of two model calls cost %+v, want %+v", got, want)
	}
}
