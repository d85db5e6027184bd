package claude

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// route returns the name of the route, or the reason why there is none.
func (s *session) route() string {
	s.Helper()
	r, err := Harness{}.Route(s.Context(), s.site, s.owner)
	if block, ok := errors.AsType[*wake.BlockedError](err); ok {
		return string(block.Reason)
	}
	must(s, err)
	return r.Name()
}

func (s *session) open() wake.Route {
	s.Helper()
	r, err := Harness{}.Route(s.Context(), s.site, s.owner)
	must(s, err)
	return r
}

func TestNoRouteOpensAHoldDialog(t *testing.T) {
	const (
		skip, held, none = "--dangerously-skip-permissions", "inbound-held", "no-route"
		accept           = `{"crossSessionInbound":"accept"}`
	)
	for title, c := range map[string]struct {
		args              []string
		user, local       string
		route             string
		prepare           func(*session)
		without, withBell string
	}{
		"default":           {without: "inbox", withBell: "inbox"},
		"bypass flag":       {args: []string{skip}, without: none, withBell: "doorbell"},
		"bypass reachable":  {args: []string{"--allow-dangerously-skip-permissions"}, without: none, withBell: "doorbell"},
		"bypass mode flag":  {args: []string{"--permission-mode=bypassPermissions"}, without: none, withBell: "doorbell"},
		"bypass by default": {user: `{"permissions":{"defaultMode":"bypassPermissions"}}`, without: none, withBell: "doorbell"},
		"bypass in address": {prepare: func(s *session) { s.owner.Address[keyMode] = bypassMode }, without: none, withBell: "doorbell"},
		"bypass in log":     {prepare: func(s *session) { s.write(object{"permissionMode": bypassMode}) }, without: none, withBell: "doorbell"},
		"bypass in job": {prepare: func(s *session) {
			s.set(object{"jobId": "j"}).job("j", object{"respawnFlags": []string{skip}})
		}, without: none, withBell: "doorbell"},
		"repository holds": {prepare: func(s *session) {
			top := filepath.Dir(s.site.Dir)
			put(s, filepath.Join(top, ".git"), "")
			put(s, localSettings(top), `{"crossSessionInbound":"hold"}`)
		}, without: held, withBell: held},
		"no inbox":          {prepare: func(s *session) { s.set(object{"messagingSocketPath": nil}) }, without: none, withBell: "doorbell"},
		"settings unread":   {user: "{oops", without: none, withBell: "doorbell"},
		"user accepts":      {args: []string{skip}, user: accept, without: "inbox", withBell: "doorbell"},
		"project accepts":   {args: []string{skip}, local: accept, without: none, withBell: "doorbell"},
		"accept is ignored": {args: []string{skip}, user: "// mine\n" + accept, without: none, withBell: "doorbell"},
		"user refuses":      {user: `{"crossSessionInbound":"refuse"}`, without: held, withBell: held},
		"project holds":     {user: accept, local: `{"crossSessionInbound":"hold"}`, without: held, withBell: held},
		"flag holds":        {args: []string{"--settings", `{"crossSessionInbound":"hold"}`}, without: held, withBell: held},
		"unknown value":     {user: `{"crossSessionInbound":true}`, without: held, withBell: held},
		"doorbell, held":    {route: "doorbell", user: `{"crossSessionInbound":"hold"}`, without: none, withBell: "doorbell"},
		"inbox, held":       {route: "inbox", user: `{"crossSessionInbound":"hold"}`, without: held, withBell: held},
		"inbox, bypass":     {route: "inbox", args: []string{skip}, without: held, withBell: held},
		"inbox, accepted":   {route: "inbox", args: []string{skip}, user: accept, without: "inbox", withBell: "inbox"},
	} {
		t.Run(title, func(t *testing.T) {
			s := newWorld(t).start("one", c.args...)
			put(t, filepath.Join(s.config, "settings.json"), c.user)
			put(t, localSettings(s.site.Dir), c.local)
			if c.route != "" {
				s.site.Route = c.route
			}
			if c.prepare != nil {
				c.prepare(s)
			}
			if got := s.route(); got != c.without {
				t.Errorf("with no doorbell: %s", got)
			}
			if c.without == held || c.without == none {
				s.expect(tick.Obstructed, tick.Reason(c.without))
			}
			s.hook(onStart, harness.Reply{})
			if got := s.route(); got != c.withBell {
				t.Errorf("with a doorbell: %s", got)
			}
		})
	}
}

