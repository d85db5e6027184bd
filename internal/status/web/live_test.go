package web

import (
	"fmt"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/heartbeat/heartbeat/internal/status/statustest"
	"github.com/heartbeat/heartbeat/tick"
)

// serve returns the address of a home's page.
func serve(t *testing.T, h statustest.Home) string {
	t.Helper()
	server := httptest.NewServer(endpoint{showReplies: true}.handler(t.Context(), h.Registry, nil))
	t.Cleanup(server.Close)
	return server.URL
}

const cardNames = `[...document.querySelectorAll("article h2")].map(h => h.innerText).join()`

func TestRefreshesKeepASelectionAndAClick(t *testing.T) {
	t.Parallel()
	b, h := newBrowser(t), statustest.New(t)
	ada, bob, eve := h.Add("ada", "session-a", time.Hour), h.Add("bob", "session-b", time.Hour), h.Add("eve", "session-e", time.Hour)
	b.open(serve(t, h), 1100, "light")

	b.do(`getSelection().selectAllChildren(document.querySelector("#agent-eve .owner dd"))`)
	eve.Fails(tick.Auth, "401")
	b.until("the selected card to fail, and rise", cardNames+` === "eve,ada,bob" && document.querySelector("#agent-eve .verdict").innerText === "failing"`)
	b.check("the selection stays", `getSelection().toString() === "session-e"`)

	b.do(`document.getElementById("agent-bob").scrollIntoView()`)
	at := run(b, chromedp.Evaluate[struct{ X, Y float64 }](`document.querySelector("#agent-bob h2 a").getBoundingClientRect().toJSON()`))
	mouse := func(event input.DispatchMouseEventType) {
		run(b, chromedp.MouseEvent(event, at.X+5, at.Y+5, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	mouse("mousePressed")
	b.check("the link is pressed", `!!document.querySelector("#agent-bob a:active")`)
	ada.Pauses()
	bob.Fails(tick.Auth, "403")
	b.do(`const real = fetch; window.fetch = async (...args) => {
		window.handled = window.reply;
		const response = await real(...args);
		window.reply = await response.clone().text();
		return response;
	}`)
	b.until("a reply that would move the link", `window.handled?.includes("403")`)
	mouse("mouseReleased")
	b.until("the click to open the agent", `location.pathname === "/agents/bob"`)
}

func TestAFrozenWatchdogsPageIsOutOfDateWithinSixSeconds(t *testing.T) {
	t.Parallel()
	b, m := newBrowser(t), newMachine(t, anyPort)
	m.addHealthy("ada")
	b.open(m.page().String(), 1100, "light")
	b.waitFor("alive")

	// The page's timers fire in order, so a slow machine cannot fail this.
	m.watchdog.Signal(syscall.SIGSTOP)
	b.do(`let timer;
		const restart = () => {
			clearTimeout(timer);
			timer = setTimeout(() => window.seen = {text: document.body.innerText, title: document.title}, 6000);
		};
		new MutationObserver(restart).observe(document.querySelector("header"), {subtree: true, characterData: true});
		restart()`)
	b.until("six seconds with no news", "window.seen")
	b.check("the page and its title say so", `seen.text.includes("This page is out of date") && seen.title.startsWith("Out of date")`)

	m.watchdog.Signal(syscall.SIGCONT)
	b.until("the notice to go", `document.getElementById("lost").hidden && !document.title.startsWith("Out of date")`)

	b.do(`Object.defineProperty(document, "hidden", {value: true})`)
	b.until("a tab in the background to claim nothing", `document.title === "heartbeat"`)
}

func TestTheFilterTheSearchAndThePlaceAreKept(t *testing.T) {
	t.Parallel()
	b, h := newBrowser(t), statustest.New(t)
	for i := 1; i <= 35; i++ {
		h.Write(fmt.Sprintf("agents/Worker_%d.toml", i), "")
	}
	h.Write("agents/other.toml", "")
	h.Add("worker-well", "one", time.Hour).Beats(0)
	b.open(serve(t, h)+"/?span=7d", 1100, "light")
	b.check("numbers are in order, whatever the case", cardNames+`.startsWith("other,Worker_1,Worker_2,Worker_3,")`)

	b.follow(`#filters a[href*="verdict=unknown"]`)
	b.leave(`document.querySelector("[name=q]").value = "worker"; document.forms[0].requestSubmit()`)
	b.follow("[rel=next]")
	const kept = `[...document.querySelectorAll("[aria-current], .pages span")].map(e => e.innerText).join() === "35 unknown,7d,21 to 35 of 35" &&
		document.querySelector("[name=q]").value === "worker"`
	b.check("a search keeps the filter and the span", kept)

	const inView = `(box => scrollY > 0 && box.top >= 0 && box.bottom <= innerHeight)(document.getElementById("agent-Worker_33").getBoundingClientRect())`
	b.do(`document.getElementById("agent-Worker_33").scrollIntoView()`)
	for way, back := range map[string]string{"the browser": "history.back()", "the link": `document.querySelector("#filters a").click()`} {
		b.follow("#agent-Worker_33 h2 a")
		b.do(back)
		b.until(way+" to lead back to the agent's card", `location.pathname === "/" && `+inView)
		b.check(way+" keeps the query", kept)
	}
}

func TestARemovedAgentsPageSaysSoAndLeadsBack(t *testing.T) {
	t.Parallel()
	b, h := newBrowser(t), statustest.New(t)
	h.Add("ada", "one", time.Hour).Beats(0)
	h.Add("bob", "two", time.Hour).Beats(0)
	page := serve(t, h) + "/agents/ada"
	b.open(page, 1100, "light")
	if err := os.Remove(h.Home.AgentFile("ada")); err != nil {
		t.Fatal(err)
	}
	b.waitFor("There is no agent named ada")
	b.check("nothing of it is left", `!document.querySelector("article") && !document.title.includes("alive")`)

	b.open(page, 1100, "light")
	b.follow("#filters a")
	b.check("the others are a click away", cardNames+` === "bob"`)
}
