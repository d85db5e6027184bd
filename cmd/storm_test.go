package cmd

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestADeadSchedulerWithTwoHundredAgentsIsAFewMessages(t *testing.T) {
	t.Parallel()
	const agents = 200
	var (
		mu       sync.Mutex
		messages []string
	)
	channel := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, string(body))
	}))
	defer channel.Close()
	// named reports whether each agent is in a message whose title holds words.
	named := func(words string) func() bool {
		return func() bool {
			mu.Lock()
			defer mu.Unlock()
			var titled []string
			for _, message := range messages {
				if title, _, _ := strings.Cut(message, "\n"); strings.Contains(title, words) {
					titled = append(titled, message)
				}
			}
			names := strings.Join(titled, "\n")
			for i := range agents {
				if !strings.Contains(names, fmt.Sprintf("a%03d", i)) {
					return false
				}
			}
			return true
		}
	}

	box := newSandbox(t)
	box.Write(box.HeartbeatHome()+"/config.toml", fmt.Sprintf("notify = [%q]", channel.URL))
	scheduler := box.Start("heartbeat", "run")
	box.Eventually("the scheduler", func() bool { return box.Exists(box.HeartbeatHome() + "/run/heartbeat.sock") })
	scheduler.Kill()
	for i := range agents { // the deadlines are spread over a cadence
		name := fmt.Sprintf("a%03d", i)
		box.Write(box.HeartbeatHome()+"/agents/"+name+".toml",
			fmt.Sprintf("harness = 'command'\nevery = '5s'\ngrace = '%ds'\ndeliver = ['heartbeat', 'tick', %q]\n", 10+i%5, name))
	}
	box.Start("watchdog", "run")
	box.Eventually("word of the scheduler", named("is down"))
	box.Eventually("word of each agent", named("stale"))

	box.Start("heartbeat", "run")
	box.Eventually("word of its return", named("is running again"))
	box.Eventually("each agent's all-clear", named("recovered"))
	mu.Lock()
	defer mu.Unlock()
	if len(messages) > 6 {
		t.Errorf("%d messages:\n%s", len(messages), strings.Join(messages, "\n\n"))
	}
	for _, message := range messages {
		t.Log(strings.SplitN(message, "\n", 2)[0])
	}
}
