package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
	"github.com/heartbeat/heartbeat/tick"
)

func ask(site http.Handler, method, path string) (int, string) {
	w := httptest.NewRecorder()
	site.ServeHTTP(w, httptest.NewRequest(method, path, nil))
	return w.Code, w.Body.String()
}

func TestTheGuardWantsOurHostNameAndTheToken(t *testing.T) {
	local, remote := endpoint{listen: "127.0.0.1:80"}, endpoint{listen: "box.example:80", token: "sesame"}
	for _, c := range []struct {
		endpoint
		host, login string
		want        int
	}{
		{local, "127.0.0.1:80", "", http.StatusOK},
		{local, "LOCALHOST:9000", "", http.StatusOK},
		{local, "[::1]:80", "", http.StatusOK},
		{local, "site.example", "", http.StatusForbidden},
		{local, "localhost.site.example", "", http.StatusForbidden},
		{local, "127.0.0.1.site.example:80", "", http.StatusForbidden},
		{local, "192.0.2.9", "", http.StatusForbidden},
		{local, "", "", http.StatusForbidden},
		{remote, "box.example", "Bearer sesame", http.StatusOK},
		{remote, "192.0.2.1:80", "Basic bWU6c2VzYW1l", http.StatusOK},
		{remote, "box.example", "", http.StatusUnauthorized},
		{remote, "localhost", "Bearer sesam", http.StatusUnauthorized},
		{remote, "site.example", "Bearer sesame", http.StatusForbidden},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		r.Host = c.host
		r.Header.Set("Authorization", c.login)
		c.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestTheSiteOnlyReads(t *testing.T) {
	site := newSite(t.Context(), statustest.New(t).Registry, nil, false)
	for request, want := range map[string]int{
		"GET /": 200, "GET /assets/style.css": 200, "POST /": 405, "DELETE /agents/ada": 405,
		"GET /agents/ada": 404, "GET /agents/..%2Frun": 404, "GET /assets/": 404, "GET /config.toml": 404,
	} {
		method, path, _ := strings.Cut(request, " ")
		if got, _ := ask(site, method, path); got != want {
			t.Errorf("%s: got %d, want %d", request, got, want)
		}
	}
}

func TestHealthComesFromTheWatchdogsLoop(t *testing.T) {
	h := statustest.New(t)
	site := newSite(t.Context(), h.Registry, nil, false)
	expect := func(code int, text string) {
		t.Helper()
		if got, body := ask(site, "GET", "/healthz"); got != code || !strings.Contains(body, text) {
			t.Errorf("got %d %q, want %d %q", got, body, code, text)
		}
	}
	expect(http.StatusServiceUnavailable, "down")
	t.Chdir(h.Home.Run()) // the whole path may be too long for a socket
	deaf, err := net.Listen("unix", "watchdog.sock")
	if err != nil {
		t.Fatal(err)
	}
	expect(http.StatusServiceUnavailable, "frozen")
	deaf.Close()
	h.Idle()
	rig.Eventually(t, "the loop to answer in time", func() bool {
		code, body := ask(site, "GET", "/healthz")
		return code == http.StatusOK && body == "ok\n"
	})
}

func TestAThousandAgentsComeTwentyAtATime(t *testing.T) {
	h := statustest.New(t)
	for i := range 1000 {
		h.Write(fmt.Sprintf("agents/a%03d.toml", i), "harness = 'command'\ndeliver = ['sh']")
	}
	h.Add("a500", "one", time.Hour).Beats(0)
	site := newSite(t.Context(), h.Registry, nil, false)
	for query, want := range map[string]struct {
		cards int
		text  string
	}{
		"":              {20, "1 to 20 of 1000"},
		"page=50":       {20, ">a500<"}, // the only one that is well
		"page=99999":    {20, "981 to 1000"},
		"page=x&span=y": {20, ">a000<"},
		"q=A12":         {10, ">a129<"},
		"verdict=alive": {1, ">a500<"},
		"q=nobody":      {0, "No agent matches"},
	} {
		_, body := ask(site, "GET", "/?"+query)
		if cards := strings.Count(body, "<article"); cards != want.cards || !strings.Contains(body, want.text) {
			t.Errorf("?%s: %d cards, want %+v", query, cards, want)
		}
	}
}

func TestAFastHeartbeatWithManyBranchesMakesASmallPage(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", time.Hour)
	var entries []journal.Entry
	events := []journal.Event{journal.Tick, journal.Stray, journal.Handover, journal.Tick, journal.Failed}
	for i := range 20_000 {
		at, event := time.Now().Add(time.Duration(i-20_000)*100*time.Millisecond), events[i%len(events)]
		entries = append(entries, journal.Entry{Time: at, Event: event, Session: fmt.Sprint(i / 50), Generation: tick.Generation(i)})
	}
	if err := (journal.Log{Dir: h.Home.State("ada")}).Append(entries...); err != nil {
		t.Fatal(err)
	}
	if _, body := ask(newSite(t.Context(), h.Registry, nil, false), "GET", "/"); len(body) > 50_000 || !strings.Contains(body, "8000 beats arrived") {
		t.Errorf("a page of %d bytes:\n%.9000s", len(body), body)
	}
}

func TestMetricsLeaveOutWhatIsUnknown(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", 5*time.Hour).Beats(3 * time.Hour).Loses(0)
	h.Write("agents/\"a\\\nb.toml", "")
	_, body := ask(newSite(t.Context(), h.Registry, nil, false), "GET", "/metrics")
	for line, want := range map[string]bool{
		`heartbeat_agent_verdict{agent="ada",verdict="stale",reason="not-arrived"} 1`: true,
		`heartbeat_agent_incident_open{agent="ada"} 1`:                                true,
		`heartbeat_agent_last_tick_timestamp_seconds{agent="ada"} `:                   true,
		`heartbeat_daemon_up{daemon="watchdog"} 0`:                                    true,
		`heartbeat_agent_attention{agent="\"a\\\nb"} 1`:                               true,
		`heartbeat_agent_last_tick_timestamp_seconds{agent="\"`:                       false,
		`heartbeat_agent_tokens_today{agent="\"`:                                      false,
	} {
		if strings.Contains(body, "\n"+line) != want {
			t.Errorf("%s: want %v in\n%s", line, want, body)
		}
	}
}
