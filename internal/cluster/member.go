package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// The reasons of warnings and alerts about a cluster.
const (
	Unreachable tick.Reason = "cluster-unreachable"
	NameTaken               = spool.NameTaken
	NotShared               = spool.NotShared
	MachineLost tick.Reason = "machine-lost"
)

// A Member is one machine's part in a cluster. It has no clock and no goroutine of its own:
// call [Member.Renew] and [Member.Reconcile] once a round. They may run side by side, so
// that no amount of work delays a renewal.
type Member struct {
	Name   string
	TTL    TTL
	Sleeps bool
	Store  Store
	Agents Agents
	Human  Human
	Now    func() tick.Instant
	// Save puts the session where the machine's other processes read it.
	Save func(Session) error

	mu                   sync.Mutex
	session              Session
	renewErr, contactErr error
	reconciled           tick.Instant // when a pass last met no error
	clash                tick.Problem // with another machine

	// These belong to Reconcile.
	epoch               string
	seen                snapshot
	sent                map[string]Summary // by agent; nil if what the cluster has is not known
	vacancies, absences stopwatches
	changed             bool // the cluster, in this pass
	// known is what the cluster last had about machines. It is forgotten from
	// when the cluster loses its data until that has been put back.
	known     []Item
	forgotten bool
}

// Resume carries on with a saved session, if it was made in this place. Then a watchdog
// that restarts in time keeps its agents. Otherwise the machine is a new instance.
func (m *Member) Resume(saved Session, place, instance string) {
	place = fmt.Sprint(place, " ", m.Name)
	if saved.Place != place {
		saved = Session{Place: place, Instance: instance, Revision: saved.Revision, Longest: saved.Longest}
	}
	if saved.Length != m.TTL.Length() { // a lease keeps the TTL that it was granted with
		saved.Lease = 0
	}
	saved.Machine, saved.Fault = m.Name, tick.Problem{}
	m.session = saved
}

// Session returns the session as it stands.
func (m *Member) Session() Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.session
}

// update changes the session and saves it.
func (m *Member) update(change func(*Session)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.session
	change(&m.session)
	// A round or two may fail, as during an election, with no harm done.
	lasts := func(worked tick.Instant) bool { return worked.IsZero() || m.Now().Age(worked) >= m.TTL.Length()/2 }
	m.session.Fault = m.clash
	if err := cmp.Or(m.renewErr, m.contactErr); m.renewErr != nil && lasts(m.session.Renewed) || m.contactErr != nil && lasts(m.reconciled) {
		m.session.Fault = tick.Problem{Reason: Unreachable, Detail: fault.Sentence(err)}
	}
	if before.Revision = m.session.Revision; m.session == before { // that can wait for the next renewal
		return nil
	}
	return m.Save(m.session)
}

