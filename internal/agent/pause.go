package agent

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/tick"
)

// Pause stops beats and wakes, for good if d is 0.
func (a *Agent) Pause(ctx context.Context, d time.Duration) error {
	if _, err := a.Load(ctx); err != nil {
		return err
	}
	_, err := a.Update(ctx, func(t *Txn) error {
		t.Lease.Pause = tick.Pause{At: t.Now.Wall}
		note := journal.Entry{Event: journal.Pause}
		if d > 0 {
			t.Lease.Pause.Until = t.Now.Wall.Add(d)
			note.Detail = "for " + tick.Span(d)
		}
		t.Note(note)
		return nil
	})
	return err
}

// Resume lifts a pause, and reports whether there was one.
func (a *Agent) Resume(ctx context.Context) (s tick.State, paused bool, err error) {
	if s, err = a.Load(ctx); err != nil {
		return s, false, err
	}
	s, err = a.Update(ctx, func(t *Txn) error {
		if paused = !t.Lease.Pause.At.IsZero(); paused {
			t.resume("")
		}
		return nil
	})
	return s, paused, err
}

func (t *Txn) resume(detail string) {
	t.Resume(t.Now)
	t.Note(journal.Entry{Event: journal.Resume, Detail: detail})
}

func expired(p tick.Pause, now time.Time) bool { return !p.At.IsZero() && !p.Holds(now) }
