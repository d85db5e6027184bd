package manage

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// Pause stops beats and wakes, for good if d is 0.
func Pause(ctx context.Context, a *agent.Agent, d time.Duration) error {
	if _, err := a.Load(ctx); err != nil {
		return err
	}
	_, err := a.Update(ctx, func(t *agent.Txn) error {
		t.Pause(d, t.Now)
		note := journal.Entry{Event: journal.Pause}
		if d > 0 {
			note.Detail = "for " + tick.Span(d)
		}
		t.Note(note)
		return nil
	})
	return err
}

// Resume lifts a pause, and reports whether there was one.
func Resume(ctx context.Context, a *agent.Agent) (s tick.State, paused bool, err error) {
	if s, err = a.Load(ctx); err != nil {
		return s, false, err
	}
	s, err = a.Update(ctx, func(t *agent.Txn) error {
		if paused = !t.Lease.Pause.At.IsZero(); paused {
			t.Resume(t.Now)
			t.Note(journal.Entry{Event: journal.Resume})
		}
		return nil
	})
	return s, paused, err
}
