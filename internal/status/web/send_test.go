package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

func post(site http.Handler, agent, token, key, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "http://tunnel.example/agents/"+agent+"/send", strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Idempotency-Key", key)
	site.ServeHTTP(w, r)
	return w
}

func TestTheWebhookTakesOnlyItsOwnTokenAndSavesWhatItAccepts(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", time.Hour)
	site := endpoint{token: "look", sendToken: "send"}.handler(t.Context(), h.Registry, nil)
	for _, c := range []struct {
		agent, token, body string
		want               int
	}{
		{"ada", "", "x", 401},
		{"ada", "look", "x", 401},
		{"bob", "look", "x", 401},
		{"bob", "send", "x", 404},
		{"..%2Fada", "send", "x", 404},
		{"ada", "send", " ", 400},
		{"ada", "send", strings.Repeat("x", inbox.MaxText+1), 413},
	} {
		if w := post(site, c.agent, c.token, "", c.body); w.Code != c.want {
			t.Errorf("%.60v: got %d %s", c, w.Code, w.Body)
		}
	}
	if w := post(endpoint{}.handler(t.Context(), h.Registry, nil), "ada", "", "", "x"); w.Code != http.StatusNotFound {
		t.Errorf("with no send_token: got %d", w.Code)
	}
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://localhost/status.json", nil)
	r.Header.Set("Authorization", "Bearer send")
	if site.ServeHTTP(w, r); w.Code != http.StatusUnauthorized {
		t.Errorf("send_token opens the page: %d", w.Code)
	}

	first, again := post(site, "ada", "send", "run-7", "CI failed\r\n"), post(site, "ada", "send", "run-7", "CI failed")
	a, _ := h.Bare("ada")
	saved := a.Texts().All()
	if first.Code != http.StatusAccepted || again.Body.String() != first.Body.String() || len(saved) != 1 ||
		saved[0].ID+"\n" != first.Body.String() || saved[0].Text != "CI failed" {
		t.Errorf("got %d %q, then %q, and saved %+v", first.Code, first.Body, again.Body, saved)
	}
}

func TestTheWebhookTakesSixtyCallsAMinuteForEachAgent(t *testing.T) {
	h := statustest.New(t)
	h.Add("ada", "one", time.Hour)
	h.Add("bob", "two", time.Hour)
	synctest.Test(t, func(t *testing.T) {
		site := endpoint{sendToken: "send"}.handler(t.Context(), h.Registry, nil)
		expect := func(agent, want string) {
			t.Helper()
			if w := post(site, agent, "send", "same", "x"); fmt.Sprintf("%d %q", w.Code, w.Header().Get("Retry-After")) != want {
				t.Fatalf("got %d %v, want %s", w.Code, w.Header(), want)
			}
		}
		for range maxCalls {
			expect("ada", `202 ""`)
		}
		time.Sleep(callWindow - 1500*time.Millisecond)
		expect("ada", `429 "2"`)
		expect("bob", `202 ""`)
		time.Sleep(2 * time.Second)
		expect("ada", `202 ""`)
	})
}
