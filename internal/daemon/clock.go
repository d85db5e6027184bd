package daemon

import (
	"path/filepath"
	"sync"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/tick"
)

// resume is the file in which the daemons tell other readers of the last sleep.
type resume struct {
	At tick.Instant `json:"at"`
}

func resumeFile(h home.Dir) string { return filepath.Join(h.Run(), "resumed.json") }

// Clock returns a function that tells the time, and when the machine last
// resumed: as this process saw it, or else as a daemon did.
func Clock(h home.Dir) func() tick.Moment {
	var (
		mu      sync.Mutex
		last    tick.Instant
		resumed resume
	)
	return func() tick.Moment {
		mu.Lock()
		defer mu.Unlock()
		now := tick.Now()
		switch {
		case last.IsZero():
			_ = tick.ReadFile(resumeFile(h), &resumed) // absent until the first sleep
		case now.Slept(last) > 0 || now.Stepped(last) != 0:
			resumed.At = now
			_ = tick.WriteFile(resumeFile(h), resumed) // without it, other readers are only more lenient
		}
		last = now
		return tick.Moment{Instant: now, Resumed: resumed.At}
	}
}
