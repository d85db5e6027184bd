// Package client lets a Go program be an agent: it takes the next message, gives it to
// its model, and reports it answered or failed.
//
// It does not promise that a job's run comes only once. One that is taken and never
// reported is sent again, and then says that it may be a repeat. It sends no beats and
// no alerts: `heartbeat run` and `watchdog run` do, on the same machine.
//
// Add the agent with `heartbeat add NAME --harness client`.
package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/sys/mailbox"
	"github.com/heartbeat/heartbeat/tick"
)

// A Client is one program's hold on an agent. It is for one goroutine.
type Client struct {
	// Session is who reports. [Open] sets it to this process, whose end then shows at once.
	// Set its ID to have a second program under another one refused as a stray.
	Session tick.Session

	registry *agent.Registry
	name     string
}

// Open opens an agent that `heartbeat add` has made. With folder "", the home folder is
// $HEARTBEAT_HOME, or else ~/.heartbeat. With name "", the agent is the only one there.
func Open(folder, name string) (*Client, error) {
	h, err := home.Resolve(folder)
	if err != nil {
		return nil, err
	}
	registry := daemon.Registry(h)
	a, err := registry.Pick(name)
	if err != nil {
		return nil, err
	}
	return &Client{Session: registry.Self(), registry: registry, name: a.Name}, nil
}

// A Message is a beat, a wake, a test, a job's run or a message from `heartbeat send`.
type Message struct {
	// Text is for the model. Its first line ends in a [tick.Stamp].
	Text string
}

// Next waits for a message, for an agent with the harness "client". It passes over
// those that have been overtaken or taken back. Report each before asking for the next.
func (c *Client) Next(ctx context.Context) (Message, error) {
	a, err := c.registry.Open(c.name)
	if err != nil {
		return Message{}, err
	}
	if a.Settings.Harness != "client" {
		return Message{}, fmt.Errorf("%s gets its messages through the harness %q, and not through \"client\"", a.Name, a.Settings.Harness)
	}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return Message{}, err
	}
	defer events.Close()
	for box := mailbox.In(a.Folder); ; {
		if err := errors.Join(box.Make(), events.Add(string(box))); err != nil { // it may have been removed
			return Message{}, err
		}
		text, found, err := box.Take()
		switch {
		case err != nil:
			return Message{}, err
		case found && isCurrent(a, text):
			return Message{text}, nil
		case found:
			continue
		}
		select {
		case <-events.Events:
		case <-events.Errors: // events were lost, and the folder tells
		case <-ctx.Done():
			return Message{}, ctx.Err()
		}
	}
}

// isCurrent reports whether a message is worth a model call.
func isCurrent(a *agent.Agent, text string) bool {
	stamp, _ := tick.FindStamp(text)
	s, err := a.Store.Load()
	if err != nil {
		return true // reporting it says what is wrong
	}
	outcome := s.RuleAt(stamp, s.Lease.Owner.Session, a.Now().Instant).Outcome
	return outcome == tick.Received || outcome == tick.Ticked && stamp.N >= s.Ledger.Sent.N
}

// An Outcome is how the model's turn on a message ended. The zero value is an answer.
type Outcome struct {
	// Reply is the model's final text, to be kept and forwarded.
	Reply string
	// Failed is why there was no answer: a code such as "rate-limit" or "auth", or a sentence.
	Failed string
	// RetryAt is when the limit behind that failure lifts, if it has said so.
	RetryAt time.Time
}

// Report records how the turn on a message ended. The error says why that earned neither
// a tick nor a receipt. The note, if there is one, is for the model, also with an error.
func (c *Client) Report(ctx context.Context, m Message, o Outcome) (note string, err error) {
	a, err := c.registry.Open(c.name) // the settings may have changed
	if err != nil {
		return "", err
	}
	return a.Report(ctx, agent.Report{Message: m.Text, From: c.Session, Reply: o.Reply, Failed: o.Failed, RetryAt: o.RetryAt})
}

// Answered is [Client.Report] for a turn that came to a reply.
func (c *Client) Answered(ctx context.Context, m Message, reply string) error {
	_, err := c.Report(ctx, m, Outcome{Reply: reply})
	return err
}

// Failed is [Client.Report] for a turn that ended in an error.
func (c *Client) Failed(ctx context.Context, m Message, cause error) error {
	_, err := c.Report(ctx, m, Outcome{Failed: cause.Error()})
	return err
}
