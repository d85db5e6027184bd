package claude

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

func TestLookTellsIdleBusyAndDialogApart(t *testing.T) {
	s := newWorld(t).start("one")
	s.expect(tick.Idle, "")
	s.set(object{"status": "shell"}).expect(tick.Idle, "")
	if got := s.set(object{"status": "waiting", "waitingFor": "permission prompt"}).expect(tick.Obstructed, tick.Dialog); !strings.Contains(got.Detail, "permission prompt") {
		t.Errorf("detail %q", got.Detail)
	}

	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	s.write(object{"type": "assistant", "timestamp": began.Add(time.Minute)}, object{"type": "api-request", "timestamp": began.Add(time.Hour)})
	log := s.owner.Address[keyLog]
	subagent := filepath.Join(filepath.Dir(log), "one", "subagents", "a.jsonl")
	put(t, subagent, marshal(t, object{"type": "user", "timestamp": began.Add(2 * time.Minute)})+"\n")
	got := s.set(object{"status": "busy", "statusUpdatedAt": began.UnixMilli()}).expect(tick.Working, "")
	if !got.Since.Equal(began) || !got.Progress.Equal(began.Add(2*time.Minute)) {
		t.Errorf("since %v, progress %v", got.Since, got.Progress)
	}
}

func TestAStoppedProcessIsNotBusy(t *testing.T) {
	s := newWorld(t).start("one").set(object{"status": "busy"})
	must(t, s.cmd.Process.Signal(syscall.SIGSTOP))
	for info := (proc.Info{}); !info.Stopped; time.Sleep(time.Millisecond) {
		var err error
		info, err = proc.Lookup(s.owner.PID)
		must(t, err)
	}
	s.expect(tick.Idle, "")
}

func TestAStatusThatCannotBeReadIsNeverIdle(t *testing.T) {
	for title, damage := range map[string]func(*session){
		"missing":       func(s *session) { must(t, os.Remove(s.statusFile())) },
		"not JSON":      func(s *session) { put(t, s.statusFile(), "{") },
		"renamed field": func(s *session) { s.set(object{"sessionId": nil, "session": "one"}) },
		"new type":      func(s *session) { s.set(object{"status": 3}) },
		"new status":    func(s *session) { s.set(object{"status": "pondering"}) },
		"no status":     func(s *session) { s.set(object{"status": nil}) },
		"left behind":   func(s *session) { s.set(object{"procStart": "1", "startedAt": 1}) },
	} {
		s := newWorld(t).start("one")
		damage(s)
		if got := s.look(); got.Activity != tick.Working && got.Activity != tick.Unseen {
			t.Errorf("%s, at once: %+v", title, got.Presence)
		}
		got := look(t.Context(), s.site, s.owner, time.Now().Add(time.Minute))
		if got.Activity != tick.Unseen || got.Reason != tick.Unreadable {
			t.Errorf("%s, later: %+v", title, got.Presence)
		}
	}
}

// expectAt checks the activity that a look gives at another time.
func (s *session) expectAt(now time.Time, activity tick.Activity) {
	s.Helper()
	if got := look(s.Context(), s.site, s.owner, now); got.Activity != activity || got.MovedTo != nil {
		s.Errorf("look gives %+v, want activity %d", got, activity)
	}
}

func TestStartingAndEndingAreNoAlarm(t *testing.T) {
	s := newWorld(t).start("one")
	must(t, os.Remove(s.statusFile()))
	info, err := proc.Lookup(s.owner.PID)
	must(t, err)
	long := time.Now().Add(time.Hour)
	must(t, os.Chtimes(statusDir(s.config), long, long))
	s.expectAt(info.StartTime().Add(time.Second), tick.Working)
	s.expectAt(long.Add(time.Second), tick.Working)
	s.expectAt(long.Add(time.Minute), tick.Unseen)
}

func TestAConversationIsAbsentOnceItsProcessEndsOrTurnsToAnother(t *testing.T) {
	s, now := newWorld(t).start("one"), time.Now()
	s.set(object{"sessionId": "other", "sessionSince": now.UnixMilli()})
	s.expectAt(now, tick.Working)
	s.set(object{"updatedAt": now.Add(time.Minute).UnixMilli()})
	s.expectAt(now.Add(time.Minute), tick.Absent)

	s.set(object{"sessionId": "one"}).kill()
	s.expect(tick.Absent, tick.ProcessEnded)
	s.job("j", object{"resumeSessionId": "one", "state": "crashed", "updatedAt": now})
	s.expectAt(now, tick.Working)
	s.expectAt(now.Add(time.Minute), tick.Absent)
}

