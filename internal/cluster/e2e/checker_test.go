package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/inbox"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/tick"
)

// A history is the journals of all the machines, which share a clock here.
type history struct {
	acts []act // what only an owner may do, in order
	runs []run // that were answered, by when they were due
}

type act struct {
	machine    string
	time       time.Time
	generation tick.Generation
}

type run struct {
	machine string
	due     time.Time
}

func merge(machines []*machine) (h history) {
	for _, m := range machines {
		for _, e := range m.journal() {
			if slices.Contains([]journal.Event{journal.Beat, journal.Tick, journal.Job, journal.Wake}, e.Event) {
				h.acts = append(h.acts, act{m.name, e.Time, e.Generation})
			}
		}
		for _, r := range (inbox.Results{Dir: filepath.Join(m.state(), "results")}).After(0) {
			if r.Kind == tick.Job && r.Outcome == tick.RunAnswered {
				h.runs = append(h.runs, run{m.name, r.Due})
			}
		}
	}
	slices.SortStableFunc(h.acts, func(a, b act) int { return a.time.Compare(b.time) })
	slices.SortFunc(h.runs, func(a, b run) int { return a.due.Compare(b.due) })
	return h
}

// check returns the promises that were broken. Two owners that overlap would have to
// take turns, and so either share a generation or let it fall.
func (h history) check() (broken []string) {
	for i := 1; i < len(h.acts); i++ {
		switch a, b := h.acts[i-1], h.acts[i]; {
		case b.generation < a.generation:
			broken = append(broken, fmt.Sprintf("the generation fell: %v, then %v", a, b))
		case b.generation == a.generation && b.machine != a.machine:
			broken = append(broken, fmt.Sprintf("two owners: %v, then %v", a, b))
		}
	}
	for i := 1; i < len(h.runs); i++ {
		if a, b := h.runs[i-1], h.runs[i]; b.due.Sub(a.due) < jobPeriod/2 {
			broken = append(broken, fmt.Sprintf("a job ran twice: %v, and %v", a, b))
		}
	}
	return broken
}

func (h history) moves() int {
	return len(slices.CompactFunc(slices.Clone(h.acts), func(a, b act) bool { return a.machine == b.machine })) - 1
}

func TestTheCheckerFindsEachBrokenPromise(t *testing.T) {
	now := time.Now()
	for want, h := range map[string]history{
		"two owners":          {acts: []act{{"desk", now, 2}, {"server", now, 2}}},
		"the generation fell": {acts: []act{{"desk", now, 2}, {"server", now, 3}, {"desk", now, 2}}},
		"a job ran twice":     {runs: []run{{"desk", now}, {"server", now.Add(time.Millisecond)}}},
	} {
		if broken := h.check(); len(broken) != 1 || !strings.HasPrefix(broken[0], want) {
			t.Errorf("want %s, got %q", want, broken)
		}
	}
}

func (m *machine) load() tick.State {
	s, _ := tick.Store{Dir: m.state(), Membership: home.Dir(m.HeartbeatHome()).Membership()}.Load() // none holds nothing
	return s
}

// watchGrants looks for two grants that hold at once, which no journal shows of a machine
// that happens to do nothing. The function ends the watch, and returns what it found.
func watchGrants(ctx context.Context, machines []*machine) func() []string {
	ctx, stop := context.WithCancel(ctx)
	result := make(chan []string, 1)
	tenure := func(m *machine) tick.Generation {
		if sh := m.load().Sharing; sh.Holds(tick.Now()) {
			return sh.Grant.Tenure
		}
		return 0
	}
	go func() {
		var overlaps []string
		for clock.Sleep(ctx, 50*time.Millisecond) {
			for i, a := range machines {
				// The first is read again, since the agent may have moved between two reads.
				if b, before := machines[(i+1)%len(machines)], tenure(a); before != 0 && tenure(b) != 0 && tenure(a) == before {
					overlaps = append(overlaps, fmt.Sprintf("%s and %s both held a grant at %v", a.name, b.name, time.Now()))
				}
			}
		}
		result <- overlaps
	}()
	return func() []string {
		stop()
		return <-result
	}
}
