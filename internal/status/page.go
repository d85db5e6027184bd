package status

import (
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/tick"
)

// A Page is what came of the "listen" setting: an address, or why there is none.
// The zero Page means that it is not set.
type Page struct {
	URL   string `json:"url,omitempty"`
	Fault string `json:"fault,omitempty"`
}

func pageFile(h home.Dir) string { return filepath.Join(h.Run(), "page.json") }

// Publish leaves p for status to show while the watchdog runs.
func (p Page) Publish(h home.Dir) error {
	if p == (Page{}) {
		return os.RemoveAll(pageFile(h))
	}
	return tick.WriteFile(pageFile(h), p)
}

func (r *Report) addPage(h home.Dir) {
	var p Page
	_ = tick.ReadFile(pageFile(h), &p) // absent unless "listen" is set
	if r.Page = p.URL; p.Fault != "" {
		r.Warnings = append(r.Warnings, tick.Problem{Reason: NoPage, Detail: p.Fault})
	}
}
