package web

import (
	goflag "flag"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/status/statustest"
)

var picture = goflag.String("picture", "", "save the manual's picture of the page in this `file`")

// TestTheManualsWeek plays the week that the manual shows. This prints the samples of
// README.md and docs/status.md, and draws the picture again:
//
//	make test PACKAGES='./internal/status/web -v -run ManualsWeek -picture ../../../docs/img/page.png'
func TestTheManualsWeek(t *testing.T) {
	t.Parallel()
	const hour, week = time.Hour, 7 * 24 * time.Hour
	h := statustest.New(t)
	h.Add("deploy", "5be2c871", week).Beats(4 * hour).Loses(0).Delivered()
	h.Add("ada", "7c1e90ab", week).Beats(20*hour).Sleeps(13*hour).Beats(0).HasJob("triage", "0 6 * * *")
	h.Add("brian", "2c5f2fd3", week).Beats(14*hour).Forks("de5b56e9").Strays("2c5f2fd3", 9*hour).Beats(0)
	h.Idle()

	style := status.Style{Unicode: true}
	collect := func(name string) status.Report {
		report, err := status.Collect(t.Context(), h.Registry, name)
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	t.Logf("\n$ watchdog status\n%s\n$ watchdog status deploy\n%s", collect("").Table(style), collect("deploy").Detail(style))

	b := newBrowser(t)
	b.open(serve(t, h), 1040, "light")
	b.waitFor("1 of 3 agents needs attention")
	b.waitFor("triage is due")
	b.check("the fork is drawn", `document.querySelectorAll("article .fork").length === 1`)
	if *picture != "" {
		run(b, chromedp.EmulateViewport(1040, 600, chromedp.EmulateScale(1.5)))
		if err := os.WriteFile(*picture, run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
