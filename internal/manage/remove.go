package manage

import (
	"errors"
	"os"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/tick"
)

// Remove unwires an agent and deletes its file. With purge, its prompts and
// history go too, also those of an agent that was removed before.
func Remove(roster *agent.Roster, name string, purge bool) error {
	state := roster.Home.State(name)
	if _, err := roster.Open(name); errors.Is(err, agent.ErrNoAgent) {
		if _, missing := os.Stat(state); missing != nil || !purge {
			return err
		}
	}
	// Unwire checks the name, which is about to become part of a path.
	if err := roster.Unwire(name); err != nil {
		return err
	}
	doomed := []string{roster.Home.AgentFile(name)}
	if purge {
		doomed = append(doomed, state, state+tick.LockSuffix)
	}
	for _, path := range doomed {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return roster.ForgetSettings(name)
}
