package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/cluster/clustertest"
	"github.com/heartbeat/heartbeat/internal/harness/claude/claudetest"
	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestAHeadlessAgentMovesToAStandbyWhichStartsFromTheRoom(t *testing.T) {
	desk := newWorld(t)
	box := rig.New(t)
	claude := claudetest.New(box)
	server := &world{Sandbox: box, t: t, claude: claude, model: claude.Model}
	etcd := clustertest.StartEtcd(rig.New(t))
	for machine, w := range map[string]*world{"desk": desk, "server": server} {
		w.Write(filepath.Join(w.HeartbeatHome(), "config.toml"), fmt.Sprintf("cluster = [%q]\nmachine = %q\ncluster_ttl = '15s'\n", etcd.URL, machine))
		w.Must("heartbeat", "add", name, "--headless", "--shared")
		w.Must("heartbeat", "room", "init")
	}
	desk.Start("heartbeat", "run")
	watchdog := desk.Start("watchdog", "run")
	first := desk.awaitVerdict("alive", "")
	desk.await(0, entry{Event: "answer"})
	server.startDaemons()
	server.awaitVerdict("standby", "")

	desk.Must("heartbeat", "room", "todo", "Water the quince")
	desk.Must("cp", "-r", "room", server.Work) // as the user's own sync would
	desk.model.Hold()
	desk.Must("heartbeat", "send", "think for long")
	desk.model.WaitPrompt("think for long")

	// The turn outlives the watchdog, but not its grant.
	watchdog.Kill()
	desk.await(0, entry{Event: "ended", Reason: "no-lease"})
	server.await(0, entry{Event: "answer"})
	if beat := server.model.WaitPrompt(beatMark).Text(); !strings.Contains(beat, "Water the quince") || strings.Contains(beat, "think for long") {
		t.Errorf("the standby's first turn: %s", beat)
	}
	if moved := server.status(); moved.Generation <= first.Generation || moved.Owner.Session == first.Owner.Session {
		t.Errorf("it was %+v, and is %+v", first, moved)
	}
}
