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
	return &Pinger{client: new(http.Client), report: report, ctx: ctx, cancel: cancel, newest: map[string]chan ping{}}
}

// OK reports success to url, and returns at once. An empty url is ignored.
func (p *Pinger) OK(url, body string) { p.offer(url, ping{body: body}) }

// Fail is like OK, and reports failure.
func (p *Pinger) Fail(url, body string) { p.offer(url, ping{fail: true, body: body}) }

// Close drops what has not been sent. After it, report is not called.
func (p *Pinger) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.wg.Wait()
}

func (p *Pinger) offer(url string, next ping) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if url == "" || p.ctx.Err() != nil {
		return
	}
	newest, ok := p.newest[url]
	if !ok {
		newest = make(chan ping, 1)
		p.newest[url] = newest
		p.wg.Go(func() { p.serve(url, newest) })
	}
	select {
	case <-newest:
	default:
	}
	newest <- next
}

// serve sends the pings of one URL. It ends after a whole window with none,
// when the rate limit has nothing left to remember.
func (p *Pinger) serve(url string, newest chan ping) {
	var recent history
	var current ping
	failures := 0 // in a row, whichever pings they were, so that an outage is reported
	for {
		var retry, idle <-chan time.Time
		if failures > 0 {
			retry = time.After(firstPause << (failures - 1))
		} else {
			idle = time.After(window)
		}
		select {
		case current = <-newest:
		case <-retry:
		case <-idle:
			if p.retire(url) {
				return
			}
			continue
		case <-p.ctx.Done():
			return
		}
		if !p.awaitTurn(&current, newest, recent) {
			return
		}

		again, err := current.send(p.ctx, p.client, url)
		recent.add(current)
		if err != nil && again && failures+1 < maxTries {
			failures++
			continue
		}
		failures = 0
		if err != nil && p.ctx.Err() == nil {
			p.report(err)
		}
	}
}

// awaitTurn waits until the rate limit allows current, which a newer ping
// replaces. It reports false at Close.
func (p *Pinger) awaitTurn(current *ping, newest <-chan ping, recent history) bool {
	for {
		select {
		case *current = <-newest:
		case <-time.After(time.Until(recent.allows(*current))):
			if len(newest) == 0 {
				return true
			}
		case <-p.ctx.Done():
			return false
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

// allows returns when a ping may go. The last place in a window is kept for a
// change of state, so that a run of successes cannot hold a failure back.
func (h *history) allows(next ping) time.Time {
	if next.fail == h.failed {
		return h.ended[1].Add(window)
	}
	return h.ended[0].Add(window)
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
