package messages

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/installed"
	"github.com/heartbeat/heartbeat/service/unit"
)

// relayLimit is long enough for a channel or two to time out.
const relayLimit = 2 * time.Minute

// Tell saves the agent's words for its human. With no watchdog to send them, it has one
// started for that, since this program links no notification code.
func Tell(ctx context.Context, a *agent.Agent, text string) error {
	if err := a.Tell(ctx, text); err != nil {
		return err
	}
	machine, _ := notify.Machine(a.Home) // status reports a bad file
	if why, unheard := notify.For(a, machine, desktop.Available).Unheard(); unheard {
		return fault.New("it is only in the log, because %s", why.Detail)
	}
	if daemon.AskInbox(ctx, a.Home, unit.Watchdog) == daemon.Running {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, relayLimit)
	defer cancel()
	argv := []string{installed.Path(unit.Watchdog), "relay", a.Name, "--home", string(a.Home)}
	if _, err := (command.Command{Argv: argv}).Output(ctx); err != nil {
		return fault.New("it is saved, and not delivered yet: %w", err).Try("do not send it again; the watchdog retries once it runs")
	}
	return nil
}
