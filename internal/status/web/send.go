package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// One agent takes maxCalls within callWindow.
const maxCalls, callWindow = 60, time.Minute

// A webhook turns requests into messages. It takes any host name, since a tunnel or a
// proxy brings its own, and a web site that borrows ours still lacks the token.
type webhook struct {
	registry *agent.Registry
	token    string

	mu    sync.Mutex
	calls map[string][]time.Time // by agent, oldest first
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.token == "" {
		http.Error(w, "sending is off; set send_token in config.toml", http.StatusNotFound)
		return
	}
	if !carries(r, h.token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send_token is missing or wrong", http.StatusUnauthorized)
		return
	}
	name := r.PathValue("name")
	a, err := h.registry.Open(name)
	if errors.Is(err, agent.ErrNoAgent) || config.CheckName(name) != nil {
		http.Error(w, "there is no such agent", http.StatusNotFound)
		return
	} else if err != nil {
		http.Error(w, "the agent's settings cannot be used; `watchdog status` says why", http.StatusServiceUnavailable)
		return
	}
	if wait := h.admit(name, time.Now()); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(wait/time.Second)+1))
		http.Error(w, "an agent takes "+strconv.Itoa(maxCalls)+" calls a minute", http.StatusTooManyRequests)
		return
	}
	id, err := accept(a, r)
	if err != nil {
		http.Error(w, fault.Sentence(err), statusOf(err))
		return
	}
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprintln(w, id)
}

// admit counts a call, or returns how long it would have to wait.
func (h *webhook) admit(name string, now time.Time) (wait time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	recent := slices.DeleteFunc(h.calls[name], func(t time.Time) bool { return now.Sub(t) >= callWindow })
	if len(recent) < maxCalls {
		recent = append(recent, now)
	} else {
		wait = callWindow - now.Sub(recent[0])
	}
	h.calls[name] = recent
	return wait
}

func accept(a *agent.Agent, r *http.Request) (id string, err error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, inbox.MaxText+1))
	switch {
	case err != nil:
		return "", fault.Usage("the body cannot be read: %w", err)
	case len(body) > inbox.MaxText:
		return "", fault.Usage("the body %w", agent.ErrTooLong)
	}
	m := tick.Message{Trigger: tick.ByWebhook, Key: r.Header.Get("Idempotency-Key")}
	return a.Accept(r.Context(), inbox.Message{Message: m, Text: textfile.Decode(body)})
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, agent.ErrTooLong):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, tick.ErrInboxFull):
		return http.StatusTooManyRequests
	case errors.Is(err, agent.ErrElsewhere):
		return http.StatusConflict
	case fault.IsUsage(err):
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable
}
