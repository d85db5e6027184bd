package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/files"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	spawned = "claimed-spare j (shell)"
	retired = "retire j: idle-prompt, idle 61m"
	done    = "settled j (done)"
	killed  = "settled j (killed)"
)

// endedJob returns a background conversation whose process has ended, after these
// lines in the service's log.
func endedJob(t *testing.T, events ...string) *session {
	t.Helper()
	s := newWorld(t).start("one")
	s.job("j", object{"resumeSessionId": "one", "state": "done", "respawnFlags": []string{"--permission-mode=manual"}})
	s.job("k", object{"resumeSessionId": "another"})
	var log strings.Builder
	for _, event := range events {
		fmt.Fprintf(&log, "[%s] [bg] bg %s\n", time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), event)
	}
	put(t, filepath.Join(s.config, "daemon.log"), log.String())
	s.kill()
	long := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(statusDir(s.config), long, long))
	return s
}

func TestTheServiceHasAMomentToSayWhyAJobEnded(t *testing.T) {
	s := endedJob(t, spawned)
	must(t, os.Remove(s.statusFile()))
	removed := files.ModTime(statusDir(s.config))
	s.expectAt(removed, tick.Working)
	s.expectAt(removed.Add(settleTime), tick.Absent)
}

func TestOnlyAJobThatWasStoppedForBeingIdleIsAtRest(t *testing.T) {
	for _, c := range []struct {
		events     []string
		now, later tick.Activity
	}{
		{[]string{spawned, retired}, tick.Idle, tick.Idle},
		{[]string{spawned, retired, done, "settled k (killed)"}, tick.Idle, tick.Idle},
		{[]string{retired, done, spawned}, tick.Working, tick.Absent},
		{nil, tick.Absent, tick.Absent},
		{[]string{spawned, "retire k: settled, idle 61m", done}, tick.Absent, tick.Absent},
		{[]string{retired, done, spawned, killed}, tick.Absent, tick.Absent},
		{[]string{retired, done, spawned, done}, tick.Absent, tick.Absent},
		{[]string{retired, done, spawned, spawned}, tick.Absent, tick.Absent},
	} {
		t.Run(fmt.Sprint(c.events), func(t *testing.T) {
			s := endedJob(t, c.events...)
			s.expectAt(time.Now(), c.now)
			s.expectAt(time.Now().Add(time.Hour), c.later)
		})
	}
}

func TestAJobThatWouldComeBackWiderOrThatHasLeftForATerminalIsNotAtRest(t *testing.T) {
	for key, value := range map[string]string{keyMode: "plan", keyLimits: "--tools", keyKind: interactiveKind} {
		s := endedJob(t, retired, done)
		s.owner.Address[key] = value
		s.expect(tick.Absent, tick.ProcessEnded)
	}
}

func TestAJobThatIsBackFromRestIsFollowedAndNotStartedAgain(t *testing.T) {
	s := endedJob(t, retired, done, spawned)
	next := s.start("one").set(object{"kind": backgroundKind, "jobId": "j"})
	next.hook(onStart, harness.Reply{})
	if to := s.expect(tick.Idle, harness.Resting).MovedTo; to == nil || to.Session != next.owner.Session {
		t.Errorf("moved to %v", to)
	}
	t.Setenv("PATH", t.TempDir())
	if got, err := (respawn{s.site, s.owner}).start(t.Context()); err != nil || got.PID != next.owner.PID {
		t.Errorf("got process %d, %v", got.PID, err)
	}
}
