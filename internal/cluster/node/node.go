// Package node runs a [cluster.Member] inside the watchdog, on real agents and a real etcd.
package node

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/cluster/etcd"
	"github.com/heartbeat/heartbeat/internal/notify/alert"
	"github.com/heartbeat/heartbeat/internal/sys/clock"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/latch"
	"github.com/heartbeat/heartbeat/tick"
)

// A Node keeps the machine in the cluster that its settings name. With none, it sleeps.
type Node struct {
	*roster
	log        zerolog.Logger
	settings   atomic.Pointer[config.Machine]
	configured latch.Latch
	store      atomic.Pointer[etcd.Store] // nil unless the membership is good
}

// New returns a node that does nothing until it is configured.
func New(registry *agent.Registry, log zerolog.Logger) *Node {
	n := &Node{roster: newRoster(registry), log: log, configured: latch.New()}
	n.settings.Store(new(config.Machine))
	return n
}

// Configure hands over the newest settings. It never waits.
func (n *Node) Configure(m config.Machine) {
	n.joined.Store(m.Cluster.IsSet())
	if old := n.settings.Swap(&m); !reflect.DeepEqual(old.Cluster, m.Cluster) {
		n.configured.Set()
	}
}

// Run joins, leaves and joins again as the settings change, until ctx ends.
func (n *Node) Run(ctx context.Context, outbox *alert.Outbox) {
	h := &human{node: n, outbox: outbox}
	for ctx.Err() == nil {
		select {
		case <-n.configured:
		default:
		}
		settings := n.settings.Load().Cluster
		current, stop := context.WithCancel(ctx)
		var wg sync.WaitGroup
		if settings.IsSet() {
			wg.Go(func() { n.serve(current, settings, h) })
		} else {
			wg.Go(func() { n.stayOut(current, h) })
		}
		select {
		case <-n.configured:
		case <-ctx.Done():
		}
		stop()
		wg.Wait()
	}
}

// stayOut tells the human of shared agents, since with no cluster they get nothing.
func (n *Node) stayOut(ctx context.Context, h *human) {
	const patience = 15 * time.Second // as for any other mistake in the settings
	if saved := n.load(); saved.Length > 0 {
		saved.Membership, saved.Lease = tick.Membership{}, 0
		_ = n.save(saved) // or it lapses by itself
	}
	for ctx.Err() == nil {
		var trouble tick.Problem
		if len(n.Shared()) > 0 {
			trouble = tick.Problem{Reason: tick.NoLease, Detail: "config.toml names no cluster; set cluster there, or remove shared from the agents"}
		}
		select {
		case <-h.report(trouble, patience):
		case <-n.changed:
		case <-ctx.Done():
		}
	}
}

// leaveLimit keeps an etcd that does not answer from holding up a stop.
const leaveLimit = 2 * time.Second

func (n *Node) serve(ctx context.Context, settings config.Cluster, h *human) {
	ttl := cluster.TTL(settings.TTL)
	store := etcd.New(settings, max(ttl.Round(), time.Second))
	defer store.Close()
	defer n.store.Store(nil)
	m := &cluster.Member{
		Name: settings.Name(), TTL: ttl, Sleeps: settings.Sleeps, Store: store, Agents: n.roster, Human: h,
		Now: func() tick.Instant { return n.registry.Now().Instant }, Save: n.save,
	}
	host, _ := os.Hostname() // the other two usually tell places apart
	m.Resume(n.load(), fmt.Sprint(host, " ", m.Now().Boot, " ", n.registry.Home), rand.Text())
	n.list()

	var wg sync.WaitGroup
	wg.Go(func() { n.reconcile(ctx, m) })
	var logged tick.Problem
	for first, jumps := true, clock.Jumps(ctx); ctx.Err() == nil; first = false {
		next, epoch := time.After(ttl.Round()), m.Session().Epoch
		err := m.Renew(ctx)
		s := m.Session()
		if s.Epoch != epoch {
			n.changed.Set()
		}
		if n.store.Store(store); err != nil {
			n.store.Store(nil)
			s.Fault = tick.Problem{Reason: cluster.Unreachable, Detail: fault.Sentence(err)} // at once, and also if it could not be saved
		}
		if ctx.Err() == nil && (first || s.Fault.Reason != logged.Reason) {
			n.logFault(m.Name, s.Fault)
			logged = s.Fault
		}
		// The first round has not seen who has our name. A laptop is often away from its network.
		if !first && (!settings.Sleeps || s.Fault.Reason != cluster.Unreachable) {
			h.report(s.Fault, settings.TTL+3*ttl.Round())
		}
		select {
		case <-next:
		case <-jumps:
		case <-ctx.Done():
		}
	}
	wg.Wait()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveLimit)
	defer cancel()
	if err := m.Leave(ctx); err != nil {
		n.log.Warn().Msg("the other machines will take this one for lost: " + fault.Sentence(err))
	}
}

func (n *Node) logFault(machine string, p tick.Problem) {
	if p.Reason == "" {
		n.log.Info().Str("machine", machine).Msg("this machine is in its cluster")
	} else {
		n.log.Error().Str("reason", string(p.Reason)).Msg(p.Detail)
	}
}

func (n *Node) reconcile(ctx context.Context, m *cluster.Member) {
	const gather = 10 * time.Millisecond // many agents change together
	for clock.Sleep(ctx, gather) {
		next := time.After(m.TTL.Round())
		if changed, _ := m.Reconcile(ctx); changed { // the error is in the session
			continue
		}
		select {
		case <-next:
		case <-n.changed:
		case <-ctx.Done():
		}
	}
}

func (n *Node) load() (s cluster.Session) {
	if tick.ReadFile(n.registry.Home.Membership(), &s) != nil {
		return cluster.Session{}
	}
	return s
}

// save does not wait for the disk, since no membership outlasts a power cut.
func (n *Node) save(s cluster.Session) error {
	data, err := json.Marshal(struct {
		Format int `json:"format"`
		cluster.Session
	}{tick.Format, s})
	path := n.registry.Home.Membership()
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
