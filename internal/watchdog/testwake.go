package watchdog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/delivery"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/plain"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// A Test tries the way into a conversation, and perhaps the ways to the human.
type Test struct {
	Agent string `json:"agent"`
	Alert bool   `json:"alert"`
	// Timeout is how long the caller waits. No test leaves after that.
	Timeout time.Duration `json:"timeout_ns"`
}

// sent is the outcome of sending a [Test].
type sent struct {
	N        uint64            `json:"n"`
	Error    string            `json:"error"`
	Channels map[string]string `json:"channels"` // the error of each, or ""
}

var errUnanswered = errors.New("the test's turn has begun, and the model has not answered yet")

// Run is [Test.Try] that shows the outcome on each channel, and fails if one does.
// A turn that outlasts the timeout is no failure here.
func (t Test) Run(ctx context.Context, a *agent.Agent, out io.Writer) error {
	var channelErr error
	tried := false
	err := t.Try(ctx, a, out, func(channel, failure string) {
		if tried = true; failure != "" {
			fmt.Fprintf(out, "The test alert failed on %s: %s\n", channel, plain.Line(failure))
			channelErr = errors.New("an alert channel failed")
		} else {
			fmt.Fprintf(out, "The test alert went out on %s.\n", channel)
		}
	})
	if errors.Is(err, errUnanswered) {
		fmt.Fprintln(out, "Its turn has begun, and the model has not answered yet.")
		err = nil
	}
	if t.Alert && !tried {
		channelErr = fault.New("there is no channel for alerts").Try("set notify in %s", a.Home.ConfigFile())
	}
	return cmp.Or(err, channelErr)
}

// Try sends the test, through the running watchdog if there is one, since that
// is the process whose environment matters. It returns nil only on a receipt, and
// not for a test that the model is known not to have answered. It calls alerted for
// each channel that was tried, with its error or "".
func (t Test) Try(ctx context.Context, a *agent.Agent, out io.Writer, alerted func(channel, failure string)) error {
	if err := delivery.WarnOfWait(a, out); err != nil {
		return err
	}
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	waited := func() time.Duration { return time.Since(start).Round(time.Second) }

	var result sent
	if conn, state := daemon.Dial(ctx, a.Home, unit.Watchdog); conn != nil {
		defer conn.Close()
		if err := conn.Call(ctx, t, &result); err != nil {
			return fault.New("the watchdog did not finish sending the test within %s", waited()).Try("see `watchdog log %s`", a.Name)
		}
	} else {
		fmt.Fprintf(out, "The watchdog is %s, so the test is sent from here.\n", state)
		m := newMachine(a.Registry, zerolog.Nop())
		m.reload()
		result = m.sendTest(ctx, t)
	}

	for _, channel := range slices.Sorted(maps.Keys(result.Channels)) {
		alerted(channel, result.Channels[channel])
	}
	if result.Error != "" {
		return fault.New("the test was not delivered: %s", result.Error)
	}
	if !awaitReceipt(ctx, a, result.N) {
		return fault.New("the test was sent, and no receipt came from the conversation within %s", waited()).
			Try("`watchdog doctor` checks each link")
	}
	fmt.Fprintf(out, "%s received the test after %s.\n", a.Name, time.Since(start).Round(time.Millisecond))
	return awaitModel(ctx, a, result.N)
}

// awaitModel waits to hear what became of a test that has arrived, where the harness can tell.
func awaitModel(ctx context.Context, a *agent.Agent, n uint64) error {
	const pace = 200 * time.Millisecond
	for {
		v := a.Observe(context.WithoutCancel(ctx))
		switch why, known := a.TestResult(v, n); {
		case known && why.Reason == "":
			return nil
		case known:
			return fault.New("the model did not answer the test (%s): %s", why.Reason, why.Detail)
		case clock.Sleep(ctx, pace):
		case v.Activity == tick.Working:
			return fault.New("%w", errUnanswered).Try("raise --timeout")
		default:
			return fault.New("the test did not reach the model: %s", a.NoTurn(v)).Try("`watchdog doctor` checks each link")
		}
	}
}

func awaitReceipt(ctx context.Context, a *agent.Agent, n uint64) bool {
	for look := time.Tick(25 * time.Millisecond); ; {
		if s, err := a.Store.Load(); err == nil && s.Ledger.Tested.N >= n {
			return true
		}
		select {
		case <-look:
		case <-ctx.Done():
			return false
		}
	}
}

func (m *machine) serveTest(ctx context.Context, request json.RawMessage) any {
	var t Test
	if err := json.Unmarshal(request, &t); err != nil {
		return sent{Error: err.Error()}
	}
	return m.sendTest(ctx, t)
}

func (m *machine) sendTest(ctx context.Context, t Test) sent {
	result := sent{Channels: map[string]string{}}
	a, err := m.registry.Open(t.Agent)
	if err != nil {
		return sent{Error: fault.Sentence(err)}
	}
	verdict := a.Observe(ctx).Judgement.Verdict
	start := time.Now()
	stamp, err := delivery.Send(ctx, a, func(ctx context.Context, a *agent.Agent, v agent.View) (*delivery.Delivery, error) {
		if t.Timeout > 0 && time.Since(start) > t.Timeout {
			return nil, errors.New("another delivery kept the route")
		}
		return delivery.Test(ctx, a, v)
	})
	if err != nil {
		result.Error = fault.Sentence(err)
	}
	result.N = stamp.N

	if t.Alert {
		note := alert.Alert{
			Agent: a.Name, Kind: alert.Test, Verdict: string(verdict), Time: time.Now(),
			Detail: "this is a test, and alerts reach you here",
		}
		for _, r := range Channels(a, *m.settings.Load()).Send(ctx, note) {
			result.Channels[r.Channel] = ""
			if r.Err != nil {
				result.Channels[r.Channel] = r.Err.Error()
			}
		}
	}
	return result
}
