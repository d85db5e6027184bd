package scenario

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/cli/manage"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/tick"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the simulation")
	years     = flag.Uint64("years", 0, "how many agent-years to simulate, a seed each; 0 for a short run")
)

const day = 24 * time.Hour

func TestSimulation(t *testing.T) {
	var (
		mu    sync.Mutex
		total tally
	)
	seeds, span := *years, 365*day
	if seeds == 0 {
		seeds, span = 20, 50*day
	}
	t.Cleanup(func() {
		t.Logf("%d agents for %d days each: %+v", seeds, span/day, total)
		if *years == 0 && !t.Failed() && slices.ContainsFunc(total.counts(), func(n *int) bool { return *n == 0 }) {
			t.Error("the short run leaves something out")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			for end := s.now.Wall.Add(span); s.now.Wall.Before(end); {
				s.episode()
			}
			mu.Lock()
			defer mu.Unlock()
			total.add(s.tally)
		})
	}
}

// A simulation does things to the world, and tells the oracle what they mean.
type simulation struct {
	*oracle
	rand      *rand.Rand
	history   []string // the last things done, for a failure to show
	ids       int
	dead      string // the daemon that does not start at boot
	zoneSince time.Time
	changes   int // since the outage began; see [oracle.fewMessages]
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	t.Helper()
	s := &simulation{rand: rand.New(rand.NewPCG(seed, 0))}
	c, err := drawCalendar(s.rand, seed)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t.TempDir(), func(format string, args ...any) {
		t.Fatalf("%s\nat %s, with %q, after:\n%s\nand in the journal:\n%s\nreplay: go test ./internal/testing/scenario -run TestSimulation -seed %d -years 1",
			fmt.Sprintf(format, args...), s.now.Wall, c.settings(), strings.Join(s.history, "\n"), s.lastEntries(), seed)
	})
	s.oracle = &oracle{world: w, calendar: c, store: &memory{}, generation: 1, purse: purse{atMost: map[string]int{}, atLeast: map[string]int{}}}
	w.zone, w.gate = &clock.Zone{Location: c.zone}, s.runGate
	w.add(c.settings())
	a := w.agent()
	s.store.state, err = a.Store.Load()
	w.check(err)
	w.opening = func(a *agent.Agent) { a.Store, a.Journal = watched{s.store, w}, journal.Log{Dir: a.File("unkept")} }
	w.opening(a)

	s.owner, s.excused, w.observer = w.conversations[0], c.ownTimer, s.oracle
	w.revival = func(*conversation) { s.resume() }
	s.restart()
	w.settle()
	return s
}

func (s *simulation) lastEntries() string {
	var lines []string
	for i := max(0, s.logged-len(s.journal)); i < s.logged; i++ {
		e := s.journal[i%len(s.journal)]
		lines = append(lines, fmt.Sprint(e.Time.Format(historyTime), e.Event, " ", e.Reason, " ", e.Detail))
	}
	return strings.Join(lines, "\n")
}

const historyTime = "  Jan 2 15:04:05  "

func (s *simulation) note(format string, args ...any) {
	s.history = append(s.history[max(0, len(s.history)-15):], s.now.Wall.Format(historyTime)+fmt.Sprintf(format, args...))
}

func (s *simulation) upTo(most time.Duration) time.Duration { return upTo(s.rand, most) }

// nothingToDo is how a gate that is shut exits.
type nothingToDo struct{}

func (nothingToDo) Error() string { return "exit status 1" }
func (nothingToDo) ExitCode() int { return 1 }

func (s *simulation) runGate(context.Context, command.Command) (string, error) {
	if s.gateShut = s.rand.IntN(4) > 0; s.gateShut {
		return "", nothingToDo{}
	}
	return "3 new mails", nil
}

// live lets time pass, with the nights in it.
func (s *simulation) live(d time.Duration) {
	for s.nightly && s.night(s.now.Wall).Sub(s.now.Wall) < d {
		evening := s.night(s.now.Wall).Sub(s.now.Wall)
		s.wait(evening)
		d -= evening
		open := s.owner.live()
		if s.boot(9 * time.Hour); open {
			s.resume()
		}
		s.settle()
	}
	s.wait(d)
}

// boot ends every process, and starts the daemons after the machine has been off.
func (s *simulation) boot(off time.Duration) {
	s.note("off for %s", off)
	s.cutTurn()
	s.reboot(off)
	for _, timer := range s.owner.timers {
		timer.due = s.cadence
	}
	if s.dead != "" {
		s.crash([]string{s.dead})
	}
	s.owner.inbox, s.lenders = nil, nil
	s.jumped(off)
	s.changes++
	s.tally.boots++
}

