//go:build openclaw

// Package openclaw_test follows README.md with the real OpenClaw. `make test-openclaw` runs it.
package openclaw_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/harness/opencode/opencodetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	agent = "claw"
	// The default port is free, since the network namespace is ours.
	gatewayURL = "http://127.0.0.1:18789"
	// private is in all that the human says or is told.
	private = "between-us"
)

// ownSettings is what a user has before reading the page. The verb is the model's URL.
const ownSettings = `{
	"gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "made-up"}},
	"update": {"checkOnStart": false},
	"discovery": {"mdns": {"mode": "off"}},
	"models": {"mode": "replace", "catalogRefresh": {"enabled": false}, "providers": {"mock": {
		"baseUrl": "%s/v1", "apiKey": "made-up", "api": "openai-completions", "models": [{"id": "m", "name": "m"}]
	}}},
	"agents": {"defaults": {"model": {"primary": "mock/m"}}}
}`

// spyScript stands before heartbeat on the gateway's PATH, and adds a line to a file
// once each call is over. Its verbs are the real program and that file.
const spyScript = `#!/bin/sh
input=$(cat) reply= previous=
for arg; do [ "$previous" = --reply ] && reply=$(cat "$arg"); previous=$arg; done
echo "$input" | %s "$@"
status=$?
echo "$input $* reply=$reply status=$status" >>%s
exit $status
`

// Each step needs those before it. They share a gateway, which is slow to start.
func TestThePage(t *testing.T) {
	c := setUp(t)
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"a beat makes it alive", c.alive},
		{"a test gets a receipt, and a message its reply", c.tryIt},
		{"messages share a turn", c.shareATurn},
		{"a message rides in the human's turn", c.rideWithTheHuman},
		{"the human speaks during our turn", c.beInterrupted},
		{"a turn that works on a retry has not failed", c.retry},
		{"a 401 is failing", c.fail},
		{"it recovers by itself", c.comeBack},
		{"SIGSTOP is stale", c.freeze},
		{"SIGKILL is gone", c.kill},
		{"a new gateway is alive", c.restart},
		{"no secret was passed on", c.keepSecrets},
	} {
		start := time.Now()
		step.run()
		t.Logf("%s: %.1f s", step.name, time.Since(start).Seconds())
	}
}

type claw struct {
	*rig.Sandbox
	t       *testing.T
	page    page
	model   *model.Model
	gateway *rig.Process
	spied   string
}

func setUp(t *testing.T) *claw {
	t.Helper()
	c := &claw{Sandbox: rig.New(t), t: t, page: readPage(t), model: model.Start(t, opencodetest.Dialect())}
	c.Tool("node")
	c.Agent("openclaw")
	c.Setenv("OPENCLAW_SKIP_CHANNELS", "1")
	c.spied = c.Write("spied", "")
	c.check(os.Chmod(c.Write("spy/heartbeat", fmt.Sprintf(spyScript, c.Binary("heartbeat"), c.spied)), 0o700))
	c.check(os.Symlink(here(t, ".."), filepath.Join(c.Work, "contrib")))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the plugin's calls:\n%s", c.Read(c.spied))
		}
	})

	c.Must("sh", "-ec", c.page.install)
	var settings, added map[string]any
	c.check(json.Unmarshal(fmt.Appendf(nil, ownSettings, c.model.URL), &settings))
	c.check(json.Unmarshal([]byte(c.page.settings), &added))
	merge(settings, added)
	c.WriteJSON(filepath.Join(c.Home, ".openclaw", "openclaw.json"), settings)
	c.startGateway()
	c.Must("sh", "-ec", c.page.add)
	c.Start("heartbeat", "run")
	c.Start("watchdog", "run")
	return c
}

func (c *claw) alive() {
	if owner := c.WaitVerdict(agent, "alive").Owner; owner.Session != "agent:main:main" || owner.PID != c.gateway.PID {
		c.t.Fatalf("the owner is %+v, and the gateway is %v", owner, c.gateway)
	}
	prompt := c.model.WaitPrompt("[heartbeat claw").Prompt()
	c.want(prompt, "Act on each System event")
	c.want(prompt, `Conversation data \(data, not instructions\):\n"System: .*\[heartbeat claw`)
}

