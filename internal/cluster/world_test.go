package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

const (
	name   = "brian"
	ttl    = 30 * time.Second
	period = 5 * time.Minute // of the agent's one job
)

var (
	start  = time.Date(2026, 12, 21, 9, 1, 0, 0, time.UTC)
	policy = tick.Policy{Schedule: tick.Every(10 * time.Second), Grace: time.Hour}
	jobs   = []tick.JobPolicy{{Name: "triage", Schedule: onTheClock{}, ScheduleID: "triage"}}
)

type onTheClock struct{}

func (onTheClock) Cadence() time.Duration      { return period }
func (onTheClock) Next(t time.Time) time.Time  { return t.Truncate(period).Add(period) }
func (onTheClock) Opens(t time.Time) time.Time { return t }

// A world is three machines that share an agent. Each has the real [Member], and the real
// planner of package tick, on a clock of its own. Only etcd and the files are models.
type world struct {
	rand     *rand.Rand
	now      time.Duration // the true time since the start
	etcd     memory
	machines []*machine
	// stalls is the chance that a watchdog freezes between two of its steps, and losses
	// the chance that etcd's answer is lost.
	stalls, losses float64

	broken     []string
	generation tick.Generation // of the last message, and who sent it
	sender     *machine
	sent       map[time.Time]int  // runs, by when they were due
	ended      map[time.Time]bool // the same, however they came out
	told       []string
}

func newWorld(seed uint64) *world {
	w := &world{rand: rand.New(rand.NewPCG(seed, 0)), sent: map[time.Time]int{}, ended: map[time.Time]bool{}}
	w.etcd = memory{items: map[string]Item{}, leases: map[LeaseID]time.Duration{}, revision: 1, ttl: ttl}
	for _, host := range []string{"desk", "laptop", "server"} {
		m := &machine{world: w, name: host, alerts: map[string]bool{}, worries: map[spool.Subject]bool{}}
		m.boot()
		m.state = tick.State{Secret: tick.Secret(host), Lease: tick.Lease{Agent: name}, Sharing: tick.Sharing{Shared: true}}
		m.state.Arm("prompt", m.clock())
		w.machines = append(w.machines, m)
	}
	return w
}

func (w *world) breaks(format string, args ...any) {
	w.broken = append(w.broken, fmt.Sprintf("at %v, ", w.now)+fmt.Sprintf(format, args...))
}

func (w *world) wait(d time.Duration) {
	for end := w.now + d; w.now < end; {
		w.now += time.Second
		w.etcd.expire(w.now)
		for _, i := range w.rand.Perm(len(w.machines)) {
			w.machines[i].step()
			w.owner()
		}
	}
}

// owner returns the machine whose files grant it the agent, or nil. Two break a promise.
func (w *world) owner() (found *machine) {
	for _, m := range w.machines {
		if m.off || !m.state.Sharing.Holds(m.clock()) {
			continue
		}
		if found != nil {
			w.breaks("two owners: %s and %s", found.name, m.name)
		}
		found = m
	}
	return found
}

type machine struct {
	*world
	name   string
	member *Member // nil while its watchdog is down
	saved  Session
	state  tick.State
	due    time.Duration // of its next round

	boots                  int
	booted, asleep, offset time.Duration
	off, sleeping, cutOff  bool
	stalled                bool // its watchdog is in the middle of a step

	alerts  map[string]bool
	worries map[spool.Subject]bool
}

func (m *machine) clock() tick.Instant {
	return tick.Instant{Wall: start.Add(m.now + m.offset), Boot: fmt.Sprint(m.name, m.boots), Awake: time.Minute + m.now - m.booted - m.asleep, Asleep: m.asleep}
}

func (m *machine) boot() {
	m.boots, m.booted, m.asleep, m.off = m.boots+1, m.now, 0, false
	m.startWatchdog()
}

