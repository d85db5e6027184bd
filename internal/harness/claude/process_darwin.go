package claude

import "github.com/heartbeat/heartbeat/internal/sys/proc"

// wrote reports whether s is from p. An earlier holder of its pid wrote its
// file before p started.
func wrote(p proc.Info, s status) bool { return !s.StartedAt.time().Before(p.StartTime()) }
