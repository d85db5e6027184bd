package web

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// A browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	s := rig.New(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(s.Tool("chromium")), chromedp.UserDataDir(s.Mkdir("profile")),
		chromedp.NoInheritEnv, chromedp.Env(s.Environ()...), chromedp.WSURLReadTimeout(rig.Patience), chromedp.StartTimeout(rig.Patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 3*rig.Patience)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, tab}
}

func run[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.tab, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// open shows a page in a window of this width, in "light" or "dark".
func (b browser) open(url string, width int64, scheme string) {
	b.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
	run(b, chromedp.Steps(chromedp.EmulateViewport(width, 600), chromedp.Navigate(url)))
}

func (b browser) text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.body.innerText"))
}

// check fails the test unless a JavaScript expression is true.
func (b browser) check(what, expression string) {
	b.t.Helper()
	if !run(b, chromedp.Evaluate[bool](expression)) {
		b.t.Errorf("%s: not true that %s\non the page:\n%s", what, expression, b.text())
	}
}

// do runs JavaScript for its effect.
func (b browser) do(script string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool]("{"+script+"}; true"))
}

// until waits for a JavaScript expression to be true, across any navigation.
func (b browser) until(what, expression string) {
	b.t.Helper()
	rig.Eventually(b.t, what, func() bool {
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+expression+")"))
		return err == nil && holds
	})
}

// follow clicks a link, and waits for the page that it leads to.
func (b browser) follow(selector string) {
	b.t.Helper()
	b.leave(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

func (b browser) leave(script string) {
	b.t.Helper()
	b.do("window.left = true; " + script)
	b.until("another page", "!window.left")
}

func (b browser) waitFor(text string) {
	b.t.Helper()
	rig.Eventually(b.t, text+" on the page", func() bool { return strings.Contains(b.text(), text) })
}
