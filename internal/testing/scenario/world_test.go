package scenario

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/agent/journal"
	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/harness"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/scheduler"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/proc"
	"github.com/heartbeat/heartbeat/internal/watchdog"
	"github.com/heartbeat/heartbeat/tick"
	"github.com/heartbeat/heartbeat/wake"
)

const name = "brian"

// A world is one machine with one agent on it.
type world struct {
	fatalf   func(format string, args ...any)
	registry *agent.Registry
	now      tick.Moment

	daemons       map[string]*loop
	conversations []*conversation
	past          map[tick.Session]*conversation // that have ended, and were put away
	processes     map[int]*process
	awaited       tick.Session
	revival       func(owner *conversation) // what reviving does; nil fails
	opened        *agent.Agent
	stepping      *loop
	speaker       harness.Speaker // of the turn that the hook is called in
	routeTime     time.Duration   // that the last task spent on a route
	pids          int
	observer      observer
	gate          func(context.Context, command.Command) (string, error) // nil runs the real one
	opening       func(*agent.Agent)                                     // is shown the agent each time its settings are read
	zone          *clock.Zone

	outbox    *alert.Outbox
	outboxDue time.Duration // on the awake clock; 0 if nothing waits
	channels  map[string]*channel
	// The same for replies.
	replies    *alert.Outbox
	repliesDue time.Duration
	answer     func(*turn) string // the model's reply

	// What has happened since a story last asked.
	alerts      []string
	told        []string // the alerts' details
	pings       []string
	forwarded   []string // replies
	lastResult  int64
	lastMessage string // its ID
	entries     []journal.Entry
	// checked holds the texts to forget at the next action, so that several
	// checks in a row see the same ones.
	checked []*[]string
}

// An observer is shown what really happens, as opposed to what is recorded.
type observer interface {
	sent(to *conversation, m wake.Message)
	raised(alert.Alert)
	// arrived is called once our hook has seen a prompt, and has perhaps stopped it.
	arrived(in *conversation, u *turn, stopped bool)
	swallowed(in *conversation, u *turn)
	ended(in *conversation, u *turn)
	// settled is called whenever the world has come to rest.
	settled()
}

// nobody observes the stories, which do their own checking.
type nobody struct{}

func (nobody) raised(alert.Alert)                 {}
func (nobody) sent(*conversation, wake.Message)   {}
func (nobody) arrived(*conversation, *turn, bool) {}
func (nobody) swallowed(*conversation, *turn)     {}
func (nobody) ended(*conversation, *turn)         {}
func (nobody) settled()                           {}

type process struct {
	started string
	stopped bool
}

// A loop is a daemon, stepped as the real loop would: at its deadline and on events.
type loop struct {
	tick.Session
	step  func(context.Context, *agent.Agent, agent.View) (daemon.Outcome, error) // nil while it is down
	due   time.Duration                                                           // on the awake clock; 0 for none
	poked bool

	// finish records the task that is under way, once the awake clock reaches ends.
	finish func(context.Context) error
	ends   time.Duration

	peerWatch daemon.PeerWatch
	peer      daemon.State // at the last look
	peerDue   time.Duration
}

func newWorld(dir string, fatalf func(string, ...any)) *world {
	w := &world{
		fatalf: fatalf, observer: nobody{}, past: map[tick.Session]*conversation{},
		processes: map[int]*process{}, daemons: map[string]*loop{"scheduler": {}, "watchdog": {}},
	}
	w.now.Instant = tick.Instant{Wall: time.Date(2026, 12, 21, 9, 0, 0, 0, time.UTC), Boot: "first", Awake: time.Hour}
	w.zone = &clock.Zone{Location: time.UTC}
	w.opening = func(a *agent.Agent) { a.Store = watched{a.Store, w} }
	w.outbox, w.channels = alert.NewMemoryOutbox(func() time.Time { return w.now.Wall }), map[string]*channel{}
	w.replies, w.answer = alert.NewMemoryOutbox(func() time.Time { return w.now.Wall }), func(*turn) string { return "" }
	for _, name := range []string{phone, chat, program} {
		w.channels[name] = &channel{last: map[spool.Subject]alert.Alert{}}
	}
	w.registry = &agent.Registry{
		Zone: func() *clock.Zone { return w.zone },
		Home: home.Dir(dir), Harnesses: []harness.Harness{host{w}},
		Now: func() tick.Moment {
			w.now.Instant = w.now.Add(time.Microsecond) // no two things happen at once
			return w.now
		},
		Self: func() tick.Session { return w.stepping.Session },
		Echo: func(e journal.Entry) { w.entries = append(w.entries, e) },
		Find: func(pid int, started string) (proc.Info, error) {
			if p := w.processes[pid]; p != nil && p.started == started {
				return proc.Info{PID: pid, Started: started, Stopped: p.stopped}, nil
			}
			if pid == w.daemons["scheduler"].PID || pid == w.daemons["watchdog"].PID {
				return proc.Info{PID: pid}, nil
			}
			return proc.Info{}, proc.ErrGone
		},
	}
	return w
}

