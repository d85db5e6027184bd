package delivery

import (
	"cmp"
	"context"
	"strings"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/agent/message"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

// Beat begins the delivery of a beat, in the cheapest form that serves. First,
// under the lock, takeSlot moves the schedule on and says how many beats were missed.
func Beat(ctx context.Context, a *agent.Agent, v agent.View, probe bool, takeSlot func(*agent.Txn) (missed int)) (*Delivery, error) {
	return begin(ctx, a, v, tick.Beat, func(t *agent.Txn) (wake.Message, error) {
		prompt, err := a.Prompt(t.Lease)
		if err != nil {
			return wake.Message{}, err
		}
		form := tick.Full
		if probe {
			form = tick.Probe
		} else if t.Primed() && a.Settings.Repeat == config.RepeatShort && a.Harness.Traits().Compactions {
			form = tick.Short
		}
		missed, requests := takeSlot(t), describe(t.Waiting())
		stamp, news := t.IssueBeat(form, t.Now)

		note := journal.Entry{Event: journal.Beat, N: stamp.N, Session: t.Lease.Owner.ID, Reason: tick.Reason(form), Detail: requests}
		var text string
		writer := a.Writer()
		if t.Crashed(t.Now) {
			writer = writer.AfterCrash()
		}
		switch form {
		case tick.Probe:
			text = writer.Probe(stamp, t.Now.Wall)
		case tick.Short:
			text = writer.ShortBeat(stamp, t.Now.Wall, missed, promptFile(a.Settings, prompt.Path))
		case tick.Full:
			text, note.Reason = writer.Beat(stamp, t.Now.Wall, missed, prompt.Text), ""
		}
		t.Note(note)
		return wake.Message{Stamp: stamp, Text: message.WithNews(text, news)}, nil
	})
}

// describe says, for the journal, why a beat is sent ahead of the schedule.
func describe(waiting []tick.Request) string {
	var causes []string
	for _, r := range waiting {
		if r.Cause != tick.CauseNews {
			causes = append(causes, strings.TrimSuffix(string(r.Cause)+": "+r.Text, ": "))
		}
	}
	return strings.Join(causes, "; ")
}

// promptFile returns the shortest name by which the agent can read its prompt.
func promptFile(settings config.Agent, version string) string {
	return config.Relative(settings.Dir, cmp.Or(settings.Prompt, version))
}

// Wake begins the delivery of a wake that gives the cause of the verdict in v.
func Wake(ctx context.Context, a *agent.Agent, v agent.View) (*Delivery, error) {
	return begin(ctx, a, v, tick.Wake, func(t *agent.Txn) (wake.Message, error) {
		steps := ""
		if a.OwnTimer() {
			steps = a.TimerSteps(t.State)
		}
		stamp := issue(t, tick.Wake)
		return wake.Message{Stamp: stamp, Text: a.Writer().Wake(stamp, t.Now.Wall, t.Now.Place(t.Tick.At), v.Judgement.Reason, steps)}, nil
	})
}

// Test begins the delivery of a test.
func Test(ctx context.Context, a *agent.Agent, v agent.View) (*Delivery, error) {
	return begin(ctx, a, v, tick.Test, func(t *agent.Txn) (wake.Message, error) {
		stamp := issue(t, tick.Test)
		return wake.Message{Stamp: stamp, Text: a.Writer().Test(stamp, t.Now.Wall)}, nil
	})
}

func issue(t *agent.Txn, kind tick.Kind) tick.Stamp {
	stamp := t.Issue(kind, t.Now)
	t.Note(journal.Entry{Event: journal.Event(kind), N: stamp.N, Session: t.Lease.Owner.ID})
	return stamp
}