func TestLookFollowsAConversationToTheBackground(t *testing.T) {
	now := time.Now()
	for title, leave := range map[string]func(*session){
		"parked": func(s *session) { s.set(object{"parkedJobId": "j", "updatedAt": now.UnixMilli()}) },
		"ended":  func(s *session) { s.handOver("two", now); s.kill() },
	} {
		w := newWorld(t)
		old := w.start("one")
		old.owner.Address[keyMode], old.owner.Address["tmux_pane"] = "plan", "%1"
		leave(old)
		w.start("spare").set(object{"kind": "bg", "jobId": "s", "spare": true})
		old.expectAt(now.Add(20*time.Second), tick.Working)
		old.expectAt(now.Add(time.Minute), tick.Absent)

		next := w.start("two").set(object{"kind": "bg", "jobId": "j"})
		next.write(object{})
		to := old.expect(tick.Working, harness.Transient).MovedTo
		if to == nil || to.Session != next.owner.Session || to.Address[keyLog] != next.owner.Address[keyLog] ||
			to.Address[keyMode] != "plan" || to.Address["tmux_pane"] != "" {
			t.Errorf("%s: moved to %#v", title, to)
		}
	}
}

func TestAHandoverFromBeforeAResumeIsNotFollowed(t *testing.T) {
	w := newWorld(t)
	s := w.start("one")
	w.start("two")
	s.handOver("two", time.Now())
	s.write(object{"type": "assistant"})
	s.kill()
	s.expectAt(time.Now(), tick.Absent)
}

func TestAnOwnerKnownOnlyByItsIdIsFound(t *testing.T) {
	s := newWorld(t).start("one")
	want := s.owner.Session
	s.owner = tick.Owner{Session: tick.Session{ID: "one"}}
	if to := s.look().MovedTo; to == nil || to.Session != want {
		t.Errorf("moved to %v", to)
	}
}

func TestConversationsAreThoseThatAPersonHasInTheFolder(t *testing.T) {
	w := newWorld(t)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(w.site.Dir, link))
	want := w.start("one").set(object{"cwd": link})
	w.start("elsewhere").set(object{"cwd": t.TempDir()})
	w.start("headless").set(object{"entrypoint": "sdk-cli"})
	w.start("spare").set(object{"kind": "bg", "spare": true})
	w.start("parked").set(object{"parkedJobId": "j"})
	w.start("reused").set(object{"procStart": "1", "startedAt": 1})
	w.start("killed").kill()
	got, err := Harness{}.Conversations(t.Context(), w.site)
	if err != nil || len(got) != 1 || got[0].Session != want.owner.Session {
		t.Errorf("got %v, %v", got, err)
	}

	t.Setenv(configVar, t.TempDir())
	if got, err := (Harness{}).Conversations(t.Context(), w.site); len(got) > 0 || err != nil {
		t.Errorf("under another config folder: %v, %v", got, err)
	}
}

func TestTheCallerIsTheConversationThatItsProcessRunsNow(t *testing.T) {
	s := newWorld(t).start("one")
	if o, ok := (Harness{}).Caller(); ok {
		t.Errorf("outside any conversation: %v", o)
	}
	s.enter()
	t.Setenv(sessionVar, "before a clear")
	if o, ok := (Harness{}).Caller(); !ok || o.Session != s.owner.Session {
		t.Errorf("inside: %v, %v", o, ok)
	}
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	if o, ok := (Harness{}).Caller(); ok {
		t.Errorf("in a headless run: %v", o)
	}
}

func TestAConversationThatNeverNamedItsProcessIsNotTakenForEnded(t *testing.T) {
	s := newWorld(t).start("one")
	must(t, os.Remove(s.statusFile()))
	s.owner.Session = tick.Session{ID: "one"}
	s.expect(tick.Unseen, tick.Unreadable)
}

func TestAHeadlessRunIsFoundByItsIdOnlyIfItReadsAStream(t *testing.T) {
	w := newWorld(t)
	named := w.start("one", "-p").set(object{"entrypoint": "sdk-cli"})
	named.owner = tick.Owner{Session: tick.Session{ID: "one"}}
	named.expect(tick.Absent, tick.ProcessEnded)

	stream := w.start("one", "-p", "--input-format", "stream-json").set(object{"entrypoint": "sdk-cli"})
	if to := named.look().MovedTo; to == nil || to.Session != stream.owner.Session {
		t.Errorf("moved to %v", to)
	}
	if got, err := (Harness{}).Conversations(t.Context(), w.site); len(got) > 0 || err != nil {
		t.Errorf("it would be adopted unasked: %v, %v", got, err)
	}
}
