package alert

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

type request struct {
	address, authorization string
	body                   map[string]any
}

// impersonate has a mock on loopback take every https request, whatever its host.
func impersonate(t *testing.T) *[]request {
	t.Helper()
	requests := new([]request)
	mock := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := request{address: r.Host + r.RequestURI, authorization: r.Header.Get("Authorization")}
		if json.NewDecoder(r.Body).Decode(&got.body) != nil || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
			w.WriteHeader(http.StatusBadRequest)
		}
		*requests = append(*requests, got)
		fmt.Fprint(w, `{"code":0,"errcode":0}`)
	}))
	usual := http.DefaultTransport
	http.DefaultTransport = noRedirect{&http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, mock.Listener.Addr().String())
		},
	}}
	t.Cleanup(func() { http.DefaultTransport = usual; mock.Close() })
	return requests
}

func TestARedirectThatLosesTheMessageIsNoDelivery(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		if _, err := fmt.Sscan(r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], &status); err == nil {
			http.Redirect(w, r, "/"+secret, status)
			return
		}
		fmt.Fprint(w, "{}")
	})
	for _, form := range []string{"http://%s/%d", "ntfy://%s/%d?scheme=http", "mattermost://%s/%d?disabletls=yes", "http://%s/api/webhooks/1/%d"} {
		for status, delivers := range map[int]bool{301: false, 302: false, 303: false, 304: false, 307: true, 308: true} {
			err := Channels{Notify: []string{fmt.Sprintf(form, address, status)}}.Send(t.Context(), stale())[0].Err
			if (err == nil) != delivers || err != nil && (!strings.Contains(err.Error(), "a redirect") || strings.Contains(err.Error(), secret)) {
				t.Errorf("%s with %d: %v", form, status, err)
			}
		}
	}
}

func TestAPastedWebhookGetsItsServicesFormatAndNoMention(t *testing.T) {
	requests := impersonate(t)
	a := stale()
	a.Detail = "it asks <!channel> & @everyone"
	for target, want := range map[string]string{
		"https://hooks.slack.com/services/T01/B02/" + secret:        "slack map[text:brian on HOST is stale\nit asks &lt;!channel&gt; &amp; @\u200beveryone\n",
		"https://discord.com/api/webhooks/123/" + secret:            "discord map[allowed_mentions:map[parse:[]] content:brian on HOST is stale\nit asks <!",
		"https://discord.com/api/webhooks/123/" + secret + "/slack": "slack map[text:brian on HOST is stale\n",
		"https://chat.googleapis.com/v1/spaces/A/messages?key=k":    "googlechat map[text:brian on HOST is stale\n",
		"https://corp.webhook.office.com/webhookb2/" + secret:       "teams map[text:brian on HOST is stale\n",
		"https://open.feishu.cn/open-apis/bot/v2/hook/" + secret:    "lark map[content:map[text:brian on HOST is stale\n",
		"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=a-1":  "wecom map[msgtype:text text:map[content:brian on HOST is stale\n",
	} {
		*requests = nil
		r := Channels{Notify: []string{target}}.Send(t.Context(), a)[0]
		if r.Err != nil || len(*requests) != 1 {
			t.Errorf("%s: %v, after %v", target, r.Err, *requests)
			continue
		}
		got := (*requests)[0]
		if text := fmt.Sprint(r.Channel, " ", got.body); "https://"+got.address != target || !strings.HasPrefix(text, strings.Replace(want, "HOST", host(), 1)) {
			t.Errorf("%s: %s got %q", target, got.address, text)
		}
	}
}

func TestAnAllClearClosesTheIncidentsThatItsTroublesOpened(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef"
	requests := impersonate(t)
	for _, target := range []string{"pagerduty:///" + key, "https://events.pagerduty.com/integration/" + key + "/enqueue", "opsgenie://api.opsgenie.com/" + key} {
		*requests = nil
		d := newDesk(t, target)
		d.refuses = func(m Message) bool {
			if m.to.Style == spool.Pager {
				if err := m.to.try(t.Context(), m); err != nil {
					t.Fatalf("%s: %v", target, err)
				}
			}
			return false
		}
		for _, reason := range []tick.Reason{tick.NotArrived, tick.ProcessEnded} {
			d.trouble("a", reason)
			d.wait(time.Minute)
		}
		d.clear("a")
		d.wait(time.Minute)

		open := map[any]bool{}
		for i, r := range *requests {
			thread, opens := r.body["dedup_key"], r.body["event_action"] != "resolve"
			if r.authorization == "GenieKey "+key {
				alias, closes := strings.CutSuffix(strings.TrimPrefix(r.address, "api.opsgenie.com:443/v2/alerts/"), "/close?identifierType=alias")
				if thread, opens = r.body["alias"], !closes; closes {
					thread = alias
				}
			}
			if opens != (i < 2) || thread == nil || open[thread] == opens {
				t.Errorf("%s: request %d is %+v", target, i, r)
			}
			open[thread] = opens
		}
		if len(*requests) != 4 {
			t.Errorf("%s got %+v", target, *requests)
		}
	}
}

func TestAMessageForACrowdFitsTheServiceAndKeepsItsCause(t *testing.T) {
	var m Message
	for i := range 5000 {
		a := stale()
		a.Agent, a.Detail = fmt.Sprint("agent-", i), "the cause "+strings.Repeat("é", 2000)
		m.Alerts = append(m.Alerts, a)
	}
	for _, m.size = range maxText {
		if text := m.text(); len(text) > m.size || !utf8.ValidString(text) || !strings.Contains(text, " more are stale") || !strings.Contains(text, "the cause") {
			t.Errorf("for %d bytes: %q", m.size, text)
		}
	}
}

func TestATitleIsAboutItsRealSubject(t *testing.T) {
	for want, a := range map[string]Alert{
		"The scheduler on HOST is frozen":             {Kind: Trouble, Subject: spool.Scheduler, Reason: "heartbeat-frozen", Agents: []string{"a"}},
		"The watchdog on HOST is running again":       {Kind: AllClear, Subject: spool.Watchdog},
		"The scheduler on HOST is running again":      {Agent: "a", Kind: AllClear, Detail: "`heartbeat run` is running again"}, // of the first release
		"config.toml on HOST cannot be used":          {Kind: Trouble, Subject: spool.ConfigFile, Reason: tick.BadSettings},
		"a on HOST is no longer watched":              {Agent: "a", Kind: Trouble, Subject: spool.AgentFile},
		"a on HOST is watched again":                  {Agent: "a", Kind: AllClear, Subject: spool.AgentFile},
		"a on HOST is stale":                          {Agent: "a", Kind: Trouble, Verdict: "stale", Detail: "check that `heartbeat run` is running"},
		"a on HOST is stuck in a turn":                {Agent: "a", Kind: Trouble, Verdict: "busy", Reason: tick.Stuck},
		"a on HOST is repeating one tool call":        {Agent: "a", Kind: Trouble, Verdict: "busy", Reason: tick.Looping},
		"a on HOST had a turn that looped":            {Agent: "a", Kind: Notice, Verdict: "alive", Reason: tick.Looping},
		"a on HOST has used up the day's tokens":      {Agent: "a", Kind: Notice, Verdict: "alive", Reason: tick.TokenCap},
		"a on HOST has settings that cannot be used":  {Agent: "a", Kind: Notice, Verdict: "unknown", Reason: tick.BadSettings},
		"The folder of agents on HOST cannot be read": {Kind: Trouble, Subject: spool.AgentsFolder},
	} {
		if got, want := a.Title(), strings.Replace(want, "HOST", host(), 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
