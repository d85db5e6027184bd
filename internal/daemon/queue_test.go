package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// steps runs a queue for an hour of simulated time, and returns when each
// agent's steps began.
func steps(t *testing.T, step func(name string) time.Duration, drive func(*queue)) (began map[string][]time.Duration) {
	t.Helper()
	began = map[string][]time.Duration{}
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		start := time.Now()
		ctx, stop := context.WithCancel(t.Context())
		q := newQueue(ctx, func(_ context.Context, name string) time.Duration {
			mu.Lock()
			began[name] = append(began[name], time.Since(start))
			mu.Unlock()
			return step(name)
		})
		drive(q)
		time.Sleep(time.Hour)
		stop()
		q.wait()
	})
	return began
}

func TestAnIdleAgentIsSteppedOnlyAtItsDeadlines(t *testing.T) {
	began := steps(t, func(string) time.Duration { return 25 * time.Minute }, func(q *queue) { q.poke("a") })
	if want := []time.Duration{0, 25 * time.Minute, 50 * time.Minute}; !slices.Equal(began["a"], want) {
		t.Errorf("steps began at %v, want %v", began["a"], want)
	}
}

func TestPokesDuringAStepBringOneMoreAfterIt(t *testing.T) {
	began := steps(t, func(string) time.Duration {
		time.Sleep(time.Minute)
		return never
	}, func(q *queue) {
		for range 5 {
			q.poke("a")
			time.Sleep(time.Second)
		}
	})
	if want := []time.Duration{0, time.Minute}; !slices.Equal(began["a"], want) {
		t.Errorf("steps began at %v, want %v", began["a"], want)
	}
}

func TestSlowAgentsStartInBoundedWavesAndHoldNobodyUp(t *testing.T) {
	began := steps(t, func(string) time.Duration {
		time.Sleep(30 * time.Minute)
		return never
	}, func(q *queue) {
		q.spare = 3 * lanes // whatever this machine's limit
		for i := range 2*lanes + 1 {
			q.poke(fmt.Sprint(i))
		}
	})
	for i := range 2*lanes + 1 {
		if got, want := began[fmt.Sprint(i)], time.Duration(i/lanes)*laneTime; len(got) != 1 || got[0] != want {
			t.Errorf("agent %d began at %v, want %v", i, got, want)
		}
	}
}

func TestSlowStepsAreBoundedByTheDescriptorLimit(t *testing.T) {
	began := steps(t, func(string) time.Duration {
		time.Sleep(time.Minute)
		return never
	}, func(q *queue) {
		q.spare = lanes
		for i := range lanes + 1 {
			q.poke(fmt.Sprint(i))
		}
	})
	if last := began[fmt.Sprint(lanes)]; !slices.Equal(last, []time.Duration{time.Minute}) {
		t.Errorf("the last agent began at %v, want once another had ended", last)
	}
}
