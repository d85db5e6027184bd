package doctor

import (
	"context"
	"slices"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/cluster"
	"github.com/heartbeat/heartbeat/internal/cluster/node"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/internal/sys/command"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/tick"
)

// cluster tries each endpoint, since the watchdog is content with one that serves.
func (c *checker) cluster(ctx context.Context, report status.Report) {
	settings := c.machine.Cluster
	if !settings.IsSet() {
		return
	}
	store := node.Dial(settings)
	defer store.Close()
	served := false
	for i, err := range store.Check(ctx) {
		c.check("etcd", err, "%s serves", settings.Endpoints[i])
		served = served || err == nil
	}
	if settings.Insecure {
		c.warn("etcd", "cluster_insecure is set, so whoever can reach it can stop or move a shared agent")
	}
	if !served {
		return
	}
	peers, err := cluster.Survey(ctx, store)
	if err != nil {
		c.fail("cluster", "%s", fault.Sentence(err))
		return
	}
	failsOn := func(reason tick.Reason) bool { return c.failOn("cluster", report.Warnings, reason) }
	if !slices.ContainsFunc([]tick.Reason{cluster.Unreachable, cluster.NameTaken, cluster.NotShared}, failsOn) {
		c.ok("cluster", "this machine is %s, and the cluster knows %s", settings.Name(), status.Count(len(peers), "machine"))
	}
	for _, p := range peers {
		if p.State == cluster.Lost && p.Name != settings.Name() {
			c.fail("cluster", "%s is lost; check it, or run `watchdog forget %[1]s`", p.Name)
		}
	}
}

// standby checks a shared agent that this machine does not hold.
func (c *checker) standby(a *agent.Agent, j tick.Judgement, holder string) {
	switch {
	case j.Verdict == tick.Unknown || j.Verdict == tick.Gone:
		c.fail("shared", "%s", j.Detail)
	case j.Verdict == tick.Standby && holder == "":
		c.warn("shared", "%s", j.Detail)
	default:
		c.ok("shared", "%s", j.Detail)
	}
	if !a.CanStart() {
		c.warn("takeover", "this machine cannot start the agent, so it would only alert; set revive to a command")
		return
	}
	start := command.Command{Argv: a.Site().Command, Dir: a.Settings.Dir}
	if !a.Headless() {
		start.Argv = a.Settings.Deliver
	}
	if start.Argv == nil {
		start.Argv = a.Settings.Revive.Command
	}
	c.check("takeover", start.Find(), "%s is there to start it", start.Argv[0])
}