// listen gives the session an inbox. A socket's path must be short.
func (s *session) listen() net.Listener {
	dir, err := os.MkdirTemp("", "")
	must(s, err)
	s.Cleanup(func() { os.RemoveAll(dir) })
	l, err := net.Listen("unix", filepath.Join(dir, "s"))
	must(s, err)
	s.Cleanup(func() { l.Close() })
	s.set(object{"messagingSocketPath": l.Addr().String()})
	return l
}

func TestTheInboxFrameIsOneLinePinnedToTheConversation(t *testing.T) {
	s := newWorld(t).start("one")
	l := s.listen()
	must(t, s.open().Send(t.Context(), wake.Message{Text: "é\n\"two\""}))
	conn, err := l.Accept()
	must(t, err)
	defer conn.Close()
	got, err := io.ReadAll(conn)
	must(t, err)
	if want := `{"type":"user","message":{"role":"user","content":"é\n\"two\""},"session_id":"one"}` + "\n"; string(got) != want {
		t.Errorf("frame %s", got)
	}
}

func TestTheSenderOfAFrameStaysUntilTheInboxHangsUp(t *testing.T) {
	s := newWorld(t).start("one")
	l, route := s.listen(), s.open()
	synctest.Test(t, func(t *testing.T) { // where lingerTime does not pass while a socket is read
		sent := make(chan error, 1)
		go func() { sent <- route.Send(t.Context(), wake.Message{Text: "beat"}) }()
		conn, err := l.Accept()
		must(t, err)
		_, err = io.ReadAll(conn)
		must(t, err)
		if _, err := io.WriteString(conn, "who are you?"); err != nil {
			t.Errorf("the sender has left: %v", err)
		}
		conn.Close()
		must(t, <-sent)
	})
}

func TestASendToAnInboxThatIsNotReadEndsWithItsContext(t *testing.T) {
	s := newWorld(t).start("one")
	l := s.listen()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if conn, err := l.Accept(); err == nil {
			t.Cleanup(func() { conn.Close() })
		}
	}()
	if err := s.open().Send(ctx, wake.Message{Text: strings.Repeat("x", 8<<20)}); !errors.Is(err, context.Canceled) {
		t.Errorf("Send gives %v", err)
	}
}

func TestNothingIsSentToAProcessThatNoLongerHoldsTheConversation(t *testing.T) {
	for title, change := range map[string]func(*session){
		"ended":      (*session).kill,
		"switched":   func(s *session) { s.set(object{"sessionId": "other"}) },
		"parked":     func(s *session) { s.set(object{"parkedJobId": "j"}) },
		"old status": func(s *session) { s.set(object{"procStart": "1", "startedAt": 1}) },
	} {
		for _, route := range (Harness{}).Traits().Routes {
			s := newWorld(t).start("one")
			s.site.Route = route
			s.listen()
			s.hook(onStart, harness.Reply{})
			r := s.open()
			change(s)
			if err := r.Send(t.Context(), wake.Message{}); !errors.As(err, new(*wake.BlockedError)) {
				t.Errorf("%s, by %s: %v", title, route, err)
			}
		}
	}
	s := newWorld(t).start("one")
	s.owner.Started = "an earlier holder of the pid"
	if got := s.route(); got != string(tick.ProcessEnded) {
		t.Errorf("a reused pid gives %s", got)
	}
}

func (s *session) ring(kind tick.Kind, n uint64, text string) {
	s.Helper()
	s.site.Route = doorbellRoute
	must(s, os.Chtimes(bellDirOf(s.site, s.owner.Session).watchMarker(), time.Time{}, time.Now().Add(-time.Hour)))
	must(s, s.open().Send(s.Context(), wake.Message{Stamp: tick.Stamp{Kind: kind, N: n}, Text: text}))
}

