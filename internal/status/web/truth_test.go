package web

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

func TestAStrayThatIsGivenTheHeartbeatIsShownAsTheOwner(t *testing.T) {
	t.Parallel()
	b, h := newBrowser(t), statustest.New(t)
	ada := h.Add("ada", "session-old", 5*time.Hour).Beats(3*time.Hour).Strays("session-new", 0)
	page := serve(t, h)
	b.open(page, 1100, "light")
	b.waitFor("in session session-new")
	b.check("the list names the owner", `document.querySelector(".owner dd").innerText === "session-old"`)

	b.follow("h2 a")
	b.check("its own title is not all good news", `document.title.startsWith("ada is alive, and needs attention")`)
	b.follow("#filters a")

	ada.Forks("session-new")
	b.until("the list to name the new owner", `document.querySelector(".owner dd").innerText === "session-new"`)
	b.open(page+"/agents/ada", 320, "light")
	b.check("the owner is no stray", `!/stop the timer|in session session-new/.test(document.body.innerText) && !document.querySelector("article.warn")`)
	b.check("the lanes are told apart", `[...document.querySelectorAll(".session")].map(s => s.textContent).join() === "session-old,session-new"`)
	b.check("so are the events", `["session-old", "session-new"].every(id => document.querySelector(".more section:last-child").innerText.includes(id))`)
	b.check("it fits", `document.documentElement.scrollWidth <= innerWidth`)
}

func TestAnAllClearHasItsOwnMarkAndAnAlertIsOnlyRaised(t *testing.T) {
	t.Parallel()
	b, h := newBrowser(t), statustest.New(t)
	h.Add("ada", "one", 8*time.Hour).Beats(6 * time.Hour).Loses(time.Hour).Recovers()
	b.open(serve(t, h)+"/agents/ada", 1100, "light")
	b.do(`window.marks = symbol => [...document.querySelectorAll(".timeline use[href='#" + symbol + "']")]`)
	b.check("there is one of each", `marks("alert").length === 1 && marks("all-clear").length === 1 && marks("all-clear")[0].getBBox().height > 0`)
	b.check("neither claims to have arrived", `marks("alert")[0].textContent.endsWith("alert raised") && !/alerted|told/.test(document.body.textContent)`)
	b.check("the events tell them apart", `document.querySelector(".more").innerText.includes("all-clear raised")`)
}

func TestATurnThatOverrunsIsTroubleAndALimitShowsItsReset(t *testing.T) {
	t.Parallel()
	b, m := newBrowser(t), newMachine(t, anyPort)
	lifts := time.Now().Add(5*time.Hour + 30*time.Minute).Format(time.RFC3339)
	m.Must("heartbeat", "add", "ada", "--", "heartbeat", "tick", "ada", "--failed", "rate-limit", "--retry-at", lifts)
	m.Must("heartbeat", "now", "ada")
	m.put("agents/bob.toml", "harness = 'command'\ndeliver = ['sleep', '600']\nturn_limit = '1s'\ntimeout = '10m'")
	m.Start("heartbeat", "run")

	b.open(m.page().String(), 320, "light")
	b.until("the overrun to be drawn as trouble", `document.querySelector("#agent-bob.bad .reason")?.innerText === "overrun"`)
	b.check("the reset is shown", `/limit lifts\s+in 5 h/.test(document.getElementById("agent-ada").innerText)`)
	b.check("it fits", `document.documentElement.scrollWidth <= innerWidth`)
	_, metrics := get(m.page().JoinPath("metrics").String())
	for _, sample := range []string{`attention{agent="bob"} 1`, `retry_timestamp_seconds{agent="ada"} `} {
		if !strings.Contains(metrics, "\nheartbeat_agent_"+sample) {
			t.Errorf("no %s in\n%s", sample, metrics)
		}
	}
}

func TestNobodyIsSaidToBeAlertedUntilAChannelAcceptsTheAlert(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	channel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer channel.Close()
	b, m := newBrowser(t), newMachine(t, anyPort+`notify = ["generic+`+channel.URL+`/s3cret"]`)
	m.Start("heartbeat", "run")
	owner := m.Start("sleep", "600")
	m.Must("heartbeat", "add", "ada", "--session", "one", "--pid", strconv.Itoa(owner.PID), "--", "heartbeat", "tick", "ada")
	b.open(m.page().JoinPath("agents", "ada").String(), 1100, "light")
	owner.Kill()

	// expect checks the page, the text, the JSON, the metrics and doctor, in that order.
	expect := func(present bool, patterns ...string) {
		t.Helper()
		_, metrics := get(m.page().JoinPath("metrics").String())
		for i, text := range []string{
			b.text(), m.Run("watchdog", "status", "ada").Stdout, m.Run("watchdog", "status", "--json").Stdout, metrics, m.Run("watchdog", "doctor").Stdout,
		} {
			if text = strings.Join(strings.Fields(text), " "); regexp.MustCompile(patterns[i]).MatchString(text) != present || strings.Contains(text, "s3cret") {
				t.Errorf("want %q to be present=%v, and no secret, in:\n%s", patterns[i], present, text)
			}
		}
	}
	const cause, told = `not delivered.*503`, `wakes?, alerted`
	undelivered := []string{cause, cause, `"alerted":"20[^"]*","delivered":null.*` + cause, `undelivered\{agent="ada"} 1`, "FAIL alerts [^(]*" + cause}
	b.until("the cause on the page", `/not delivered.*503/.test(document.body.innerText)`)
	expect(true, undelivered...)
	expect(false, told, told, `"delivered":"`, `undelivered\{agent="ada"} 0`, "Every link holds")

	mended.Store(true)
	b.until("the page to say alerted", `/wakes?, alerted/.test(document.body.innerText)`)
	expect(true, told, told, `"delivered":"20`, `undelivered\{agent="ada"} 0`, "FAIL owner")
	expect(false, "not delivered", "not delivered", "not delivered", undelivered[3], "not delivered")
}
