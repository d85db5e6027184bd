package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/notify/desktop"
	"github.com/heartbeat/heartbeat/internal/notify/scheme"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/command"
)

const defaultTimeout = 30 * time.Second

// Channels are the ways to reach one agent's human.
type Channels struct {
	Notify  []string      // notification URLs, or "desktop"
	OnAlert []string      // a command, which gets the alert as JSON on standard input
	Dir     string        // where OnAlert runs
	Env     []string      // added to its environment
	Timeout time.Duration // of one try; 30 s if zero
	Cadence time.Duration // the agent's, within which a shared cause shows in the others too
	// Replies has each channel take messages one by one and in order, and leaves
	// out those that would page someone.
	Replies bool
}

func (c Channels) equal(d Channels) bool {
	return slices.Equal(c.Notify, d.Notify) && slices.Equal(c.OnAlert, d.OnAlert) && slices.Equal(c.Env, d.Env) &&
		c.Dir == d.Dir && c.Timeout == d.Timeout && c.Cadence == d.Cadence && c.Replies == d.Replies
}

// A Result is the outcome on one channel. Nothing in it holds a secret.
type Result struct {
	// Channel is "desktop", "on_alert" or the name of a service, such as "ntfy",
	// or "ntfy #2" for the second of its kind.
	Channel string
	Err     error
	// From an [Outbox] only: which try this was, and whether it failed for good.
	Try    int
	GaveUp bool
}

// failure returns Err, which is not nil, under the name of the channel.
func (r Result) failure() error { return fmt.Errorf("%s: %w", r.Channel, r.Err) }

// Send tries every channel once, all at the same time.
func (c Channels) Send(ctx context.Context, a Alert) []Result {
	if a.Time.IsZero() {
		a.Time = time.Now()
	}
	channels := c.list()
	results := make([]Result, len(channels))
	var wg sync.WaitGroup
	for i, ch := range channels {
		wg.Go(func() { results[i] = Result{Channel: ch.name, Err: ch.try(ctx, Message{Alerts: []Alert{a}})} })
	}
	wg.Wait()
	return results
}

// Check finds what is wrong with each channel, short of sending anything.
func (c Channels) Check() []Result {
	var results []Result
	for _, ch := range c.list() {
		results = append(results, Result{Channel: ch.name, Err: ch.check()})
	}
	return results
}

// A sender is one destination.
type sender interface {
	check() error
	send(ctx context.Context, m Message) error
}

type channel struct {
	spool.Channel
	sender
	name string
}

func (ch channel) try(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, ch.Timeout)
	defer cancel()
	return notify.ExplainUnreachable(runtime.GOOS, ch.send(ctx, m))
}

// list returns the channels in order. One that is given twice counts once.
func (c Channels) list() []channel {
	var channels []channel
	kinds := map[string]int{}
	add := func(s sender, name string, style spool.Style, identity ...string) {
		key := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", identity)))
		if slices.ContainsFunc(channels, func(ch channel) bool { return ch.Key == key }) {
			return
		}
		if c.Replies {
			style = spool.Feed
		}
		if kinds[name]++; kinds[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, kinds[name])
		}
		channels = append(channels, channel{spool.Channel{Key: key, Style: style, Timeout: cmp.Or(c.Timeout, defaultTimeout)}, s, name})
	}
	for _, target := range c.Notify {
		if target == "desktop" {
			add(screen{}, target, spool.Digest, target)
		} else if service := serviceURL(inNotation(target)); !c.Replies || !scheme.Pages(target) {
			add(service, service.name(), service.style(), target)
		}
	}
	if len(c.OnAlert) > 0 {
		add(program{Argv: c.OnAlert, Dir: c.Dir, Env: c.Env}, "on_alert", spool.Feed, append([]string{c.Dir}, c.OnAlert...)...)
	}
	return channels
}

type screen struct{}

func (screen) check() error { return desktop.Available() }

func (screen) send(ctx context.Context, m Message) error {
	return desktop.Note{Title: m.Title(), Body: m.Body(), Urgent: m.Kind() == Trouble}.Show(ctx)
}

type program command.Command

func (p program) check() error { return notify.Relocate(command.Command(p)).Find() }

func (p program) send(ctx context.Context, m Message) error {
	object, err := m.Alerts[0].MarshalJSON()
	if err != nil {
		return err
	}
	p.Stdin = string(object) + "\n"
	return notify.Relocate(command.Command(p)).Run(ctx)
}

// removed stands for a channel that left the settings while its message was being made.
type removed struct{}

func (removed) check() error { return errors.New("it is no longer in the settings") }

func (r removed) send(context.Context, Message) error { return r.check() }
