package custom

import (
	"context"

	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/sys/mailbox"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Client is the "client" harness, for a Go program that takes its messages with
// package tick/client.
type Client struct{}

// Traits implements [harness.Harness].
func (Client) Traits() harness.Traits { return harness.Traits{Name: "client", Queues: true} }

// Look has nothing to go by. The caller checks the program's process.
func (Client) Look(context.Context, harness.Site, tick.Owner) harness.Observation {
	return harness.Observation{}
}

// Route implements [harness.Harness].
func (Client) Route(_ context.Context, site harness.Site, _ tick.Owner) (wake.Route, error) {
	return drop(mailbox.In(site.State)), nil
}

type drop mailbox.Mailbox

func (drop) Name() string { return "mailbox" }

func (d drop) Send(_ context.Context, m wake.Message) error { return mailbox.Mailbox(d).Put(m.Text) }
