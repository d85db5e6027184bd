package claude

import "github.com/heartbeat/heartbeat/internal/sys/proc"

// wrote reports whether p wrote s, and not an earlier process with the same pid.
func wrote(p proc.Info, s status) bool { return s.ProcStart == p.StartTicks() }
