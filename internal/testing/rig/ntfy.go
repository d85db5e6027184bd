package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Ntfy returns the notification URL of a mock of that service, and what has been posted to it.
func (s *Sandbox) Ntfy() (url string, posts func() []string) {
	var (
		mu     sync.Mutex
		bodies []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
		fmt.Fprint(w, "{}")
	}))
	s.tb.Cleanup(server.Close)
	return "ntfy://" + server.Listener.Addr().String() + "/topic?scheme=http", func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(bodies)
	}
}
