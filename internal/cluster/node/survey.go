package node

import (
	"context"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/agent/home"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/cluster/etcd"
	"github.com/heartbeat/heartbeat/internal/notify"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// patience is what a command gives each endpoint.
const patience = 3 * time.Second

// Dial returns the store for a command.
func Dial(settings config.Cluster) *etcd.Store { return etcd.New(settings, patience) }

// Survey adds every machine to a report. It asks etcd itself, so it needs no daemon.
func Survey(ctx context.Context, h home.Dir, r *status.Report) {
	settings, _ := notify.Machine(h) // the report has that fault
	if !settings.Cluster.IsSet() {
		r.AddMachines([]status.Machine{{Name: settings.Cluster.Name(), State: string(cluster.Up)}}, settings.Cluster.Name())
		return
	}
	store := Dial(settings.Cluster)
	defer store.Close()
	survey(ctx, store, settings.Cluster.Name(), r)
}

// Survey is [Survey] over the node's own connection. While that is down, the report says so already.
func (n *Node) Survey(ctx context.Context, r *status.Report) {
	if store := n.store.Load(); store != nil {
		survey(ctx, store, n.settings.Load().Cluster.Name(), r)
	}
}

func survey(ctx context.Context, store cluster.Store, here string, r *status.Report) {
	peers, err := cluster.Survey(ctx, store)
	if err != nil {
		r.WarnOfCluster(tick.Problem{Reason: cluster.Unreachable, Detail: fault.Sentence(err)})
	}
	machines, owned := []status.Machine{}, map[string]bool{}
	for _, p := range peers {
		for name, s := range p.Summaries {
			owned[name] = owned[name] || s.Shared && p.State == cluster.Up
		}
	}
	for _, p := range peers {
		m := status.Machine{Name: p.Name, State: string(p.State), Attention: p.State == cluster.Lost || p.Twin}
		switch {
		case p.Twin:
			m.Problem = tick.Problem{Reason: cluster.NameTaken, Detail: "two machines have this name; set machine in the config.toml of one"}
		case p.State == cluster.Lost:
			m.Problem = tick.Problem{Reason: cluster.MachineLost, Detail: "it had " + p.Inventory() + "; check it, or run `watchdog forget " + p.Name + "`"}
		case p.State != cluster.Up:
			m.Detail = "it had " + p.Inventory()
		}
		for name, s := range p.Summaries {
			if p.State != cluster.Up { // nobody is keeping them up to date
				break
			}
			if owned[name] && !s.Shared && !s.Attention && s.Verdict != tick.Paused {
				s.Reason, s.Attention = cluster.NotShared, true
			}
			m.Agents = append(m.Agents, status.Brief{Name: name, Verdict: s.Verdict, Reason: s.Reason, Generation: s.Generation, Attention: s.Attention, Shared: s.Shared})
		}
		machines = append(machines, m)
	}
	r.AddMachines(machines, here)
}

// Forget takes a machine out of the cluster of a home folder.
func Forget(ctx context.Context, h home.Dir, name string) error {
	settings, err := h.Machine()
	if err != nil {
		return err
	}
	if !settings.Cluster.IsSet() {
		return fault.Usage("this machine is in no cluster").Try("set cluster in %s", h.ConfigFile())
	}
	store := Dial(settings.Cluster)
	defer store.Close()
	return cluster.Forget(ctx, store, name)
}
