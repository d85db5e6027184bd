package acp

import (
	"testing"

	"github.com/coder/acp-go-sdk"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

func TestEndTurnIsNoProofOfAnAnswer(t *testing.T) {
	t.Parallel()
	const refusal = "Error: Authentication failed with provider (HTTP 401)."
	for name, c := range map[string]struct {
		reply   string
		usage   *acp.Usage
		metered bool
		want    tick.Reason
	}{
		"a reply that cost tokens":                  {reply: refusal, usage: &acp.Usage{TotalTokens: 9}},
		"a reply from a program that gives no cost": {reply: refusal},
		"a reply that cost nothing":                 {reply: refusal, usage: new(acp.Usage), want: tick.Auth},
		"a reply without the usual cost":            {reply: refusal, metered: true, want: tick.Auth},
		"no reply and no cost":                      {want: tick.Unanswered},
	} {
		var open turn
		open.begin("s", 0, func(w harness.Work) {
			if w.Replies > 0 {
				t.Errorf("%s: it counts as a reply before the end", name)
			}
		})
		if c.reply != "" {
			open.update(acp.SessionNotification{SessionId: "s", Update: acp.UpdateAgentMessageText(c.reply)})
		}
		work, _ := open.end(acp.PromptResponse{StopReason: acp.StopReasonEndTurn, Usage: c.usage}, c.metered)
		if work.Error.Reason != c.want {
			t.Errorf("%s: got the error %q, want %q", name, work.Error.Reason, c.want)
		}
	}
}
