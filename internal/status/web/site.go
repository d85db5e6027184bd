package web

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
	"github.com/heartbeat/heartbeat/service/unit"
)

//go:embed assets page.html
var files embed.FS

// cacheTime is how long one report serves every request, so that
// any number of visitors cost no more than one.
const cacheTime = time.Second

type site struct {
	registry    *agent.Registry
	page        *template.Template
	showReplies bool
	// collect outlives any one request, since others may wait for its result.
	collect func() (status.Report, error)

	mu       sync.Mutex
	last     status.Report
	cachedAt time.Time
}

func newSite(ctx context.Context, registry *agent.Registry, survey func(context.Context, *status.Report), showReplies bool) http.Handler {
	s := &site{
		showReplies: showReplies,
		registry:    registry,
		page:        template.Must(template.New("page.html").Funcs(helpers()).ParseFS(files, "page.html")),
		collect: func() (status.Report, error) {
			r, err := status.Collect(ctx, registry, "")
			if survey != nil {
				survey(ctx, &r)
			}
			return r, err
		},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.withReport(s.serveOverview))
	mux.HandleFunc("GET /agents/{name}", s.withReport(s.serveAgent))
	mux.HandleFunc("GET /metrics", s.withReport(serveMetrics))
	mux.HandleFunc("GET /status.json", s.withReport(serveJSON))
	mux.HandleFunc("GET /healthz", s.serveHealth)
	mux.Handle("GET /assets/{file}", http.FileServerFS(files))
	return mux
}

// report returns a recent report, with its secrets removed. Callers share it.
func (s *site) report() (status.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.cachedAt) >= cacheTime {
		r, err := s.collect()
		if err != nil {
			return status.Report{}, err
		}
		redactReport(&r)
		s.last, s.cachedAt = r, time.Now()
	}
	return s.last, nil
}

// redactReport removes secrets from the details, which quote other programs.
func redactReport(r *status.Report) {
	cache := map[string]string{} // many agents have the same words
	for _, p := range r.Problems() {
		if _, ok := cache[p.Detail]; !ok {
			cache[p.Detail] = redact.Public(p.Detail)
		}
		p.Detail = cache[p.Detail]
	}
}

func (s *site) withReport(serve func(http.ResponseWriter, *http.Request, status.Report)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		report, err := s.report()
		if err != nil {
			http.Error(w, "cannot list the agents: "+err.Error(), http.StatusInternalServerError)
			return
		}
		serve(w, r, report)
	}
}

func serveJSON(w http.ResponseWriter, _ *http.Request, report status.Report) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(report) // it fails only if the visitor has left
}

// serveHealth asks the watchdog's loop. That this server answers proves nothing.
func (s *site) serveHealth(w http.ResponseWriter, r *http.Request) {
	if state := daemon.Ask(r.Context(), s.registry.Home, unit.Watchdog); state != daemon.Running {
		http.Error(w, "the watchdog's loop is "+string(state), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