// cutTurn ends the open turn with its process, which says nothing of the model.
func (s *simulation) cutTurn() {
	if u := s.owner.open; u != nil {
		s.spend(u)
		s.owner.open, s.spurned = nil, time.Time{}
	}
}

func (s *simulation) episode() {
	s.live(pick(s.rand, s.upTo(day), time.Duration(s.rand.Int64N(int64(10*day)))))
	if s.rand.IntN(3) == 0 {
		s.outage()
	} else {
		pick(s.rand, s.weather, s.weather, s.migrate, s.migrate, s.mishap, s.rest, s.meddle)()
	}
	s.settle()
	s.tidy()
}

// weather is what may happen at any time, and is nobody's fault.
func (s *simulation) weather() {
	switch s.rand.IntN(7) {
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
		const hour = time.Hour + 7*time.Millisecond // or beats would recur to the very millisecond, which names an incident
		d := pick(s.rand, hour, -hour, time.Second+s.upTo(time.Hour), -time.Second-s.upTo(time.Hour))
		if s.now.Wall.Add(d).Before(s.zoneSince) { // that would bring the old zone back for a while
			d = -d
		}
		s.note("step %s", d)
		if !s.owner.limited.After(s.now.Wall) { // the provider's clock stays as it is
			s.owner.limited, s.limit = time.Time{}, time.Time{}
		}
		s.jump(d, 0)
		s.stepped(d)
	case 2:
		role := pick(s.rand, "watchdog", "scheduler")
		if s.daemons[role].step != nil {
			s.note("restart the %s", role)
			s.start(role)
			s.calm = s.now.Wall
		}
	case 3:
		s.hold("working", s.upTo(2*time.Hour))
	case 4:
		s.hold("blocked", s.upTo(s.grace()/2))
	case 5:
		s.failChannel()
	case 6:
		if s.roams {
			s.changeZone()
		}
	}
	s.settle()
}

func (s *simulation) failChannel() {
	name, d := pick(s.rand, phone, chat, program), s.upTo(4*day)
	c := s.channels[name]
	c.mended, c.refuses = later(c.mended, s.now.Wall.Add(d)), pick(s.rand, "", "", alert.AllClear, alert.Trouble)
	s.note("%s fails for %s (%s)", name, d, c.refuses)
}

func (s *simulation) changeZone() {
	zone, err := drawZone(s.rand)
	s.check(err)
	s.note("travel to %s", zone)
	s.travel(zone)
	s.calendar.zone, s.zoneSince = zone, s.now.Wall
	s.muddle()
	s.jumped(0)
	s.allow(s.line(s.line(s.now.Wall))) // going west, a time of day that was served is not served again
	s.tally.zones++
}

// meddle has other tools' hooks change how turns end, which harms nothing.
func (s *simulation) meddle() {
	if s.ownTimer {
		return // only the hook at its end can show that a timer began a turn
	}
	how := pick(s.rand, "unhooked", "prolonged", "empty")
	s.note("%s", how)
	s.owner.become([]string{how})
	s.wait(s.upTo(2 * day))
	s.owner.become([]string{"well"})
	s.wait(2 * time.Minute)
}

func (s *simulation) hold(state string, d time.Duration) {
	t := s.owner
	if !t.live() || s.processes[t.PID].stopped || t.open != nil {
		return
	}
	s.note("%s for %s", state, d)
	// A dialog on top of an earlier delay may reach the deadline, and is reported there.
	s.excused = s.excused || state == "blocked" && s.now.Wall.Sub(s.lastBeat) > s.cadence
	if t.swallows != "" && s.now.Wall.Before(s.retryBy.Add(-time.Hour)) {
		s.retryBy = s.retryBy.Add(d) // it may be taken for the turn of the beat that has just been swallowed
	}
	t.become([]string{state, "dialog"})
	s.occupied = true
	s.wait(d)
	t.become([]string{"idle"})
	s.occupied = false
	s.freed()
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
	s.resting, s.calm = false, s.now.Wall
	s.excused = s.excused || s.ownTimer && d > day/2 // the timer may have run out
}

func (s *simulation) resume() {
	faults := s.owner.faults
	s.owner = s.owner.successor("owner", s.owner.ID, 0, true)
	s.owner.faults, s.calm = faults, s.now.Wall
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

func (s *simulation) newID() string {
	s.ids++
	return fmt.Sprint("c", s.ids)
}

// tidy keeps a long run from slowing down.
func (w *world) tidy() {
	w.conversations = slices.DeleteFunc(w.conversations, func(t *conversation) bool {
		t.read, t.shown, t.copyOf = nil, nil, t.copyOf[max(0, len(t.copyOf)-8):]
		if !t.live() {
			w.past[t.Session] = t
		}
		return !t.live()
	})
}
