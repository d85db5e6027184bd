package services

import (
	"context"
	"io"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cli"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/service/unit"
)

// clickTime is what the user gets to answer one of macOS's privacy prompts.
const clickTime = time.Minute

// readFolders has both daemons read each agent's folder, so that macOS asks for
// permission now, while someone is there to give it. It stops at a read that
// nobody allows in time, since the rest would wait behind it.
func readFolders(ctx context.Context, registry *agent.Registry, warnings io.Writer) {
	for _, a := range agents(registry) {
		for _, role := range unit.Daemons() {
			patience, cancel := context.WithTimeout(ctx, clickTime)
			err := daemon.ReadFolder(patience, registry.Home, role, a.Name)
			gaveUp := patience.Err() != nil
			cancel()
			if err == nil {
				continue
			}
			if gaveUp {
				err = fault.New("%w, so no other folder was tried", err).Try("%s; then run `watchdog install` again", fault.Hint(err))
			}
			if cli.PrintError(warnings, "warning", fault.New("%s: %w", a.Name, err)); gaveUp {
				return
			}
		}
	}
}

// agents returns those that can be opened. Status reports the others.
func agents(registry *agent.Registry) (opened []*agent.Agent) {
	names, _ := registry.Home.Names()
	for _, name := range names {
		if a, err := registry.Open(name); err == nil {
			opened = append(opened, a)
		}
	}
	return opened
}
