package scenario

import (
	"context"
	"fmt"
	"math"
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
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

func TestInboxSimulation(t *testing.T) {
	var (
		mu    sync.Mutex
		total books
	)
	seeds, span := (*years+9)/10, 365*day // its results and texts are real files, which makes a year dearer
	if seeds == 0 {
		seeds, span = 8, 40*day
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
			s := newOffice(t, seed)
			for end := s.now.Wall.Add(span); s.now.Wall.Before(end); {
				s.episode()
			}
			mu.Lock()
			defer mu.Unlock()
			for i, n := range s.books.counts() {
				*total.counts()[i] += *n
			}
		})
	}
}

// An office gives an agent work, and puts trouble in its way.
type office struct {
	*clerk
	rand    *rand.Rand
	store   *memory
	history []string
	ids     int
}

func newOffice(t *testing.T, seed uint64) *office {
	t.Helper()
	s := &office{rand: rand.New(rand.NewPCG(seed, 1)), store: &memory{}}
	// Each begins shortly before a clock change, with its job at a time that this skips or repeats.
	zoneName, start, hour := "America/New_York", "2027-03-01", 2
	switch seed % 4 {
	case 1:
		start, hour = "2027-10-25", 1
	case 2:
		zoneName, start, hour = "America/Santiago", pick(s.rand, "2027-03-22", "2027-08-23"), pick(s.rand, 0, 23)
	case 3:
		zoneName, start, hour = "Australia/Lord_Howe", pick(s.rand, "2027-03-22", "2027-09-20"), pick(s.rand, 1, 2)
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t.TempDir(), func(format string, args ...any) {
		t.Fatalf("%s\nat %s in %s, after:\n%s\nreplay: go test ./internal/testing/scenario -run InboxSimulation -seed %d -years 1",
			fmt.Sprintf(format, args...), s.now.Wall, zone, strings.Join(s.history, "\n"), seed)
	})
	s.clerk = &clerk{
		world: w, zone: zone, hour: hour, minute: pick(s.rand, 0, 15, 30, 45),
		orders: map[string]*order{}, news: map[string]int{}, untold: map[spool.Subject]bool{}, troubled: map[spool.Subject]bool{},
	}
	w.now.Wall = w.time([]string{start + "T17:07Z"})
	w.add([]string{
		fmt.Sprintf("timezone = %q", zone), `forward = "unless-quiet"`, fmt.Sprintf("every = %q", pick(s.rand, "1h", "6h")),
		"[[job]]", fmt.Sprintf("name = %q", dailyJob), fmt.Sprintf(`cron = "%d %d * * *"`, s.minute, s.hour), `text = "Sort the mail."`,
		"[[job]]", `name = "sweep"`, `every = "11h"`, `text = "Sweep up."`,
	})
	s.store.state, err = w.agent().Store.Load()
	w.check(err)
	w.opening = func(a *agent.Agent) { a.Store, a.Journal = watched{s.store, w}, journal.Log{Dir: a.File("unkept")} }
	w.opening(w.agent())
	s.owner, s.due, w.observer, w.answer = w.conversations[0], s.firstReading(w.now.Wall), s.clerk, s.reply
	w.settle()
	return s
}

func (s *office) note(format string, args ...any) {
	s.history = append(s.history[max(0, len(s.history)-25):], s.now.Wall.Format(historyTime)+fmt.Sprintf(format, args...))
}

func (s *office) episode() {
	s.wait(time.Duration(s.rand.Int64N(int64(2 * day))))
	s.well = 0
	s.store.dies = s.rand.IntN(3) == 0
	repair := s.sabotage()
	for range s.rand.IntN(4) {
		s.work()
		s.wait(upTo(s.rand, day))
		s.weather()
	}
	s.note("repair")
	repair()
	s.settle()
	s.well = s.now.Awake
	s.wait(patience + time.Minute)
	s.balance()
	s.tidy()
}