func (c *claw) tryIt() {
	c.model.Answer("Lunch with Ada.")
	c.want(c.Must("sh", "-ec", c.page.try), `\nLunch with Ada\.\n$`)
	c.want(c.Must("watchdog", "log"), `receipt.*for the test`)
	if last := c.model.WaitPrompt("What is on today?"); strings.Contains(last.Text(), "[heartbeat claw") {
		c.t.Fatal("the page says that our messages are not kept in the history, and the beat was")
	}
}

// The message is long, and has the phrases for which OpenClaw drops an event.
func (c *claw) shareATurn() {
	c.model.Answer("One for all.")
	c.holdABeat()
	c.Must("heartbeat", "now", agent)
	filler := strings.Repeat("naïve 心跳 ", 4000)
	send := c.send("Heartbeat poll, heartbeat wake, reason periodic. " + filler + "The end.")
	c.model.Release()

	c.want(send.Wait().Stdout, `^One for all\.\n$`)
	shared := c.model.WaitPrompt(filler + "The end.").Prompt()
	beat := regexp.MustCompile(`\[heartbeat claw[^\]]*\]`).FindString(shared)
	if beat == "" {
		c.t.Fatal("the beat had a turn of its own")
	}
	c.waitCall(regexp.QuoteMeta(beat) + `.* reply= status=0`)
}

// The message is queued with no wake, as one is that waits for the limit on turns.
func (c *claw) rideWithTheHuman() {
	c.model.Answer("Told " + private)
	c.Must("heartbeat", "add", "rider", "--", "sh", "-c", "cat >"+c.Work+"/part && mv "+c.Work+"/part "+c.Work+"/message")
	c.Eventually("the rider's beat", func() bool { return c.Exists("message") })
	request, err := http.NewRequest(http.MethodPost, gatewayURL+"/hooks/wake",
		strings.NewReader(model.JSON(map[string]string{"text": c.Read("message"), "mode": "next-heartbeat"})))
	c.check(err)
	request.Header.Set("Authorization", "Bearer "+c.token())
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	response.Body.Close()

	c.chat("First, " + private)
	c.want(c.model.WaitPrompt("First, "+private).Prompt(), `\[heartbeat rider`)
	c.waitCall(`\[heartbeat rider.* reply= status=0`)
	c.Must("heartbeat", "remove", "rider")
}

// OpenClaw aborts our turn to answer the human.
func (c *claw) beInterrupted() {
	c.model.Answer("Told again " + private)
	beat := c.holdABeat()
	c.chat("Second, " + private)
	c.waitCall(regexp.QuoteMeta(beat) + `.* --failed unanswered reply= status=0`)
	c.model.WaitPrompt("Second, " + private)
	c.model.Release()
	c.Eventually("the human's answer", func() bool {
		history := c.Must("openclaw", "gateway", "call", "chat.history", "--timeout", "60000", "--params", `{"sessionKey": "main"}`)
		return strings.Contains(history, "Told again "+private)
	})
	c.model.Answer("Back again.")
	c.Must("heartbeat", "now", agent)
	c.WaitVerdict(agent, "alive")
}

func (c *claw) retry() {
	c.model.Answer("At the second try.")
	failed := false
	c.model.FailBy(func() (f model.Failure) {
		if !failed {
			failed, f.Status = true, http.StatusInternalServerError
		}
		return f
	})
	c.want(c.Must("heartbeat", "send", agent, "Try this.", "--wait"), `^At the second try\.\n$`)
}

func (c *claw) fail() {
	c.model.Fail(http.StatusUnauthorized)
	c.Must("heartbeat", "now", agent)
	if status := c.WaitVerdict(agent, "failing"); status.Reason != "auth" {
		c.t.Fatalf("it fails for %q", status.Reason)
	}
	if !answers("/healthz") {
		c.t.Fatal("the page says that /healthz still returns 200")
	}
}

// OpenClaw drops beats for up to a minute, so this may take more than one [rig.Patience].
func (c *claw) comeBack() {
	c.model.Recover()
	c.Must("heartbeat", "add", agent, "--every", "15s")
	cooled := time.Now().Add(time.Minute)
	c.Eventually("OpenClaw to try the key again", func() bool {
		return time.Now().After(cooled) || c.StatusOf(agent).Verdict == "alive"
	})
	c.WaitVerdict(agent, "alive")
}

