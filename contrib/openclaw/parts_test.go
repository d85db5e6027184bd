//go:build openclaw

package openclaw_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/internal/testing/rig/model"
)

func TestDeliverExplainsItsErrorsWithoutTheToken(t *testing.T) {
	s := rig.New(t)
	s.Tool("node")
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer echo.Close()
	port := echo.URL[strings.LastIndexByte(echo.URL, ':')+1:]
	refused := func(dotenv, want string) {
		t.Helper()
		r := s.RunInput("hello", "node", here(t, "deliver.js"), "--port", port, "--dotenv", s.Write("env", dotenv))
		if r.Status != 1 || !strings.Contains(r.Stderr, want) || strings.Contains(r.String(), "sesame") {
			t.Errorf("with %q, want %q and no token: %v", dotenv, want, r)
		}
	}
	refused("OPENCLAW_HOOK_TOKEN=sesame", "status 401")
	refused("OTHER=sesame", "no usable OPENCLAW_HOOK_TOKEN")
	refused(`OPENCLAW_HOOK_TOKEN="open\nsesame"`, "no usable OPENCLAW_HOOK_TOKEN")
	echo.Close()
	refused("OPENCLAW_HOOK_TOKEN=sesame", "ECONNREFUSED")
}

// hostScript stands for the gateway, for what is slow or hard to cause in the real one. It
// gives every handler nonsense, and then plays one run. Its verbs are the plugin, the
// plugin's command, the last message in the user's role, and the run's end.
const hostScript = `
import plugin from %q;
const on = {};
plugin.register({
	pluginConfig: { command: %s },
	logger: { warn: console.error },
	on: (name, handler) => (on[name] = handler),
	agent: { events: { registerAgentEventSubscription: ({ handle }) => (on.end = handle) } },
});
for (const handler of Object.values(on)) if (handler(null, null) !== undefined) process.exit(1);

const run = { runId: "r", sessionKey: "s", trigger: "heartbeat" };
const text = "System: [now] Hi. [wake claw a-b gen=1 n=2 key=00]\nSystem: Quoted: [test claw a-b gen=1 n=3 key=00]";
on.llm_input({ ...run, historyMessages: [{ customType: "openclaw.runtime-context", details: { fragments: [{ text }] } }] }, run);
on.llm_output({ ...run, lastAssistant: { stopReason: "stop", content: "Half an answer" } }, run);
on.agent_end({ messages: [{ role: "user", content: %q }] }, run);
on.end({ ...run, data: { executionSettled: true, ...%s } });
`

func host(t *testing.T, command []string, said, end string) rig.Result {
	t.Helper()
	s := rig.New(t)
	s.Tool("node")
	return s.Run("node", s.Write("host.mjs", fmt.Sprintf(hostScript, here(t, "index.js"), model.JSON(command), said, end)))
}

func TestThePluginKeepsBackAReplyToTheHuman(t *testing.T) {
	record := []string{"sh", "-c", `echo "$*" >&2; exit 1`, "heartbeat"}
	for said, passed := range map[string]bool{"[OpenClaw session event]": true, "And my flight?": false} {
		r := host(t, record, said, `{phase: "end"}`)
		if !strings.Contains(r.Stderr, "tick claw") || strings.Contains(r.Stderr, "--reply") != passed {
			t.Errorf("after %q: %v", said, r)
		}
	}
}

func TestThePluginOutlivesFaultsAndNamesFailures(t *testing.T) {
	record := []string{"sh", "-c", `echo "$(cat) $*" >&2; exit 1`, "heartbeat", "--home", "there"}
	for _, c := range []struct {
		command   []string
		end, want string
	}{
		{[]string{"missing"}, `{phase: "end"}`, "heartbeat: spawn missing ENOENT"},
		{record, `{phase: "end"}`, "[wake claw a-b gen=1 n=2 key=00] --home there tick claw --session s --pid"},
		{record, `{phase: "end", aborted: true}`, "--failed unanswered"},
		{record, `{phase: "error", errorObservation: {failoverReason: "rate_limit"}}`, "--failed rate-limit"},
		{record, `{phase: "error", error: "sesame"}`, "--failed api-error"},
	} {
		r := host(t, c.command, "[OpenClaw session event]", c.end)
		if r.Status != 0 || !strings.Contains(r.Stderr, c.want) || strings.Contains(r.Stderr, "[test") || strings.Contains(r.Stderr, "sesame") {
			t.Errorf("after %s, want %q: %v", c.end, c.want, r)
		}
	}
}
