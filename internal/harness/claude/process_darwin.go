package claude

import (
	"strconv"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/proc"
)

// wrote reports whether s is from p. An earlier holder of its pid wrote its
// file before p started.
func wrote(p proc.Info, s status) bool { return !s.StartedAt.time().Before(startTime(p)) }

// startTime returns when p started, to the second, or the zero time.
func startTime(p proc.Info) time.Time {
	whole, _, _ := strings.Cut(p.Started, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