// answer runs the doorbell hook for as long as the bell keeps changing, as
// Claude Code does, and returns the messages.
func (s *session) answer() []string {
	s.Helper()
	s.enter()
	bell := bellDirOf(s.site, s.owner.Session).bell()
	var texts []string
	for {
		if rung, err := os.ReadFile(bell); err != nil || len(rung) == 0 {
			return texts
		}
		put(s, bell, "")
		text, err := Harness{}.AnswerDoorbell(s.site)
		if must(s, err); text != "" {
			texts = append(texts, text)
		}
	}
}

func TestSimultaneousMessagesArriveOneByOneWithNoBacklog(t *testing.T) {
	s := newWorld(t).start("one")
	s.hook(onStart, harness.Reply{})
	s.ring(tick.Beat, 1, "old beat")
	s.ring(tick.Beat, 2, "beat\nin full")
	s.ring(tick.Wake, 1, "wake")
	s.ring(tick.Test, 2, "test 2")
	s.ring(tick.Test, 3, "test 3")
	if got := s.answer(); !slices.Equal(got, []string{"test 2", "test 3", "wake", "beat\nin full"}) {
		t.Errorf("got %q", got)
	}
}

func TestANewWatchIsRungUntilItAnswers(t *testing.T) {
	s := newWorld(t).start("one")
	s.site.Route = doorbellRoute
	s.hook(onStart, harness.Reply{})
	route, sent := s.open(), make(chan error)
	go func() {
		sent <- route.Send(t.Context(), wake.Message{Stamp: tick.Stamp{Kind: tick.Beat}, Text: "beat"})
	}()

	bell, last := bellDirOf(s.site, s.owner.Session).bell(), ""
	for _, ring := range []string{"a ring that nobody hears", "another"} {
		rig.Eventually(t, ring, func() bool {
			now, _ := os.ReadFile(bell)
			changed := string(now) != last
			last = string(now)
			return changed
		})
	}
	if got := s.answer(); !slices.Equal(got, []string{"beat"}) {
		t.Errorf("got %q", got)
	}
	must(t, <-sent)
}

func TestOnlyTheAddressedProcessAndConversationTakeAMessage(t *testing.T) {
	w := newWorld(t)
	owner, twin := w.start("one"), w.start("one")
	owner.hook(onStart, harness.Reply{})
	twin.hook(onStart, harness.Reply{})
	owner.ring(tick.Beat, 1, "beat")
	for title, enter := range map[string]func(){
		"another process":      twin.enter,
		"another conversation": func() { owner.enter(); t.Setenv(sessionVar, "other") },
	} {
		enter()
		if text, err := (Harness{}).AnswerDoorbell(w.site); text != "" || err != nil {
			t.Errorf("%s took %q, %v", title, text, err)
		}
	}
	if got := owner.answer(); !slices.Equal(got, []string{"beat"}) {
		t.Errorf("the owner got %q", got)
	}
}

func TestTheWatchIsSetAtTheStartAndKeptAcrossAChangeOfFolder(t *testing.T) {
	s := newWorld(t).start("one")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
	if got := s.hook(onStart, harness.Reply{}); got != "" {
		t.Errorf("a headless run: %s", got)
	}
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	watch := `"watchPaths":` + marshal(t, []string{bellDirOf(s.site, s.owner.Session).bell()})
	for _, event := range []string{onStart, onNewFolder} {
		if got := s.hook(event, harness.Reply{}); !strings.Contains(got, watch) {
			t.Errorf("%s gives %s", event, got)
		}
	}
}

func TestTheDoorbellsOfEndedProcessesAreRemoved(t *testing.T) {
	w := newWorld(t)
	ended, live := w.start("one"), w.start("two")
	ended.hook(onStart, harness.Reply{})
	live.hook(onStart, harness.Reply{})
	reused := bellDirOf(w.site, tick.Session{PID: live.owner.PID, Started: "earlier"})
	put(t, reused.bell(), "")
	ended.kill()
	w.start("three").hook(onStart, harness.Reply{})
	if bellDirOf(w.site, ended.owner.Session).installed() || reused.installed() || !bellDirOf(w.site, live.owner.Session).installed() {
		t.Error("the wrong doorbells are left")
	}
}
