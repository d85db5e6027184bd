// Package ping reports to a dead-man's switch that speaks the Healthchecks
// protocol: the plain URL means success, and the URL plus /fail means failure.
package ping

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// A URL gets at most this many requests in a window, retries included.
	perWindow, window = 5, time.Minute

	maxTries   = 4
	firstPause = 2 * time.Second // doubles with each retry
)

// A Pinger sends pings in the background. It is safe for concurrent use.
//
// A ping that is waiting, for the rate limit or for a retry, is replaced by a
// newer one to the same URL. So the last to be sent is always the newest.
type Pinger struct {
	client *http.Client
	report func(error)
	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	wg     sync.WaitGroup

	mu     sync.Mutex
	newest map[string]chan ping // by URL, for as long as its sender runs
}

type ping struct {
	fail bool
	body string
}

// New returns a Pinger that calls report, from any goroutine, for each ping
// that it gives up on. The error names the host and no other part of the URL.
func New(report func(error)) *Pinger {
	ctx, cancel := context.WithCancel(context.Background())
	// Package alert makes the default transport refuse redirects. A ping survives one as a GET.
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second}}
	return &Pinger{client: client, report: report, ctx: ctx, cancel: cancel, newest: map[string]chan ping{}}
}

// Close drops what has not been sent. After it, report is not called.
func (p *Pinger) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.wg.Wait()
}

// Send reports success or failure to url, and returns at once. An empty url is
// ignored.
func (p *Pinger) Send(url string, ok bool, body string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if url == "" || p.ctx.Err() != nil {
		return
	}
	newest := p.newest[url]
	if newest == nil {
		newest = make(chan ping, 1)
		p.newest[url] = newest
		p.wg.Go(func() { p.serve(url, newest) })
	}
	select {
	case <-newest:
	default:
	}
	newest <- ping{fail: !ok, body: body}
}

// serve sends the pings of one URL. It ends after a whole window with none,
// when the rate limit has nothing left to remember.
func (p *Pinger) serve(url string, newest chan ping) {
	var recent history
	var current *ping // nil while there is nothing to send
	failures := 0     // in a row, whichever pings they were, so that an outage is reported
	for wait := window; ; {
		select {
		case next := <-newest:
			current, wait = &next, recent.delay(next)
			continue
		case <-p.ctx.Done():
			return
		case <-time.After(wait):
		}
		if current == nil && p.retire(url) {
			return
		}
		if current == nil || len(newest) > 0 { // a newer ping has just come in
			continue
		}

		again, err := current.send(p.ctx, p.client, url)
		recent.add(*current)
		if failures++; again && failures < maxTries {
			wait = max(firstPause<<(failures-1), recent.delay(*current))
			continue
		}
		current, failures, wait = nil, 0, window
		if err != nil && p.ctx.Err() == nil {
			p.report(err)
		}
	}
}

// A history is what the rate limit remembers of a URL.
type history struct {
	ended  [perWindow]time.Time // the last requests, oldest first
	failed bool                 // the newest was to /fail
}

func (h *history) add(sent ping) {
	copy(h.ended[:], h.ended[1:])
	h.ended[perWindow-1], h.failed = time.Now(), sent.fail
}

// delay returns how long a ping must wait. The last place in a window is kept for
// a change of state, so that a run of successes cannot hold a failure back.
func (h *history) delay(next ping) time.Duration {
	if next.fail == h.failed {
		return time.Until(h.ended[1].Add(window))
	}
	return time.Until(h.ended[0].Add(window))
}

// retire forgets url, unless a ping for it has just come in.
func (p *Pinger) retire(url string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.newest[url]) > 0 {
		return false
	}
	delete(p.newest, url)
	return true
}
