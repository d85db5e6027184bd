package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/notify/spool"
	"github.com/heartbeat/heartbeat/tick"
)

// A State is how a machine stands.
type State string

// The states. A machine that has been forgotten has none.
const (
	Up     State = "up"
	Left   State = "left"   // its watchdog was stopped on purpose
	Asleep State = "asleep" // it is silent, and has said that it sleeps
	Lost   State = "lost"
)

func (s *snapshot) state(name string) State {
	switch m := machines.get(s, name); {
	case !m.Exists():
		return ""
	case m.Value.Left:
		return Left
	case presences.get(s, name).Exists():
		return Up
	case m.Value.Sleeps:
		return Asleep
	}
	return Lost
}

// A Loss is the last word to the human about a machine, and who must see it delivered.
// It is in the cluster, so that any machine can go on from where the teller stopped.
type Loss struct {
	Teller string    `json:"teller"`
	Since  time.Time `json:"since"`
	// At is when this word fell due, and identifies its alert.
	At time.Time `json:"at"`
	// Over is set if the word is the all-clear.
	Over      bool `json:"over,omitempty"`
	Delivered bool `json:"delivered,omitempty"`
}

// A Sighting is all that a decision about a lost machine rests on.
type Sighting struct {
	Now   time.Time
	Me    string
	State State
	Loss  Entry[Loss]
	// Confirmed is set if the machine has been lost for long enough, and TellerAway if the
	// teller has been away for as long.
	Confirmed, TellerAway bool
}

// reminder is the time after which a loss is told again.
const reminder = 24 * time.Hour

// JudgeLoss returns the word that this machine must make its own, if there is one.
// Of the machines that try, the cluster lets one succeed.
func JudgeLoss(s Sighting) (word Loss, claim bool) {
	last := s.Loss.Value
	open, mayAct := s.Loss.Exists() && !last.Over, last.Teller == s.Me || s.TellerAway
	switch {
	case s.State == Lost && !open:
		return Loss{Teller: s.Me, Since: s.Now, At: s.Now}, s.Confirmed
	case !s.Loss.Exists() || !mayAct:
		return word, false
	case open && (s.State != Lost || s.Now.Sub(last.At) >= reminder):
		return Loss{Teller: s.Me, Since: last.Since, At: s.Now, Over: s.State != Lost}, true
	}
	claim = !last.Delivered && last.Teller != s.Me
	last.Teller = s.Me
	return last, claim
}

// A Human is the user, as far as this machine can reach them.
type Human interface {
	// Tell queues an alert, once for each id, and reports whether a channel has accepted it.
	Tell(id string, a spool.Alert) (delivered bool)
	// Worried reports whether this machine's last word on a subject was a trouble.
	Worried(spool.Subject) bool
	// Reachable reports whether this machine has any channel.
	Reachable() bool
}

// rememberMachines puts back the machines that the cluster has forgotten, and what has been
// told of them. One that died as the data was lost would otherwise never be missed.
func (m *Member) rememberMachines(ctx context.Context) error {
	if !m.forgotten {
		m.known = slices.Concat(machines.items(&m.seen), losses.items(&m.seen))
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(m.known), func(item Item) bool { return m.seen.items[item.Key].Revision != 0 })
	m.forgotten = len(missing) > 0
	for _, item := range missing {
		if _, err := m.commit(ctx, Txn{If: m.seen.unchanged(item.Key), Put: []Item{item}}); err != nil {
			return err
		}
	}
	return nil
}

// watchMachines tells the human of machines that are lost, and of their return.
func (m *Member) watchMachines(ctx context.Context, now tick.Instant) error {
	names := slices.Concat(machines.names(&m.seen), losses.names(&m.seen))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := m.watchMachine(ctx, name, now); err != nil {
			return err
		}
	}
	return nil
}

func (m *Member) watchMachine(ctx context.Context, name string, now tick.Instant) error {
	key, state, loss := losses.key(name), m.seen.state(name), losses.get(&m.seen, name)
	// Two rounds cover a machine that is back already. One that has a channel goes first.
	away := func(name string) bool {
		since := m.absences.since(name, m.seen.state(name) != Up, now)
		return since >= 2*m.TTL.Round() && (since >= time.Duration(m.TTL)+2*m.TTL.Round() || m.Human.Reachable())
	}
	word, claim := JudgeLoss(Sighting{
		Now: now.Wall, Me: m.Name, State: state, Loss: loss,
		Confirmed: away(name), TellerAway: loss.Exists() && (away(loss.Value.Teller) || m.seen.state(loss.Value.Teller) == Left),
	})
	txn := Txn{If: m.seen.unchanged(key, presences.key(name), machines.key(name))}
	switch last := loss.Value; {
	case last.Teller == m.Name && !last.Delivered && m.tell(name, last):
		last.Delivered = true
		txn.Put = []Item{losses.item(name, last, 0)}
	case claim:
		txn.Put = []Item{losses.item(name, word, 0)}
	case state == "" && last.Over && last.Delivered:
		txn.Delete = []string{key}
	case state == Up && !loss.Exists() && m.Human.Worried(spool.MachineSubject(name)): // the cluster has lost its data
		txn.Put = []Item{losses.item(name, Loss{Teller: m.Name, At: now.Wall, Over: true}, 0)}
	default:
		return nil
	}
	_, err := m.commit(ctx, txn)
	return err
}

func (m *Member) tell(name string, word Loss) (delivered bool) {
	machine := machines.get(&m.seen, name).Value
	a := spool.Alert{Kind: spool.AllClear, Subject: spool.MachineSubject(name), Time: word.At}
	switch state := m.seen.state(name); {
	case !word.Over:
		a.Kind, a.Reason = spool.Trouble, MachineLost
		a.Detail = fmt.Sprintf("its watchdog has not been heard for %s, and it had %s; check the machine and its network, or if it is gone for good, run `watchdog forget %s`",
			tick.Span(word.At.Sub(word.Since)+machine.TTL), machine.Inventory(), name)
	case state == "":
		a.Reason, a.Detail = spool.Forgotten, "it is no longer watched"
	case word.Since.IsZero():
		a.Detail = "it has been heard again"
	default:
		a.Detail = "it has been heard again, " + tick.Span(word.At.Sub(word.Since)) + " after it was reported"
	}
	return m.Human.Tell(fmt.Sprintf("%d-%s", word.At.UnixMilli(), a.Subject), a)
}

// Inventory says which agents the machine has.
func (m Machine) Inventory() string {
	switch {
	case m.Agents == 0:
		return "no agents"
	case m.Agents == 1:
		return "the agent " + m.Names
	case m.Agents <= namesShown:
		return "the agents " + m.Names
	}
	return fmt.Sprintf("the agents %s and %d more", m.Names, m.Agents-namesShown)
}