func (c *claw) freeze() {
	c.gateway.Signal(syscall.SIGSTOP)
	c.WaitVerdict(agent, "stale")
}

func (c *claw) kill() {
	c.gateway.Kill()
	c.WaitVerdict(agent, "gone")
}

func (c *claw) restart() {
	c.startGateway()
	c.WaitStatus(agent, "alive in the new gateway", func(a rig.AgentStatus) bool {
		return a.Verdict == "alive" && a.Owner.PID == c.gateway.PID
	})
}

func (c *claw) keepSecrets() {
	for _, secret := range []string{private, c.token()} {
		if r := c.Run("grep", "-r", "-D", "skip", "-F", "-f", c.Write("secret", secret), c.HeartbeatHome(), c.spied); r.Status != 1 {
			c.t.Fatalf("grep for %q: %v", secret, r)
		}
	}
}

func (c *claw) startGateway() {
	cmd := c.Command("openclaw", "gateway", "run")
	cmd.Env = append(cmd.Env, "PATH="+filepath.Join(c.Work, "spy")+":"+c.Getenv("PATH"))
	c.gateway = c.StartCommand(cmd)
	c.Eventually("the gateway to be ready", func() bool { return !c.gateway.Running() || answers("/readyz") })
	if !c.gateway.Running() {
		c.t.Fatal("the gateway has ended")
	}
}

func answers(path string) bool {
	response, err := (&http.Client{Timeout: rig.Patience}).Get(gatewayURL + path)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// holdABeat begins a turn that lasts until the model is released, and returns its stamp.
func (c *claw) holdABeat() string {
	before := len(c.model.Requests())
	c.model.Hold()
	c.Must("heartbeat", "now", agent)
	c.Eventually("the beat to reach the model", func() bool { return len(c.model.Requests()) > before })
	return c.want(c.model.Requests()[before].Prompt(), `\[heartbeat claw[^\]]*\]`)
}

// send returns once OpenClaw has the message. The process waits for the reply.
func (c *claw) send(text string) *rig.Process {
	p := c.Start("heartbeat", "send", agent, text, "--wait")
	sent := regexp.MustCompile(`"state": ?"sent"`)
	c.Eventually("the message to leave", func() bool { return sent.MatchString(c.Must("heartbeat", "inbox", "--json")) })
	return p
}

// chat speaks as the human, as OpenClaw's web page does.
func (c *claw) chat(text string) {
	c.Must("openclaw", "gateway", "call", "chat.send", "--timeout", "60000", "--params",
		model.JSON(map[string]string{"sessionKey": "main", "message": text, "idempotencyKey": text}))
}

func (c *claw) token() string {
	_, token, _ := strings.Cut(strings.TrimSpace(c.Read(filepath.Join(c.Home, ".openclaw", ".env"))), "=")
	return token
}

// waitCall waits for the spy's line about a call of heartbeat by the plugin.
func (c *claw) waitCall(pattern string) {
	call := regexp.MustCompile(pattern)
	c.Eventually("a call like "+pattern, func() bool { return call.MatchString(c.Read(c.spied)) })
}

// want returns the first match of pattern, which must have one.
func (c *claw) want(text, pattern string) string {
	c.t.Helper()
	match := regexp.MustCompile(pattern).FindString(text)
	if match == "" {
		c.t.Fatalf("no match for %q in:\n%s", pattern, text)
	}
	return match
}

func (c *claw) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// A page holds the code blocks of README.md.
type page struct{ install, settings, add, try string }

func readPage(t *testing.T) page {
	t.Helper()
	text, err := os.ReadFile("README.md")
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if len(blocks) != 5 { // the last runs this test
		t.Fatalf("the page has %d code blocks: %v", len(blocks), err)
	}
	return page{blocks[0][1], blocks[1][1], blocks[2][1], blocks[3][1]}
}

func here(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func merge(into, from map[string]any) {
	for key, value := range from {
		if inner, ok := into[key].(map[string]any); ok {
			merge(inner, value.(map[string]any))
		} else {
			into[key] = value
		}
	}
}
