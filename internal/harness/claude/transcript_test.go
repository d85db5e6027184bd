package claude

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

func TestKinshipComesFromTheLogs(t *testing.T) {
	for title, c := range map[string]struct {
		prepare func(owner, other *session)
		want    tick.Kinship
	}{
		"no log yet":     {func(_, _ *session) {}, tick.Unrelated},
		"bystander":      {func(_, o *session) { o.write(object{"uuid": "x", "message": `quotes "uuid":"u1"`}) }, tick.Unrelated},
		"cleared":        {func(_, o *session) { o.write(object{"uuid": "x", "session_id": "one"}) }, tick.Unrelated},
		"shared records": {func(_, o *session) { o.write(object{"uuid": "u1"}, object{"uuid": "x"}) }, tick.Copy},
		"named":          {func(_, o *session) { o.write(object{"uuid": "x", "forkedFrom": object{"sessionId": "one"}}) }, tick.Copy},
		"ancestor": {func(s, o *session) {
			o.write(object{"uuid": "u1"}, object{"uuid": "u2"})
			s.write(object{"uuid": "u2", "session_id": "two-long"})
		}, tick.Unrelated},
		"continued":           {func(s, o *session) { o.write(object{"uuid": "u1"}); s.handOver("two-long", time.Now()) }, tick.Continuation},
		"continued elsewhere": {func(s, _ *session) { s.handOver("three", time.Now()) }, tick.Unrelated},
		"parked":              {func(s, _ *session) { s.set(object{"parkedJobId": "two"}) }, tick.Continuation},
	} {
		w := newWorld(t)
		owner, other := w.start("one"), w.start("two-long")
		owner.write(object{"uuid": "u1"})
		c.prepare(owner, other)
		if got := (Harness{}).Kinship(t.Context(), owner.owner, harness.Event{From: other.owner}); got != c.want {
			t.Errorf("%s: kinship %d, want %d", title, got, c.want)
		}
	}
}

func TestTheSpeakerIsReadFromTheTurnsFirstRecord(t *testing.T) {
	s := newWorld(t).start("one")
	began := func(turn, origin string) object {
		return object{"type": "user", "promptId": turn, "promptSource": "any", "turnOrigin": origin}
	}
	copied := began("never", "human")
	copied["turnPromptId"] = "in the original"
	s.write(
		began("typed", "human"), object{"type": "user", "promptId": "typed", "toolUseResult": "promptSource"},
		began("timer", "scheduled"), began("inbox", "peer"), began("bell", "task_notification"), began("old", ""), copied,
	)
	synctest.Test(t, func(t *testing.T) {
		time.AfterFunc(time.Second, func() { s.write(began("late", "human")) })
		for _, c := range []struct {
			turn string
			want harness.Speaker
		}{
			{"late", harness.Human},
			{"typed", harness.Human},
			{"timer", harness.Scheduled},
			{"inbox", harness.Machine},
			{"bell", harness.Machine},
			{"old", harness.Untold},
			{"never", harness.Untold},
		} {
			if got := (Harness{}).Speaker(t.Context(), harness.Event{From: s.owner, Turn: c.turn}); got != c.want {
				t.Errorf("%s: speaker %d, want %d", c.turn, got, c.want)
			}
		}
	})
}

func FuzzNoLogInventsASpeaker(f *testing.F) {
	f.Add(`{"type":"user","uuid":"a","promptId":"t","promptSource":"typed","turnOrigin":"human","permissionMode":"auto"}` + "\n")
	f.Add(`{"type":"continued-in","sessionId":"one","continuedInSessionId":"--help","timestamp":"2026-01-01T00:00:00Z"}` + "\n{")
	config := newWorld(f).config
	f.Fuzz(func(t *testing.T, text string) {
		o := tick.Owner{Session: tick.Session{ID: "one"}, Address: tick.Address{keyConfig: config, keyLog: filepath.Join(t.TempDir(), "log")}}
		put(t, o.Address[keyLog], text)
		Harness{}.Kinship(t.Context(), o, harness.Event{From: o})
		done, cancel := context.WithCancel(t.Context())
		cancel()
		if got := (Harness{}).Speaker(done, harness.Event{From: o, Turn: text + "!"}); got != harness.Untold {
			t.Errorf("a turn that is not in the log has speaker %d", got)
		}
		if args, _, err := resumeArgs(o); err == nil && (args[1][0] == '-' || narrowest(args[3]) != args[3]) {
			t.Errorf("the log chose the arguments %q", args)
		}
	})
}