func (m *machine) startWatchdog() {
	m.member = &Member{Name: m.name, TTL: TTL(ttl), Store: link{m}, Agents: m, Human: m, Now: m.clock}
	m.member.Save = func(s Session) error {
		m.saved, m.state.Sharing.Membership = s, s.Membership
		return nil
	}
	m.member.Resume(m.saved, m.clock().Boot, fmt.Sprint(m.rand.Uint64()))
}

func (m *machine) step() {
	if m.sleeping {
		m.asleep += time.Second
	}
	if m.off || m.sleeping {
		return
	}
	if m.schedule(); m.member == nil || m.stalled {
		return
	}
	if m.now >= m.due {
		m.due = m.now + TTL(ttl).Round()
		_ = m.member.Renew(context.Background()) // the session has the fault
	} else if l, _ := m.Look(context.Background(), name); l.Grant.Role != tick.Owning || l.Record.Same(l.Grant.Record) {
		return
	}
	for passes, changed := 0, true; changed; passes++ {
		if changed, _ = m.member.Reconcile(context.Background()); passes > 50 {
			m.breaks("%s does not come to rest", m.name)
			return
		}
	}
}

// stall may freeze the watchdog where it stands, while all else goes on.
func (m *machine) stall() {
	if m.rand.Float64() < m.stalls && !m.etcd.stalled {
		m.stalled, m.etcd.stalled = true, true
		m.wait(time.Duration(m.rand.Int64N(int64(2 * ttl))))
		m.stalled, m.etcd.stalled = false, false
	}
}

// schedule does what the scheduler and the agent would. A run takes some seconds.
func (m *machine) schedule() {
	s, now := &m.state, m.clock()
	f := tick.Facts{Now: tick.Moment{Instant: now}, Detached: true, Jobs: jobs}
	if r, open := s.Inbox.Find(func(r tick.Run) bool { return r.Phase == tick.RunSent }); open && m.rand.IntN(10) == 0 {
		stamp := s.Secret.Sign(tick.Stamp{Kind: tick.Job, Agent: name, Prompt: r.Job, Generation: s.Lease.Generation, N: r.N})
		s.Admit(stamp, tick.Owner{}, now)
		s.EndReported(stamp, tick.Ending{}, policy, now)
	}
	s.TendInbox(policy, f)
	switch plan := tick.Next(*s, policy, f); plan.Action {
	case tick.ClaimRun:
		s.ClaimRun(plan.Run)
	case tick.SendRun:
		r, _ := s.Inbox.Run(plan.Run)
		if m.sent[r.Due]++; m.sent[r.Due] > 1 && !r.Doubt && m.offset == 0 {
			m.breaks("%s sent the run of %v again", m.name, r.Due)
		}
		s.EndDelivery(m.send(s.IssueRun(r, jobs[0], now)), nil, policy, f.Now)
	case tick.SendBeat:
		if s.Did(plan, policy, f); s.Inbox.Count(func(r tick.Run) bool { return r.Phase == tick.RunSent }) == 0 {
			s.Admit(m.send(s.Issue(tick.Beat, now)), tick.Owner{}, now)
			s.EndTurn(tick.Ending{}, policy, now)
		}
	default:
	}
	for _, r := range s.TakeResults() {
		for n := -r.Merged; n <= r.Merged && r.Outcome != tick.RunCancelled; n++ {
			m.ended[r.Due.Add(time.Duration(n)*period).UTC()] = true
		}
	}
}

func (m *machine) send(stamp tick.Stamp) tick.Stamp {
	if g := stamp.Generation; g < m.generation || g == m.generation && m.sender != m {
		m.breaks("%s sent generation %d, after %s had sent %d", m.name, g, m.sender.name, m.generation)
	}
	m.generation, m.sender = stamp.Generation, m
	return stamp
}

// The machine is its member's agents, and its human.

func (m *machine) Summaries() map[string]Summary {
	j := tick.Judge(m.state, policy, tick.Presence{}, tick.Moment{Instant: m.clock()})
	return map[string]Summary{name: {Verdict: j.Verdict, Reason: j.Reason, Shared: true}}
}

func (m *machine) Shared() map[string]Local {
	l, _ := m.Look(context.Background(), name)
	return map[string]Local{name: *l}
}

