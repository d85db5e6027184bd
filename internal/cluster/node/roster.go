package node

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/latch"
	"github.com/heartbeat/heartbeat/tick"
)

// A roster is the real [cluster.Agents]. The watchdog's steps keep it up to date,
// so a round in which nothing has changed reads no file.
type roster struct {
	registry *agent.Registry
	joined   atomic.Bool
	changed  latch.Latch

	mu        sync.Mutex
	summaries map[string]cluster.Summary
	shared    map[string]cluster.Local
}

func newRoster(registry *agent.Registry) *roster {
	return &roster{registry: registry, changed: latch.New(), summaries: map[string]cluster.Summary{}, shared: map[string]cluster.Local{}}
}

// Note takes in a look at an agent. It returns when the summary would next be out of date
// with no step to say so, or zero.
func (r *roster) Note(a *agent.Agent, v agent.View, troubled bool) (again time.Time) {
	j := v.Judgement
	down := (&status.Agent{Verdict: j.Verdict, Problem: j.Problem}).Down()
	r.summarize(a.Name, cluster.Summary{
		Verdict: j.Verdict, Reason: j.Reason, Generation: max(v.State.Lease.Generation, v.State.Sharing.Grant.Record.Generation),
		Attention: down || troubled && j.Verdict != tick.Paused, Shared: a.Settings.Shared,
	})
	if v.Err == nil || !a.Settings.Shared {
		r.share(a.Name, local(a, v))
	}
	if !r.joined.Load() || j.Verdict != tick.Alive {
		return again
	}
	if late := tick.LateAt(v.State, a.Policy(), v.Now); late.After(v.Now.Wall) {
		return late
	}
	return again
}

// Lost takes in an agent that cannot be opened.
func (r *roster) Lost(name string, err error) {
	if !errors.Is(err, agent.ErrNoAgent) {
		r.summarize(name, cluster.Summary{Verdict: tick.Unknown, Reason: tick.BadSettings, Attention: true})
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.summaries, name)
	delete(r.shared, name)
	r.changed.Set()
}

// list adds the agents that have had no step yet, so that they do not seem removed.
func (r *roster) list() {
	names, _ := r.registry.Home.Names() // the daemon's loop logs that
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range names {
		if _, known := r.summaries[name]; !known {
			r.summaries[name] = cluster.Summary{}
		}
	}
}

func (r *roster) summarize(name string, s cluster.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.summaries[name] != s && r.joined.Load() {
		r.changed.Set()
	}
	r.summaries[name] = s
}

func (r *roster) share(name string, l *cluster.Local) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch old, was := r.shared[name]; {
	case l == nil && was:
		delete(r.shared, name)
		r.changed.Set()
	case l != nil:
		// A delivery matters only to an owner that is letting go, and comes with each beat.
		if l.Grant.Role != tick.Leaving {
			old.Busy = l.Busy
		}
		if r.shared[name] = *l; !was || !reflect.DeepEqual(old, *l) {
			r.changed.Set()
		}
	}
}

func local(a *agent.Agent, v agent.View) *cluster.Local {
	if !a.Settings.Shared {
		return nil
	}
	s := &v.State
	_, delivering := s.Delivering(v.Now.Instant)
	return &cluster.Local{
		Grant: s.Sharing.Grant, Record: s.Record(a.Policy()), CanStart: a.CanStart() && v.Activity != tick.Unseen,
		Open:   s.Lease.Owned() && v.Activity != tick.Absent,
		Paused: s.Lease.Pause.Holds(v.Now.Wall),
		Busy:   delivering || a.Headless() && v.Activity == tick.Working,
	}
}

func (r *roster) Summaries() map[string]cluster.Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.summaries)
}

func (r *roster) Shared() map[string]cluster.Local {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.shared)
}

func (r *roster) Look(ctx context.Context, name string) (l *cluster.Local, known bool) {
	a, err := r.registry.Open(name)
	if err != nil {
		return nil, errors.Is(err, agent.ErrNoAgent)
	}
	v := a.Observe(ctx)
	if v.Err != nil && a.Settings.Shared {
		return nil, false
	}
	l = local(a, v)
	r.share(name, l)
	return l, true
}

func (r *roster) Apply(ctx context.Context, name string, s cluster.Situation, step cluster.Step) error {
	a, err := r.registry.Open(name)
	if err != nil || !a.Settings.Shared { // the next pass lets it go
		return nil
	}
	_, err = a.Update(ctx, func(t *agent.Txn) error {
		switch epoch := s.Session.Epoch; step.Action {
		case cluster.Follow:
			t.Follow(epoch, step.Role, step.Holder, step.Record)
		case cluster.Keep, cluster.Publish, cluster.Take:
			t.Keep(epoch, step.Record)
		case cluster.TakeOver:
			return t.TakeOver(epoch, s.Record.Value, step.Record)
		default:
		}
		return nil
	})
	return err
}
