package scenario

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/tick"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the simulation")
	years     = flag.Uint64("years", 4, "how many agent-years to simulate, a seed each")
)

const day = 24 * time.Hour

func TestSimulation(t *testing.T) {
	var (
		mu    sync.Mutex
		total tally
	)
	t.Cleanup(func() { t.Logf("%d agent-years: %+v", *years, total) })
	for seed := *firstSeed; seed < *firstSeed+*years; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			for end := s.now.Wall.Add(365 * day); s.now.Wall.Before(end); {
				s.episode()
			}
			mu.Lock()
			defer mu.Unlock()
			total = tally{
				total.beats + s.tally.beats, total.spared + s.tally.spared, total.incidents + s.tally.incidents,
				total.alerts + s.tally.alerts, total.handovers + s.tally.handovers,
			}
		})
	}
}

// A simulation does things to the world, and tells the oracle what they mean.
type simulation struct {
	*oracle
	rand    *rand.Rand
	history []string // the last things done, for a failure to show
	ids     int
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	t.Helper()
	s := &simulation{rand: rand.New(rand.NewPCG(seed, 0))}
	c, err := drawCalendar(s.rand)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t.TempDir(), func(format string, args ...any) {
		t.Fatalf("%s\nat %s, with %q, after:\n%s\nreplay: go test ./internal/testing/scenario -run Simulation -seed %d -years 1",
			fmt.Sprintf(format, args...), s.now.Wall, c.settings(), strings.Join(s.history, "\n"), seed)
	})
	s.oracle = &oracle{world: w, calendar: c, store: &memory{}, generation: 1, turns: map[string]int{}}
	w.add(c.settings())
	a := w.agent()
	s.store.state, err = a.Store.Load()
	w.check(err)
	a.Store, a.Journal = watched{s.store, w}, journal.Log{Dir: a.File("unkept")}

	s.owner, s.excused, w.observer = w.conversations[0], c.ownTimer, s.oracle
	w.revival = func(*conversation) { s.resume() }
	s.restart()
	w.settle()
	return s
}

func (s *simulation) note(format string, args ...any) {
	s.history = append(s.history[max(0, len(s.history)-15):], s.now.Wall.Format("  Jan 2 15:04:05  ")+fmt.Sprintf(format, args...))
}

// upTo draws a time that is as likely to be seconds as hours.
func (s *simulation) upTo(most time.Duration) time.Duration {
	return time.Duration(float64(time.Second) * math.Pow(most.Seconds(), s.rand.Float64()))
}

func (s *simulation) episode() {
	s.wait(pick(s.rand, s.upTo(day), time.Duration(s.rand.Int64N(int64(10*day)))))
	if s.rand.IntN(3) == 0 {
		s.outage()
	} else {
		pick(s.rand, s.weather, s.weather, s.migrate, s.migrate, s.mishap, s.rest)()
	}
	s.settle()
	s.tidy()
}

// weather is what may happen at any time, and is nobody's fault.
func (s *simulation) weather() {
	switch s.rand.IntN(5) {
	case 0:
		for range 1 + s.rand.IntN(4) {
			d := time.Second + s.upTo(4*time.Hour)
			s.note("sleep %s", d)
			s.jump(d, d)
			s.jumped(d)
			s.settle()
			s.wait(45 * time.Second)
		}
	case 1:
		d := pick(s.rand, time.Hour, -time.Hour, time.Second+s.upTo(time.Hour), -time.Second-s.upTo(time.Hour))
		s.note("step %s", d)
		s.jump(d, 0)
		s.stepped(d)
	case 2:
		role := pick(s.rand, "watchdog", "scheduler")
		if s.daemons[role].step != nil {
			s.note("restart the %s", role)
			s.start(role)
		}
	case 3:
		s.hold("working", s.upTo(2*time.Hour))
	case 4:
		s.hold("blocked", s.upTo(s.grace()/2))
	}
	s.settle()
}

func (s *simulation) hold(state string, d time.Duration) {
	t := s.owner
	if !t.live() || s.processes[t.PID].stopped {
		return
	}
	s.note("%s for %s", state, d)
	// A dialog on top of an earlier delay may reach the deadline, and is reported there.
	s.excused = s.excused || state == "blocked" && s.now.Wall.Sub(s.lastBeat) > s.cadence
	t.become([]string{state, "dialog"})
	s.occupied = true
	s.wait(d)
	t.become([]string{"idle"})
	s.occupied = false
	s.occasion()
	s.allow(s.opens(s.now.Wall.Add(afterHold)).Add(afterHold))
}

// mishap is a message that comes twice, or where it should not.
func (s *simulation) mishap() {
	s.note("a doubled message, a paste and a bystander")
	s.owner.doubles = true
	s.owner.prompt(s.owner.lastBeat, harness.Human)
	other := s.open("other", s.newID(), 0)
	other.begin(tick.Fresh)
	other.prompt(s.owner.lastBeat, harness.Human)
	if len(s.owner.timers) > 0 { // as a timer that outlives its session would
		other.prompt(s.owner.timers[0].text, harness.Scheduled)
	}
	delete(s.processes, other.PID)
}

