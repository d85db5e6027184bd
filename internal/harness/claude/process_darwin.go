package claude

import "github.com/heartbeat/heartbeat/internal/sys/proc"

// wrote reports whether p wrote s. An earlier process with the same pid would have
// written it before p started.
func wrote(p proc.Info, s status) bool { return !s.StartedAt.Time().Before(p.StartTime()) }
