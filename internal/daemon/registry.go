package daemon

import (
	"os"
	"sync"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/tick"
)

// Registry returns the agents of a home folder, on the real machine. It knows no harness yet.
func Registry(h home.Dir) *agent.Registry {
	return &agent.Registry{Home: h, Now: Clock(h), Zone: Zone(h), Find: proc.Find, Self: self}
}

var self = sync.OnceValue(func() tick.Session {
	info, _ := proc.Lookup(os.Getpid()) // without it, our deliveries lapse only at their timeouts
	return tick.Session{PID: info.PID, Started: info.Started}
})
