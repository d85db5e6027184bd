package cmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// Each process takes the lease for its own session, and then brings a beat that
// any of the others may have overtaken.
const armAndTick = `
until [ -e go ]; do sleep 0.05; done
heartbeat arm --session "$1" >"$1.text" || exit 9
heartbeat tick --session "$1" <"$1.text"
counted=$?
heartbeat tick --session "stray-$1" <"$1.text" && exit 9
exit $counted`

func TestFiftyProcessesArmAndTickAtOnce(t *testing.T) {
	const crowd = 50
	box := newSandbox(t)
	box.Must("heartbeat", "add", "brian", "--timer", "agent", "--", "true")
	processes := map[string]*rig.Process{}
	for i := range crowd {
		session := fmt.Sprint("session", i)
		processes[session] = box.Start("sh", "-c", armAndTick, "sh", session)
	}
	box.Write("go", "")

	owners, counted := map[int]string{}, map[int]bool{} // by generation
	for session, p := range processes {
		r := p.Wait()
		var generation int
		if _, err := fmt.Sscanf(r.Stderr, "Armed brian: generation %d", &generation); err != nil || r.Status > 1 {
			t.Fatalf("%s: %v", session, r)
		}
		if other, used := owners[generation]; used {
			t.Errorf("%s and %s both got generation %d", other, session, generation)
		}
		owners[generation], counted[generation] = session, r.Status == 0
	}
	const last = crowd + 1
	if a := box.StatusOf("brian"); a.Generation != last || a.Owner.Session != owners[last] || a.Verdict != "alive" {
		t.Errorf("want generation %d alive in %s, got %+v", last, owners[last], a)
	}

	for line := range strings.Lines(box.Must("watchdog", "log", "--json")) {
		var e struct {
			Event, Session string
			Generation     int
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if e.Event == "tick" {
			if e.Session != owners[e.Generation] || !counted[e.Generation] {
				t.Errorf("a tick that was not due: %s", line)
			}
			counted[e.Generation] = false
		}
	}
	if slices.Contains(slices.Collect(maps.Values(counted)), true) {
		t.Errorf("some ticks that counted are not in the journal: %v", counted)
	}
	if tick := box.Read(box.HeartbeatHome() + "/state/brian/tick.json"); !strings.Contains(tick, strconv.Quote(owners[last])) {
		t.Errorf("the tick is not that of %s: %s", owners[last], tick)
	}
}