func (w *world) check(err error) {
	if err != nil {
		w.fatalf("%v", err)
	}
}

func (w *world) agent() *agent.Agent {
	if w.opened == nil {
		a, err := w.registry.Open(name)
		w.check(err)
		w.opening(a)
		w.opened = a
	}
	return w.opened
}

func (w *world) start(role string) {
	step := (&scheduler.Scheduler{RunGate: w.gate}).Step
	if role == "watchdog" {
		step = watchdog.New(w).Step
	}
	w.pids++
	w.daemons[role] = &loop{Session: tick.Session{PID: w.pids}, step: step, poked: true}
	w.outboxDue, w.repliesDue = w.now.Awake, w.now.Awake
}

// settle lets everything happen that is due at this instant.
func (w *world) settle() {
	const spinning = 1000 // a full inbox is worked off in no time
	for range spinning {
		moved := false
		for _, role := range []string{"scheduler", "watchdog"} {
			moved = w.stepDaemon(w.daemons[role]) || moved
		}
		for _, t := range slices.Clone(w.conversations) {
			moved = t.work() || moved
		}
		if !moved {
			w.sendAlerts()
			w.sendReplies()
			w.observer.settled()
			return
		}
	}
	w.fatalf("the daemons do not come to rest")
}

func (w *world) stepDaemon(d *loop) bool {
	if d.step == nil {
		return false
	}
	a := w.agent()
	if w.registry.Ended(w.awaited) {
		w.awaited, w.daemons["watchdog"].poked = tick.Session{}, true
	}
	if d.finish != nil && d.ends <= w.now.Awake {
		w.check(d.finish(context.Background()))
		d.finish, d.ends, d.poked = nil, 0, true
	}
	if !d.poked && (d.due == 0 || d.due > w.now.Awake) {
		return false
	}
	d.poked, d.due, w.stepping = false, 0, d
	v, again := a.Reconcile(context.Background())
	outcome, err := d.step(context.Background(), a, v)
	w.check(err)
	if outcome.Task != nil {
		if d.finish != nil {
			w.fatalf("two at once: a task began while another was under way")
		}
		w.routeTime = 0
		d.finish, d.ends = outcome.Task(context.Background()), w.now.Awake
		d.ends += w.routeTime
	}
	next := outcome.Next
	if again > 0 {
		next = w.now.Wall.Add(again)
	}
	if !next.IsZero() {
		d.due = w.now.Awake + next.Sub(w.now.Wall)
	}
	return true
}

func (w *world) pokeAll() {
	for _, d := range w.daemons {
		d.poked = true
	}
}

// wait lets time pass, awake, from one deadline to the next.
func (w *world) wait(d time.Duration) {
	const slack = time.Millisecond // for the time that reading the clock has taken
	for end := w.now.Awake + d + slack; w.now.Awake < end; w.settle() {
		next := end
		soonest := func(due time.Duration) {
			if due > w.now.Awake {
				next = min(next, due)
			}
		}
		for _, d := range w.daemons {
			if d.due > 0 {
				soonest(max(d.due, w.now.Awake+1)) // it may have passed while the clock was being read
			}
			soonest(d.ends)
			soonest(d.peerDue)
		}
		soonest(w.outboxDue)
		soonest(w.repliesDue)
		for _, t := range w.conversations {
			if t.open != nil {
				soonest(t.open.ends)
			}
			for _, m := range t.inbox {
				soonest(m.due)
			}
			for _, timer := range t.timers {
				soonest(timer.due)
			}
		}
		w.now.Instant = w.now.Add(next - w.now.Awake)
	}
}

// jump moves the wall clock with no time awake: by sleep, or by setting it.
func (w *world) jump(wall, asleep time.Duration) {
	w.now.Wall, w.now.Asleep = w.now.Wall.Add(wall), w.now.Asleep+asleep
	w.now.Resumed, w.outboxDue = w.now.Instant, w.now.Awake
	w.pokeAll()
}

// travel sets the machine's time zone.
func (w *world) travel(to *time.Location) {
	w.zone, w.opened = w.zone.Change(to, w.now.Wall), nil
	w.pokeAll()
}

func (w *world) reboot(off time.Duration) {
	w.now.Instant = tick.Instant{Wall: w.now.Wall.Add(off), Boot: w.now.Boot + "+", Awake: time.Second}
	clear(w.processes)
	w.start("scheduler")
	w.start("watchdog")
}

// The world is the watchdog's effects.

func (w *world) Ping(_ string, ok bool, _ string) {
	w.pings = append(w.pings, map[bool]string{true: "ok", false: "fail"}[ok])
}

func (w *world) Await(_ string, process tick.Session) { w.awaited = process }

func (w *world) Revive(_ *agent.Agent, lease tick.Lease) (tick.Session, error) {
	if w.revival == nil {
		return tick.Session{}, fmt.Errorf("%s would not start", lease.Owner.ID)
	}
	w.revival(w.find(lease.Owner.Session))
	return w.conversations[len(w.conversations)-1].Session, nil
}
