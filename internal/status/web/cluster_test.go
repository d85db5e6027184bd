package web

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestThePageShowsEveryMachineAndFollowsALoss(t *testing.T) {
	t.Parallel()
	etcd := clustertest.StartEtcd(rig.New(t))
	start := func(machine string) (*rig.Sandbox, *rig.Process) {
		s := rig.New(t)
		s.Write(filepath.Join(s.HeartbeatHome(), "config.toml"),
			fmt.Sprintf("cluster = [%q]\nmachine = %q\ncluster_ttl = '10s'\nlisten = '127.0.0.1:0'\nnotify = []", etcd.URL, machine))
		s.Must("heartbeat", "add", "brian", "--shared", "--", "heartbeat", "tick", "brian")
		s.Start("heartbeat", "run")
		return s, s.Start("watchdog", "run")
	}
	server, owner := start("server")
	server.WaitVerdict("brian", "alive")
	desk, _ := start("desk")
	var url string
	desk.Eventually("the page", func() bool {
		url = regexp.MustCompile(`http://\S+`).FindString(desk.Run("watchdog", "status").Stdout)
		return url != "" && url != etcd.URL+":"
	})

	const machines = `[...document.querySelectorAll("#machines article")].map(a => a.innerText.replace(/\s+/g, " ")).join("|")`
	b := newBrowser(t)
	b.open(url, 360, "dark")
	b.until("both machines", machines+` === "desk up this machine 1 standby|server up 1 alive brian alive"`)
	b.check("nothing overflows", "document.documentElement.scrollWidth <= innerWidth")
	owner.Kill()
	b.waitFor("The machine server is lost")
	b.until("the takeover", `/^server lost it had the agent brian.*\|desk up this machine 1 alive$/.test(`+machines+")")
}
