package daemon

import (
	"context"
	"errors"
	"sync"
	"time"
)

// An Outcome is what a step leaves to do.
type Outcome struct {
	// Next is when to step again. It is zero if only an event can bring work.
	Next time.Time
	// Task, if set, starts now. Steps go on while it runs.
	Task Task
	// Folders are those in which a change is to bring a step.
	Folders []string
}

// A Task is slow work, such as a delivery. It leaves the agent's state alone, and
// returns a function that records its result at the start of the agent's next
// step. So however many tasks end together, few files are open at a time.
type Task func(context.Context) (finish func(context.Context) error)

// tasks holds the tasks that run, and those whose results are not yet recorded.
type tasks struct {
	running sync.WaitGroup

	mu    sync.Mutex
	ended map[string][]func(context.Context) error // by agent
}

func (t *tasks) start(ctx context.Context, name string, task Task, poke func(name string)) {
	t.running.Go(func() {
		finish := task(ctx)
		t.mu.Lock()
		t.ended[name] = append(t.ended[name], finish)
		t.mu.Unlock()
		poke(name)
	})
}

// finish records the results of an agent's tasks, even while the daemon is stopping.
func (t *tasks) finish(ctx context.Context, name string) (err error) {
	t.mu.Lock()
	ended := t.ended[name]
	delete(t.ended, name)
	t.mu.Unlock()
	for _, finish := range ended {
		err = errors.Join(err, finish(context.WithoutCancel(ctx)))
	}
	return err
}

// drain finishes every task. The context has ended, and so have the steps.
func (t *tasks) drain(ctx context.Context) {
	t.running.Wait()
	for name := range t.ended {
		_ = t.finish(ctx, name) // the next daemon sees that the sender has ended
	}
}
