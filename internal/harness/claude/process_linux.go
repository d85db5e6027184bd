package claude

import "github.com/heartbeat/heartbeat/internal/sys/proc"

// wrote reports whether s is from p, and not from an earlier holder of its pid.
func wrote(p proc.Info, s status) bool { return s.ProcStart == p.StartTicks() }