// Renew extends the machine's lease, or gets a new one.
func (m *Member) Renew(ctx context.Context) error {
	sent, lease, err := m.Now(), m.Session().Lease, ErrLeaseLost
	if lease != 0 {
		err = m.Store.Renew(ctx, lease)
	}
	if errors.Is(err, ErrLeaseLost) {
		lease, err = m.Store.Grant(ctx, time.Duration(m.TTL))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(err, m.update(func(s *Session) {
		if m.renewErr = err; err == nil {
			s.Renew(lease, m.TTL, sent, m.Now())
		}
	}))
}

// Reconcile does all that is due. It reports whether it changed the cluster, after which
// more may be due at once.
func (m *Member) Reconcile(ctx context.Context) (changed bool, err error) {
	// The session comes first, so that no grant is made in a later epoch than its evidence.
	s := m.Session()
	if s.Remaining(m.Now()) == 0 {
		return false, nil
	}
	if m.changed = false; s.Epoch != m.epoch {
		m.epoch, m.seen, m.sent, m.vacancies, m.absences = s.Epoch, snapshot{}, nil, stopwatches{}, stopwatches{}
	}
	clash, err := m.pass(ctx, s)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	return m.changed && err == nil, errors.Join(err, m.update(func(*Session) {
		if m.contactErr = err; err == nil {
			m.clash, m.reconciled = clash, m.Now()
		}
	}))
}

func (m *Member) pass(ctx context.Context, s Session) (clash tick.Problem, err error) {
	if intact, err := m.look(ctx, s); !intact {
		return clash, err
	}
	admitted, rival, err := m.register(ctx, s)
	if rival != "" {
		clash = tick.Problem{Reason: NameTaken, Detail: rival}
	}
	if !admitted {
		return clash, err
	}
	if err := m.rememberMachines(ctx); err != nil {
		return clash, err
	}
	// One agent that cannot be served must not keep the machine from watching.
	err = errors.Join(m.serveAgents(ctx, s), m.publish(ctx, s))
	if now := m.Now(); !s.Wary(now) { // the others may be on their way back too
		err = errors.Join(err, m.watchMachines(ctx, now))
	}
	return cmp.Or(clash, m.runsTwice(s)), err
}

// look reads the cluster, and reports whether it has all that it had before.
func (m *Member) look(ctx context.Context, s Session) (intact bool, err error) {
	fell, err := m.seen.refresh(ctx, m.Store, shared)
	if err != nil {
		m.seen = snapshot{} // it may be another store that answers next
		return false, err
	}
	fell = fell || m.seen.revision < s.Revision
	err = m.update(func(s *Session) {
		if fell {
			s.Rejoin(m.Now())
		}
		s.Revision = m.seen.revision
		if !s.Wary(m.Now()) {
			s.Longest = m.TTL
			for _, name := range machines.names(&m.seen) {
				s.Longest = max(s.Longest, TTL(machines.get(&m.seen, name).Value.TTL))
			}
		}
	})
	m.changed, m.forgotten = fell, m.forgotten || fell
	return !fell && err == nil, err
}

// register claims the machine's name, and reports whether it has it.
func (m *Member) register(ctx context.Context, s Session) (admitted bool, rival string, err error) {
	const fix = "set machine in config.toml to a name of its own"
	me := Claim{m.Name, s.Instance}
	presence, twin := presences.get(&m.seen, m.Name), twins.get(&m.seen, m.Name)
	if presence.Exists() && presence.Value != me {
		if !twin.Exists() {
			_, err = m.commit(ctx, Txn{Put: []Item{twins.item(m.Name, me, s.Lease)}})
		}
		return false, fmt.Sprintf("another machine in the cluster is named %s, so this one takes no part; %s. "+
			"If this one has just rebooted, that passes within %s", m.Name, fix, tick.Span(time.Duration(m.TTL))), err
	}

	txn := Txn{If: m.seen.unchanged(presences.key(m.Name))}
	if twin.Value == me {
		txn.Delete = []string{twins.key(m.Name)}
	} else if twin.Exists() {
		rival = fmt.Sprintf("a second machine is named %s too, and takes no part in the cluster; there, %s", m.Name, fix)
	}
	if machine := m.describe(); presence.Lease != s.Lease || machines.get(&m.seen, m.Name).Value != machine || txn.Delete != nil {
		txn.Put = []Item{presences.item(m.Name, me, s.Lease), machines.item(m.Name, machine, 0)}
		admitted, err = m.commit(ctx, txn)
		return admitted, rival, err
	}
	return true, rival, nil
}

// Leave tells the others that this machine's silence is meant. It keeps its lease, so that a
// restart within the TTL moves no agent. Do not call it during [Member.Reconcile].
func (m *Member) Leave(ctx context.Context) error {
	s := m.Session()
	if s.Lease == 0 {
		return nil
	}
	if _, err := m.seen.refresh(ctx, m.Store, shared); err != nil || presences.get(&m.seen, m.Name).Value != (Claim{m.Name, s.Instance}) {
		return err
	}
	machine := machines.get(&m.seen, m.Name).Value
	machine.Left = true
	_, err := m.commit(ctx, Txn{If: m.seen.unchanged(presences.key(m.Name)), Put: []Item{machines.item(m.Name, machine, 0)}})
	return err
}

// commit makes a change. If a condition fails, another machine was first, and the next pass sees that.
func (m *Member) commit(ctx context.Context, txn Txn) (done bool, err error) {
	done, err = m.Store.Commit(ctx, txn)
	m.changed = m.changed || err == nil
	return done, err
}

// stopwatches measure, by name, how long something has been so.
type stopwatches map[string]tick.Instant

func (w stopwatches) since(name string, isSo bool, now tick.Instant) time.Duration {
	if !isSo {
		delete(w, name)
		return 0
	}
	w[name] = cmp.Or(w[name], now)
	return now.Since(w[name])
}
