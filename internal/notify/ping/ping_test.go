package ping

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

const check = "https://checks.test/s3cret-uuid"

// A server stands in for the network, so that the clock can be simulated.
type server struct {
	answer http.HandlerFunc
	start  time.Time

	mu  sync.Mutex
	log []string // requests and reports, each with its time
}

func (s *server) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, fmt.Sprint(time.Since(s.start), " ", text))
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	s.note(string(body))
	w := httptest.NewRecorder()
	s.answer(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

// simulate plays a story, lets an hour pass, and compares what happened.
func simulate(t *testing.T, answer http.HandlerFunc, story func(*Pinger), want ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &server{answer: answer, start: time.Now()}
		p := New(func(err error) { s.note(err.Error()) })
		p.client.Transport = s
		story(p)
		time.Sleep(time.Hour)
		p.mu.Lock()
		if len(p.newest) > 0 {
			t.Error("a sender is still running")
		}
		p.mu.Unlock()
		p.Close()
		if !slices.Equal(s.log, want) {
			t.Errorf("got  %q\nwant %q", s.log, want)
		}
	})
}

func accept(http.ResponseWriter, *http.Request) {}

func once(p *Pinger) { p.Send(check, true, "up") }

func TestRequestsFollowTheProtocol(t *testing.T) {
	requests := make(chan string, 1)
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", len(body), " ", utf8.Valid(body))
	}))
	defer mock.Close()
	p := New(func(err error) { requests <- err.Error() })
	defer p.Close()
	for _, tc := range []struct {
		ok               bool
		path, body, want string
	}{
		{true, "/key/slug?create=1", "up", "POST /key/slug?create=1 2 true"},
		{false, "/key/slug?create=1", "", "POST /key/slug/fail?create=1 0 true"},
		{false, "/a%2Fb/", strings.Repeat("é", 20_000), "POST /a%2Fb/fail 9998 true"},
		{false, "", "", "POST /fail 0 true"},
	} {
		p.Send(mock.URL+tc.path, tc.ok, tc.body)
		if got := <-requests; got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestFiveAMinuteWithOneKeptForAFailureAndThenTheNewest(t *testing.T) {
	simulate(t, accept, func(p *Pinger) {
		for i := range 20 {
			p.Send(check, true, fmt.Sprint(i))
			time.Sleep(time.Second)
		}
		p.Send(check, false, "down")
		time.Sleep(time.Second)
		p.Send(check, false, "still down")
		p.Send(check, true, "up")
		p.Send(check+"-other", true, "other")
		p.Send("", true, "nowhere")
	}, "0s 0", "1s 1", "2s 2", "3s 3", "20s down", "21s other", "1m0s up")
}

func TestANewerStateReplacesARetry(t *testing.T) {
	refuseFail := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/fail") {
			w.WriteHeader(http.StatusBadGateway)
		}
	}
	simulate(t, refuseFail, func(p *Pinger) {
		p.Send(check, false, "down")
		time.Sleep(3 * time.Second)
		p.Send(check, true, "up")
	}, "0s down", "2s down", "3s up")
}

func TestASilentServerIsRetriedAndReported(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	simulate(t, hang, once, "0s up", "12s up", "26s up", "44s up", "54s ping checks.test: no answer in 10s")
}

func TestARefusalIsReportedAtOnce(t *testing.T) {
	simulate(t, http.NotFound, once, "0s up", "0s ping checks.test: HTTP 404 Not Found")

	unknown := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "OK (not found)") }
	simulate(t, unknown, once, "0s up", "0s ping checks.test: the server has no such check")

	simulate(t, accept, func(p *Pinger) { p.Send("s3cret-uuid", true, "") }, "0s ping: not an http:// or https:// URL")
}

func TestATransportErrorHoldsNoSecret(t *testing.T) {
	mock := httptest.NewServer(http.RedirectHandler("http://[/s3cret", http.StatusFound))
	defer mock.Close()
	_, err := ping{}.send(t.Context(), mock.Client(), mock.URL+"/s3cret")
	if err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("error = %v", err)
	}
}
