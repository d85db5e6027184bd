// Package web serves the watchdog's read-only page, metrics, health check and webhook.
// Nothing that goes wrong here may stop the watchdog.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
)

// retryInterval is the wait after failing to listen. A port is freed, or
// a network comes up, with no event to say so.
const retryInterval = 5 * time.Second

// A Server keeps the page served as the machine's settings ask.
type Server struct {
	registry *agent.Registry
	log      zerolog.Logger
	changes  chan endpoint
	// Survey, if set, adds the machines of the cluster to a report.
	Survey func(context.Context, *status.Report)
}

// An endpoint is the part of the settings that concerns the server.
type endpoint struct {
	listen, token, sendToken string
	showReplies              bool
}

// NewServer returns a server that serves nothing until it is configured.
func NewServer(registry *agent.Registry, log zerolog.Logger) *Server {
	return &Server{registry: registry, log: log, changes: make(chan endpoint, 1)}
}

// Configure hands over the newest settings. It never waits, and must not be
// called from two goroutines at once.
func (s *Server) Configure(m config.Machine) {
	select {
	case <-s.changes:
	default:
	}
	s.changes <- endpoint{m.Listen, m.Token, m.SendToken, m.ShowReplies}
}

// Run starts, restarts and stops the server as the settings change, until ctx ends.
func (s *Server) Run(ctx context.Context) {
	var (
		wanted    endpoint
		server    *http.Server
		announced status.Page
		retry     <-chan time.Time
	)
	stop := func() {
		if server != nil {
			_ = server.Close()
		}
	}
	defer stop()
	s.announce(announced) // or what an earlier run left would stand
	for {
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case e := <-s.changes:
			if e == wanted {
				continue
			}
			wanted = e
		}
		stop()
		var page status.Page
		if server, page = s.start(ctx, wanted); page != announced {
			announced = page
			s.announce(page)
		}
		if retry = nil; page.Fault != "" {
			retry = time.After(retryInterval)
		}
	}
}

func (s *Server) start(ctx context.Context, e endpoint) (*http.Server, status.Page) {
	if e.listen == "" {
		return nil, status.Page{}
	}
	listener, err := e.open()
	if err != nil {
		return nil, status.Page{Fault: "the page and metrics are off: " + fault.Sentence(err)}
	}
	server := &http.Server{
		Handler:     e.handler(ctx, s.registry, s.Survey),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error().Err(err).Msg("the page is no longer served")
		}
	}()
	return server, status.Page{URL: pageURL(listener.Addr().(*net.TCPAddr))}
}

func (e endpoint) handler(ctx context.Context, registry *agent.Registry, survey func(context.Context, *status.Report)) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /agents/{name}/send", &webhook{registry: registry, token: e.sendToken, calls: map[string][]time.Time{}})
	mux.Handle("/", e.guard(newSite(ctx, registry, survey, e.showReplies)))
	return mux
}

func (e endpoint) open() (*net.TCPListener, error) {
	// Resolved first, so that the address checked is the address used.
	addr, err := net.ResolveTCPAddr("tcp", e.listen)
	if err != nil {
		return nil, fault.New("%w", err).Try("correct listen in config.toml")
	}
	if !addr.IP.IsLoopback() && e.token == "" {
		return nil, fault.New("listen = %q is open to other machines, and no token is set", e.listen).
			Try(`set token in config.toml, or listen on "127.0.0.1:%d"`, addr.Port)
	}
	listener, err := net.ListenTCP("tcp", addr)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fault.New("%s is in use", e.listen).Try("stop what uses it, or change listen in config.toml")
	case err != nil:
		return nil, fault.New("%w", err).Try("correct listen in config.toml")
	}
	return listener, nil
}

// pageURL returns an address that works from this machine.
func pageURL(addr *net.TCPAddr) string {
	reachable := *addr
	if addr.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + reachable.String() + "/"
}

func (s *Server) announce(page status.Page) {
	switch {
	case page.Fault != "":
		s.log.Error().Msg(page.Fault)
	case page.URL != "":
		s.log.Info().Str("url", page.URL).Msg("the page is served")
	}
	if err := page.Publish(s.registry.Home); err != nil {
		s.log.Warn().Err(err).Msg("status will not know of the page")
	}
}