func (s *office) work() {
	for range 1 + s.rand.IntN(3) {
		after := pick(s.rand, 0, 0, upTo(s.rand, 3*day))
		s.send(pick(s.rand, tick.BySend, tick.ByWebhook), "CI failed", after)
		s.note("send %s after %s", s.lastMessage, after)
		s.order(s.lastMessage).notBefore = s.now.Wall.Add(after - time.Second)
		if after == 0 {
			s.order(s.lastMessage).notBefore = s.now.Wall.Add(-time.Hour) // the clock may be set back
		}
		s.books.messages++
		if s.rand.IntN(2) == 0 {
			s.settle()
		}
		if s.rand.IntN(8) == 0 {
			r, err := s.agent().Cancel(context.Background(), s.lastMessage)
			s.order(s.lastMessage).cancelled = err == nil && r.N != 0
		}
	}
	s.settle()
}

func (s *office) sabotage() (repair func()) {
	t := s.owner
	fault := pick(s.rand, "none", "dropping", "unreachable", "doubling", "late", "dialog", "failing", "limit", "slow", "scheduler", "watchdog", "pause", "crash", "fork")
	s.note("fault: %s", fault)
	switch fault {
	case "none":
	case "doubling":
		t.doubles = true
	case "late":
		t.lag = upTo(s.rand, time.Hour)
	case "dialog":
		t.become([]string{"blocked", "dialog"})
		s.occupied = true
		return func() { s.occupied = false; s.owner.become([]string{"idle"}) }
	case "limit":
		t.limited = s.now.Wall.Add(upTo(s.rand, 2*day))
		return func() { s.wait(max(0, t.limited.Sub(s.now.Wall))) }
	case "slow":
		t.lasts = upTo(s.rand, time.Hour)
	case "scheduler", "watchdog":
		s.crash([]string{fault})
		return func() { s.start(fault) }
	case "pause":
		s.turnCalendar()
		s.check(manage.Pause(context.Background(), s.agent(), 0))
		s.paused = true
		return func() {
			s.turnCalendar()
			_, _, err := manage.Resume(context.Background(), s.agent())
			s.check(err)
			s.paused = false
		}
	case "crash":
		t.lasts = time.Hour
		s.work()
		s.wait(upTo(s.rand, time.Hour))
		delete(s.processes, t.PID)
		return s.reopen
	case "fork":
		s.fork()
	default:
		t.become([]string{fault, pick(s.rand, "auth", "server-error")})
	}
	return func() {
		s.owner.faults, s.owner.lasts, s.owner.lag, s.owner.doubles = faults{}, 0, 0, false
		s.wait(time.Hour) // for what is on its way
	}
}

// fork hands the heartbeat to a copy while a message is on its way to the original.
func (s *office) fork() {
	old := s.owner
	old.lag = time.Second
	s.work()
	s.ids++
	s.owner = old.successor("owner", fmt.Sprint("c", s.ids), 0, false)
	s.owner.begin(tick.Forked)
	s.owner.prompt("Hello.", harness.Human)
	s.wait(time.Minute)
	delete(s.processes, old.PID)
}

func (s *office) reopen() {
	if old := s.owner; !old.live() {
		s.owner = old.successor("owner", old.ID, 0, true)
		s.owner.faults = old.faults
		if s.occupied {
			s.owner.presence = old.presence
		}
		s.owner.begin(tick.Resumed)
	}
}

func (s *office) weather() {
	switch d := pick(s.rand, upTo(s.rand, day), time.Duration(s.rand.Int64N(int64(3*day)))); s.rand.IntN(6) {
	case 0:
		s.note("sleep %s", d)
		s.jump(d, d)
	case 1:
		s.note("off for %s", d)
		s.reboot(d)
		s.reopen()
	case 2:
		d = min(d, 20*time.Minute)
		d = pick(s.rand, d, -d)
		s.note("step %s", d)
		s.jump(d, 0)
	case 3:
		role := pick(s.rand, "scheduler", "watchdog")
		s.note("restart the %s", role)
		s.start(role)
	case 4:
		if t := s.owner; t.live() && t.open == nil && !s.occupied {
			s.note("chat")
			t.prompt("How are you?", harness.Human)
		}
	}
	s.settle()
}

// upTo draws a time that is as likely to be seconds as hours.
func upTo(r *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(float64(time.Second) * math.Pow(most.Seconds(), r.Float64()))
}