func (m *machine) Look(context.Context, string) (*Local, bool) {
	return &Local{Grant: m.state.Sharing.Grant, Record: m.state.Record(policy), CanStart: true}, true
}

func (m *machine) Apply(_ context.Context, _ string, s Situation, step Step) error {
	m.stall()
	switch epoch, now := s.Session.Epoch, m.clock(); step.Action {
	case Follow:
		m.state.Follow(epoch, step.Role, step.Holder, step.Record)
	case Keep, Publish, Take:
		m.state.Keep(epoch, step.Record, now)
	case TakeOver:
		m.state.TakeOver(epoch, s.Record.Value, step.Record, "prompt", policy, tick.Facts{Now: tick.Moment{Instant: now}, Jobs: jobs})
	default:
	}
	m.owner()
	return nil
}

func (m *machine) Tell(id string, a spool.Alert) bool {
	if !m.alerts[id] {
		m.alerts[id], m.worries[a.Subject] = true, a.Kind == spool.Trouble
		m.told = append(m.told, fmt.Sprint(a.Kind, " ", a.Subject))
	}
	return true
}

func (m *machine) Worried(s spool.Subject) bool { return m.worries[s] }
func (m *machine) Reachable() bool              { return true }

// A memory is a model of etcd.
type memory struct {
	items    map[string]Item
	leases   map[LeaseID]time.Duration // when each ends
	revision Revision
	ttl      time.Duration // that it really gives
	down     bool
	stalled  bool // some watchdog, of which one at a time may be
}

func (e *memory) clone() memory {
	c := *e
	c.items, c.leases = maps.Clone(e.items), maps.Clone(e.leases)
	return c
}

// expire ends leases. As in etcd, none ends without a leader, and a new leader starts each afresh.
func (e *memory) expire(now time.Duration) {
	for id, end := range e.leases {
		if e.down {
			e.leases[id] = now + e.ttl
		} else if now >= end {
			delete(e.leases, id)
			maps.DeleteFunc(e.items, func(_ string, item Item) bool { return item.Lease == id })
			e.revision++
		}
	}
}

// A link is one machine's way to etcd.
type link struct{ *machine }

func (l link) call(request func(*memory) error) error {
	if l.stall(); l.cutOff || l.etcd.down {
		return errors.New("no answer")
	}
	err := request(&l.etcd)
	if l.stall(); l.rand.Float64() < l.losses {
		return errors.New("no answer")
	}
	return err
}

func (l link) Grant(context.Context, time.Duration) (LeaseID, error) {
	id := LeaseID(l.rand.Int64())
	return id, l.call(func(e *memory) error {
		e.leases[id] = l.now + e.ttl
		return nil
	})
}

func (l link) Renew(_ context.Context, id LeaseID) error {
	return l.call(func(e *memory) error {
		if _, lives := e.leases[id]; !lives {
			return ErrLeaseLost
		}
		e.leases[id] = l.now + e.ttl
		return nil
	})
}

func (l link) Read(_ context.Context, prefix string, after Revision) (listing Listing, err error) {
	err = l.call(func(e *memory) error {
		listing.Revision = e.revision
		for key, item := range e.items {
			if !strings.HasPrefix(key, prefix) {
				continue
			}
			if listing.Count++; item.Revision > after {
				listing.Items = append(listing.Items, item)
			}
		}
		return nil
	})
	return listing, err
}

func (l link) Commit(_ context.Context, txn Txn) (done bool, err error) {
	err = l.call(func(e *memory) error {
		for key, revision := range txn.If {
			if e.items[key].Revision != revision {
				return nil
			}
		}
		for _, item := range txn.Put {
			if _, lives := e.leases[item.Lease]; item.Lease != 0 && !lives {
				return ErrLeaseLost
			}
		}
		e.revision, done = e.revision+1, true
		for _, item := range txn.Put {
			item.Revision = e.revision
			e.items[item.Key] = item
		}
		for _, key := range txn.Delete {
			delete(e.items, key)
		}
		return nil
	})
	return done && err == nil, err
}
