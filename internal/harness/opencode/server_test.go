package opencode_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/harness/conformance"
	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
	"github.com/heartbeat/heartbeat/tick"
)

type object = map[string]any

func planPrompt(text string) string {
	return model.JSON(object{
		"agent": "plan", "model": object{"providerID": "mock", "modelID": opencodetest.OtherModel},
		"parts": []object{{"type": "text", "text": text}},
	})
}

// slowPlugin keeps every prompt from its turn while a file named gate exists.
const slowPlugin = `import fs from "node:fs"
export default async () => ({ "chat.message": async () => { while (fs.existsSync("gate")) await Bun.sleep(20) } })
`

func TestAServerWithAPassword(t *testing.T) {
	t.Parallel()
	const password = "made-up-password"
	s := newStory(t)
	s.Write(filepath.Join(s.Config, "plugins", "slow.js"), slowPlugin)
	s.Write(filepath.Join(s.Config, "plugins", "z-guard.js"), guardPlugin)
	server := s.Serve(password)
	create := func() string { return server.Call(http.MethodPost, "/session", "{}") }
	say := func(session, text string) {
		server.Call(http.MethodPost, "/session/"+session+"/message", planPrompt(text))
	}

	s.step("the first session is adopted, and another takes nothing")
	first := create()
	say(first, "hello")
	other := create()
	say(other, "unrelated")
	s.keepsMode(s.beatsIn(first, 1))

	s.step("a beat in another session is a stray, and that session is told so")
	say(other, s.nextBeat())
	if r := s.Model.Prompted("smuggled")[0]; !strings.Contains(r.Prompt(), "stale branch") || len(s.StatusOf(agent).Strays) != 1 {
		t.Fatalf("the model got %q, and the status is %+v", r.Prompt(), s.StatusOf(agent))
	}

	s.step("no beat joins an open turn; one that slips in and is never answered is tried again")
	s.Model.Hold()
	server.Call(http.MethodPost, "/session/"+first+"/prompt_async", planPrompt("long work"))
	s.Model.WaitPrompt("long work")
	s.waitReport(server.PID, `"since"`)
	s.refuses("middle of a turn")
	last := s.StatusOf(agent).LastTick
	server.Call(http.MethodPost, "/session/"+first+"/prompt_async", planPrompt(s.nextBeat()))
	s.WaitStatus(agent, "a tick", func(a rig.AgentStatus) bool { return a.LastTick.After(last) })
	server.Call(http.MethodPost, "/session/"+first+"/abort", "{}")
	if a := s.WaitVerdict(agent, "late"); a.Reason != "unanswered" || !strings.Contains(a.Detail, "stored the beat") {
		t.Fatalf("%+v", a)
	}
	s.Model.Release()

	s.step("a second in a row is a failure, and the plugin that refused it after ours is named")
	broken := s.Write(conformance.GuardFile, "")
	s.send()
	if a := s.WaitVerdict(agent, "failing"); a.Reason != "unanswered" || !strings.Contains(a.Detail, "notes plugin is down") || !strings.Contains(a.Detail, "z-guard.js") {
		t.Fatalf("%+v", a)
	}
	if err := os.Remove(broken); err != nil {
		t.Fatal(err)
	}
	s.beatsIn(first, 1)

	s.step("a beat that OpenCode has taken, and not yet started on, keeps the next one out")
	gate, answers := s.Write("gate", ""), s.count(answer)
	s.send()
	s.waitReport(server.PID, `"since"`)
	s.refuses("middle of a turn")
	if err := os.Remove(gate); err != nil {
		t.Fatal(err)
	}
	s.Eventually("its answer", func() bool { return s.count(answer) == answers+1 })

	s.step("a fork has no link to its source, and still takes over once spoken to")
	fork := server.Call(http.MethodPost, "/session/"+first+"/fork", "{}")
	s.beatsIn(first, 1)
	say(fork, "over here")
	s.keepsMode(s.beatsIn(fork, 2))

	s.step("a restarted server is followed from its first request")
	server.Kill()
	s.WaitVerdict(agent, "gone")
	server = s.Serve(password)
	server.Call(http.MethodGet, "/session?directory="+s.Work, "")
	s.keepsMode(s.beatsIn(fork, 2))

	s.step("the heartbeat is paused when its session is deleted")
	server.Call(http.MethodDelete, "/session/"+fork, "")
	s.WaitVerdict(agent, "paused")

	s.step("the password is in no file of ours")
	err := filepath.WalkDir(s.HeartbeatHome(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(string(text), password) {
			t.Errorf("%s holds the password", path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a hook or the plugin was saving a file through it
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// nextBeat returns a valid beat that the heartbeat has not sent.
func (s *story) nextBeat() string {
	s.t.Helper()
	state, err := tick.Store{Dir: filepath.Join(s.HeartbeatHome(), "state", agent)}.Load()
	if err != nil {
		s.t.Fatal(err)
	}
	return "A smuggled beat. " + state.Issue(tick.Beat, tick.Instant{}).String()
}
