package web

import (
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

func TestThePageUpdatesLiveAndKeepsHTMLAsText(t *testing.T) {
	t.Parallel()
	const (
		name    = `<img src=x onerror="alert(1)">`
		problem = `<script>alert(2)</script><u>`
		session = `"></text></svg><u>`
		inert   = `!document.querySelector("main img, main script, u")`
	)
	b := newBrowser(t)
	m := newMachine(t, anyPort+`token = "sesame"`)
	m.put("agents/"+name+".toml", "")
	m.Must("heartbeat", "add", "ada", "--every", "1h", "--", "heartbeat", "tick", "ada", "--session", session, "--failed", problem)
	page := m.page()
	page.User = url.UserPassword("me", "sesame")

	b.open(page.String(), 1100, "light")
	b.waitFor(name)
	b.waitFor("starting")
	b.check("a name stays text", inert)
	run(b, chromedp.Evaluate[bool](`window.neverReloaded = true`))

	m.Must("heartbeat", "now", "ada")
	b.waitFor(problem)
	b.check("an error that comes live stays text", inert+" && window.neverReloaded")
	b.check("nothing comes from elsewhere", `performance.getEntriesByType("resource").every(r => new URL(r.name).host === location.host)`)

	run(b, chromedp.Navigate(page.JoinPath("agents", "ada").String()))
	b.waitFor("session " + session)
	b.check("a session stays text", inert)
	run(b, chromedp.Navigate(page.String()))
	run(b, chromedp.Navigate(run(b, chromedp.Evaluate[string](`[...document.querySelectorAll("h2 a")].find(a => a.text.includes("<")).href`))))
	b.waitFor(name + " is unknown")
	b.check("a name stays text on its own page", inert)

	m.watchdog.Kill()
	b.waitFor("This page is out of date")
}

func TestThePageDrawsTheDayAtAnyWidthInBothSchemes(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	h := statustest.New(t)
	h.Add("ada", "original", 12*time.Hour).Beats(11*time.Hour).Sleeps(9*time.Hour).Beats(7*time.Hour).
		Forks("copy").Strays("original", 5*time.Hour).Loses(2 * time.Hour).Recovers().Beats(0)
	h.Add("a-name-that-is-as-long-as-a-name-may-be-and-then-has-some-more-x", "one", time.Hour).Pauses()
	page := serve(t, h)

	for _, c := range []struct {
		width        int64
		scheme, path string
	}{{1280, "light", "/"}, {320, "dark", "/"}, {320, "light", "/agents/ada"}} {
		b.open(page+c.path, c.width, c.scheme)
		run(b, chromedp.Evaluate[bool](`!!(window.all = q => [...document.querySelector("article").querySelectorAll(q)])`))
		b.check("it fits", `document.documentElement.scrollWidth <= innerWidth`)
		b.check("the scheme is followed", `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128 === matchMedia("(prefers-color-scheme: dark)").matches`)
		b.check("each kind of mark is drawn", `["beat", "miss", "wake", "alert", "stray"].every(m => all(".timeline use[href='#" + m + "']")[0].getBBox().height > 0)`)
		b.check("sleep and the outage are bands", `all("rect[fill]").map(r => r.getAttribute("fill")).join() === "url(#asleep),url(#missed)"`)
		b.check("the generations are flagged", `all("text.flag").map(f => f.textContent).join() === "gen 1,gen 2"`)
		b.check("the fork is a branch", `all(".fork").length === 1 && all(".session").map(s => s.textContent).join() === "original,copy"`)
		b.check("strays stay on the old branch, and beats go to the new",
			`all("use[href='#stray']").every(s => s.y.baseVal.value < all("use[href='#beat']").at(-1).y.baseVal.value)`)
		b.check("the tokens are charted", `Math.max(...all(".days rect").map(r => r.getBBox().height)) === 40`)
	}
}
