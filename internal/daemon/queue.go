package daemon

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/sys/files"
)

const (
	// lanes bounds how many steps start at once.
	lanes = 16
	// A step that takes longer than laneTime gives its lane up and goes on, so
	// that slow agents cannot hold up the rest.
	laneTime = 250 * time.Millisecond
	// On a slow disk every step is slow, so the descriptor limit bounds them all
	// the same. A step opens about four files, and commands need the rest.
	descriptorsPerStep = 14
	// After a rush of so many steps, such as a start, their memory is given back.
	rush = 200
)

// A queue runs each agent's steps one at a time, when they are due. An agent
// that waits costs a timer, and no goroutine.
type queue struct {
	ctx context.Context
	// step returns how long to wait before the next, or never.
	step func(ctx context.Context, name string) time.Duration

	mu      sync.Mutex
	agents  map[string]*entry
	ready   []string
	busy    int // lanes
	spare   int // how many more steps may run
	steps   int // since the lanes were last all free
	running sync.WaitGroup
}

// never is the wait of an agent that only an event can bring work for.
const never time.Duration = -1

type entry struct {
	timer *time.Timer
	state entryState
}

type entryState int

const (
	waiting entryState = iota
	ready
	stepping
	stale // stepping, and poked since it began
)

func newQueue(ctx context.Context, step func(context.Context, string) time.Duration) *queue {
	return &queue{ctx: ctx, step: step, agents: map[string]*entry{}, spare: max(lanes, files.MaxOpen()/descriptorsPerStep)}
}

// poke asks for a step that begins after now. Pokes do not add up.
func (q *queue) poke(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := q.agents[name]
	if e == nil {
		e = &entry{}
		q.agents[name] = e
	}
	switch e.state {
	case waiting:
		q.enqueue(name, e)
	case stepping:
		e.state = stale
	case ready, stale:
	}
}

// wait returns once the steps under way have ended. The context must have ended.
func (q *queue) wait() {
	q.mu.Lock()
	q.ready = nil
	q.mu.Unlock()
	q.running.Wait()
}

func (q *queue) enqueue(name string, e *entry) {
	if e.timer != nil {
		e.timer.Stop()
	}
	e.state = ready
	q.ready = append(q.ready, name)
	q.dispatch()
}

func (q *queue) dispatch() {
	for q.busy < lanes && q.spare > 0 && len(q.ready) > 0 && q.ctx.Err() == nil {
		name := q.ready[0]
		q.ready = q.ready[1:]
		q.agents[name].state = stepping
		q.busy++
		q.spare--
		q.running.Go(func() { q.run(name) })
	}
}

func (q *queue) run(name string) {
	leave := sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.busy--
		q.steps++
		if q.dispatch(); q.busy == 0 && len(q.ready) == 0 {
			if q.steps >= rush {
				q.running.Go(debug.FreeOSMemory)
			}
			q.steps = 0
		}
	})
	overdue := time.AfterFunc(laneTime, leave)
	wait := q.step(q.ctx, name)
	overdue.Stop()
	leave()

	q.mu.Lock()
	defer q.mu.Unlock()
	q.spare++
	q.dispatch()
	switch e := q.agents[name]; {
	case e.state == stale:
		q.enqueue(name, e)
	case wait == never:
		delete(q.agents, name)
	default:
		e.state, e.timer = waiting, time.AfterFunc(wait, func() { q.poke(name) })
	}
}