func (s *simulation) rest() {
	d := s.upTo(3 * day)
	s.resting = true
	if s.rand.IntN(2) == 0 || len(s.lenders) > 0 {
		s.note("pause for %s", d)
		s.check(manage.Pause(context.Background(), s.agent(), 0))
		s.wait(d)
		_, _, err := manage.Resume(context.Background(), s.agent())
		s.check(err)
		s.restart()
	} else {
		s.note("quit for %s", d)
		s.owner.emit(harness.Event{Kind: harness.Quit}, harness.Untold)
		delete(s.processes, s.owner.PID)
		s.wait(d)
		s.resume()
	}
	s.resting = false
	s.excused = s.excused || s.ownTimer && d > day/2 // the timer may have run out
}

func (s *simulation) resume() {
	s.owner = s.owner.successor("owner", s.owner.ID, 0, true)
	s.owner.begin(tick.Resumed)
	s.restart()
}

// migrate moves or copies the conversation.
func (s *simulation) migrate() {
	old, id := s.owner, s.newID()
	switch how := pick(s.rand, "clear", "background", "fork", "end of the copy", "arm"); {
	case how == "clear":
		s.note("%s", how)
		s.owner = old.successor("owner", id, old.PID, true)
		s.owner.inbox = old.inbox
		s.owner.begin(tick.Cleared)
	case how == "background":
		s.note("%s", how)
		s.owner = old.successor("owner", id, 0, true)
		old.movedTo = s.owner
		s.owner.begin(tick.Forked)
		delete(s.processes, old.PID)
		s.restart()
	case how == "fork" && len(s.lenders) < 3:
		s.note("%s", how)
		child := old.successor("owner", id, 0, false)
		child.begin(tick.Forked)
		s.wait(s.upTo(time.Hour))
		s.lenders = append(s.lenders, old)
		s.passTo(child)
		old.stubborn = s.rand.IntN(4) == 0
		child.prompt("Hello.", harness.Human)
		old.prompt("Hello again.", harness.Human)
	case how == "arm":
		s.note("%s", how)
		s.arm(nil)
		s.passTo(old)
	case len(s.lenders) > 0:
		s.note("end of the copy")
		delete(s.processes, old.PID)
		s.passTo(s.lenders[len(s.lenders)-1])
		s.lenders = s.lenders[:len(s.lenders)-1]
	}
}

func (s *simulation) passTo(t *conversation) {
	if t != s.owner {
		s.tally.handovers++
	}
	s.owner, t.stubborn = t, false
	s.generation++
	s.excused = s.excused || s.ownTimer || !s.lastBeat.After(s.now.Wall.Add(-s.cadence))
	s.restart()
}

// outage breaks something, lets the weather go on, repairs it, and waits for the
// heartbeat to recover by itself.
func (s *simulation) outage() {
	s.faults, s.excused = 1, true
	repair := s.sabotage()
	s.settle()
	for range s.rand.IntN(4) {
		s.wait(s.upTo(2 * day))
		s.weather()
	}
	s.wait(s.upTo(3 * day))
	s.note("repair")
	repair()
	s.settle()
	s.faults = 0
	for waited := time.Duration(0); s.excused || s.incident; waited += time.Hour {
		if waited > 10*day { // 8 cadences of back-off, at a day each, and a weekend
			s.fatalf("it has not recovered")
		}
		s.wait(time.Hour)
	}
}

func (s *simulation) sabotage() (repair func()) {
	t := s.owner
	fault := pick(s.rand, "dropping", "unreachable", "stopped", "failing", "late", "astray", "scheduler", "timer", "crash", "reboot")
	s.note("fault: %s", fault)
	switch {
	case fault == "late":
		t.lag = s.upTo(3 * s.cadence) // long enough to be overtaken
		return func() { t.lag = 0; s.wait(4 * s.cadence) }
	case fault == "astray":
		// The next message is held up. It then lands in the wrong session, or after an arming.
		t.lag = s.cadence / 2
		for waited := time.Duration(0); len(t.inbox) == 0 && waited < 2*s.cadence; waited += s.cadence / 4 {
			s.wait(s.cadence / 4)
		}
		if s.rand.IntN(2) == 0 {
			t.lag = s.cadence // so that the new generation's first beat comes second
			s.arm(nil)
			s.passTo(t)
			return func() { t.lag = 0 }
		}
		other := s.open("other", s.newID(), 0)
		other.inbox, t.inbox = t.inbox, nil
		s.wait(s.cadence)
		delete(s.processes, other.PID)
		return func() { t.lag = 0 }
	case fault == "scheduler", fault == "timer" && !s.ownTimer:
		s.crash([]string{"scheduler"})
		return func() { s.occasion(); s.start("scheduler") }
	case fault == "timer":
		t.timers, t.stubborn = nil, true
		return func() { t.stubborn = false }
	case fault == "crash", fault == "reboot":
		s.lenders = nil
		clear(s.processes)
		if fault == "reboot" {
			off := s.upTo(day)
			s.reboot(off)
			for _, timer := range t.timers {
				timer.due = s.cadence
			}
			t.inbox = nil
			s.jumped(off)
		}
		return func() {
			if !s.owner.live() {
				s.resume()
			}
		}
	}
	t.become([]string{fault, "auth"})
	return func() { t.become([]string{"well"}) }
}

func (s *simulation) newID() string {
	s.ids++
	return fmt.Sprint("c", s.ids)
}

// tidy keeps a long run from slowing down.
func (s *simulation) tidy() {
	s.conversations = slices.DeleteFunc(s.conversations, func(t *conversation) bool {
		t.read, t.shown, t.copyOf = nil, nil, t.copyOf[max(0, len(t.copyOf)-8):]
		if !t.live() {
			s.past[t.Session] = t
		}
		return !t.live()
	})
}
