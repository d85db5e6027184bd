package watchdog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/textfile"
	"github.com/heartbeat/heartbeat/tick"
)

// editTime is how long a user gets to finish writing a new agent's file.
const editTime = time.Minute

// unusable tells the human of agents that have never had good settings. They
// have no state, so the ladder never sees them.
type unusable struct {
	effects Effects

	mu    sync.Mutex
	since map[string]time.Time // by agent
}

// note records that an agent could not be opened.
func (u *unusable) note(name, file string, err error) {
	if errors.Is(err, agent.ErrNoAgent) || errors.Is(err, home.ErrUnlisted) { // the audit tells of those
		u.clear(name)
		return
	}
	if u.age(name) < editTime {
		return
	}
	content, _ := textfile.Bytes(file, config.MaxFile) // one alert for each version of the file
	u.effects.Alert(fmt.Sprintf("%x-settings", sha256.Sum256(content)), alert.Alert{
		Agent: name, Kind: alert.Notice, Verdict: string(tick.Unknown), Reason: tick.BadSettings, Detail: fault.Sentence(err), Time: time.Now(),
	})
}

func (u *unusable) age(name string) time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.since[name].IsZero() {
		u.since[name] = time.Now()
	}
	return time.Since(u.since[name])
}

func (u *unusable) clear(name string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.since, name)
}
