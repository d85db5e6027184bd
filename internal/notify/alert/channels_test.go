package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"

	"github.com/heartbeat/heartbeat/internal/notify/scheme"
)

const secret = "s3cretT0ken"

func stale() Alert {
	return Alert{
		Agent: "brian", Kind: Trouble, Verdict: "stale", Reason: "not-arrived",
		Detail: "No beat for 2 h.", Time: time.Date(2026, 12, 25, 9, 30, 0, 0, time.UTC),
	}
}

// serve returns the address of a mock service.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	mock := httptest.NewServer(handler)
	t.Cleanup(mock.Close)
	return mock.Listener.Addr().String()
}

func TestTitlesSayWhoWhereAndWhat(t *testing.T) {
	for want, a := range map[string]Alert{
		"brian on HOST is stale":            stale(),
		"brian on HOST cannot be checked":   {Agent: "brian", Kind: Trouble, Verdict: "unknown"},
		"brian on HOST has recovered":       {Agent: "brian", Kind: AllClear, Verdict: "alive"},
		"brian on HOST has a stale branch":  {Agent: "brian", Kind: Notice, Reason: "wrong-owner"},
		"Heartbeat on HOST needs attention": {Kind: Trouble},
		"Test alert for a b on HOST":        {Agent: "a\r\nb", Kind: Test},
	} {
		if got, want := a.Title(), strings.Replace(want, "HOST", host(), 1); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got, want := stale().Body(), "No beat for 2 h.\n(brian on "+host()+", stale, not-arrived, "; !strings.HasPrefix(got, want) {
		t.Errorf("body = %q", got)
	}
}

func TestEveryChannelGetsTheAlert(t *testing.T) {
	var got sync.Map
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got.Store(r.URL.Path, r.Header.Get("Title")+"|"+string(body))
		fmt.Fprint(w, "{}")
	})
	c := Channels{
		Notify: []string{
			"ntfy://" + address + "/topic?scheme=http",
			"ntfy://" + address + "/titled?scheme=http&title=Mine",
			"generic+http://" + address + "/plain",
			"generic+http://" + address + "/plain",
			"generic://" + address + "/json?disabletls=yes&template=json",
		},
		OnAlert: []string{"sh", "-c", `cat >"$OUT"`}, Dir: t.TempDir(), Env: []string{"OUT=got"},
	}
	a := stale()
	var names []string
	for _, r := range c.Send(t.Context(), a) {
		names = append(names, r.Channel)
		if r.Err != nil {
			t.Error(r.failure())
		}
	}
	if got := strings.Join(names, ","); got != "ntfy,ntfy #2,generic,generic #2,on_alert" {
		t.Errorf("channels = %s", got)
	}
	for path, want := range map[string]string{
		"/topic":  a.Title() + "|" + a.Body(),
		"/titled": "Mine|" + a.Title() + "\n" + a.Body(),
		"/plain":  "|" + a.Title() + "\n" + a.Body(),
		"/json":   fmt.Sprintf(`|{"message":%q,"title":%q}`, a.Body(), a.Title()),
	} {
		if got, _ := got.Load(path); got != want {
			t.Errorf("%s got %q, want %q", path, got, want)
		}
	}

	object, _ := os.ReadFile(filepath.Join(c.Dir, "got"))
	var fields map[string]any
	if err := json.Unmarshal(object, &fields); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]any{
		"format": 1.0, "agent": "brian", "kind": "trouble", "verdict": "stale", "reason": "not-arrived",
		"detail": a.Detail, "time": "2026-12-25T09:30:00.000Z", "host": host(), "title": a.Title(), "body": a.Body(),
	} {
		if fields[key] != want {
			t.Errorf("on_alert got %s = %v, want %v", key, fields[key], want)
		}
	}
}

func TestErrorsGiveTheCauseAndNoSecret(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error":"denied %s %s"}`, r.RequestURI, password)
	})
	drop := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for target, cause := range map[string]string{
		"ntfy://" + echo + "/" + secret + "?scheme=http":        "denied",
		"ntfy://me:" + secret + "@" + echo + "/t?scheme=http":   "denied",
		"generic+http://" + echo + "/hook?key=" + secret:        "403",
		"generic+http://" + drop + "/" + secret:                 "sending HTTP request",
		"ntfy://" + echo + "/t?scheme=http&priority=" + secret:  "accepted values",
		"ntfy://" + echo + "/" + secret + "?scheme=http&typo=1": "typo",
		"ntfy+x://" + echo + "/" + secret:                       "takes no +",
		"ntfy://me:" + secret + "%zz@" + echo:                   "not a valid URL",
		"http://" + echo + "/" + secret:                         "403",
		"ftp://" + echo + "/" + secret:                          "not a known",
		"logger://":                                             "not a known",
		"ntfy":                                                  "not a known",
		secret + "://":                                          "not a known",
	} {
		r := Channels{Notify: []string{target}}.Send(t.Context(), stale())[0]
		if text := fmt.Sprintf("%+v", r); !strings.Contains(text, cause) || strings.Contains(strings.ToLower(text), strings.ToLower(secret)) {
			t.Errorf("%s: %s, want %q", target, text, cause)
		}
	}
}

func TestAServerThatHangsTimesOut(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	c := Channels{Notify: []string{"generic+http://" + address}, Timeout: 20 * time.Millisecond}
	if r := c.Send(t.Context(), stale())[0]; r.Err == nil || r.Err.Error() != "timed out" {
		t.Errorf("result = %+v", r)
	}
}

func TestCheckFindsMistakesAndSendsNothing(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("Check requested %s", r.URL) })
	good := Channels{
		Notify: []string{
			"ntfy://" + address + "/topic?scheme=http",
			"matrix://me:" + secret + "@" + address + "/?disableTLS=yes",
		},
		OnAlert: []string{"false"},
	}
	bad := Channels{
		Notify:  []string{"telegram://" + secret + "@telegram", "slack://" + secret, "discord://" + secret, "matrix://" + address},
		OnAlert: []string{"no-such-program"},
	}
	for _, r := range good.Check() {
		if r.Err != nil {
			t.Error(r.failure())
		}
	}
	for _, r := range bad.Check() {
		if r.Err == nil || strings.Contains(r.Err.Error(), secret) {
			t.Errorf("result = %+v", r)
		}
	}
}

func TestStatusKnowsTheSameServicesAsTheLibrary(t *testing.T) {
	ours := slices.Sorted(slices.Values(append(scheme.All(), "logger")))
	if theirs := slices.Sorted(slices.Values(new(router.ServiceRouter).ListServices())); !slices.Equal(ours, theirs) {
		t.Errorf("we list %q, and shoutrrr %q", ours, theirs)
	}
}
