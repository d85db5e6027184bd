package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

func TestRunningDaemonsFollowTheMachinesZone(t *testing.T) {
	t.Parallel()
	// The file of a zone in which it is now the given hour.
	zoneAt := func(hour int) string {
		behind := (time.Now().UTC().Hour()-hour+36)%24 - 12
		return fmt.Sprintf("/usr/share/zoneinfo/Etc/GMT%+d", behind)
	}
	for name, set := range map[string]func(box *rig.Sandbox, zone, file string){
		"relinked":  func(box *rig.Sandbox, zone, file string) { box.Must("ln", "-sf", zone, file) },
		"rewritten": func(box *rig.Sandbox, zone, file string) { box.Must("cp", zone, file) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := newSandbox(t)
			if _, err := os.Stat(zoneAt(12)); err != nil {
				rig.Skip(t, "needs tzdata")
			}
			file := filepath.Join(box.Mkdir("etc"), "localtime")
			box.Setenv("TZ", ":"+file)
			set(box, zoneAt(2), file)
			box.Write(filepath.Join(box.HeartbeatHome(), "agents", "brian.toml"),
				"harness = 'command'\ndeliver = ['answer']\nevery = '10m'\nhours = '09:00-18:00'")
			box.Start("heartbeat", "run")
			box.Start("watchdog", "run")
			box.Eventually("both daemons", func() bool { return box.Status().ExitStatus == 0 })
			if night := box.StatusOf("brian"); time.Until(night.NextBeat) < 5*time.Hour {
				t.Fatalf("at night: %+v", night)
			}

			set(box, zoneAt(12), file)
			box.WaitVerdict("brian", "alive")
			if beat := box.Read(filepath.Join(box.Home, "brian.inbox")); !strings.Contains(beat, " 12:") && !strings.Contains(beat, " 13:0") {
				t.Errorf("at noon, the beat says: %s", beat)
			}

			set(box, zoneAt(2), file)
			box.WaitStatus("brian", "a deadline in the morning", func(a rig.AgentStatus) bool { return time.Until(a.StaleAt) > 5*time.Hour })
			box.Eventually("all three zones on record", func() bool {
				return strings.Count(box.Read(filepath.Join(box.HeartbeatHome(), "run", "zones.json")), `"since"`) == 3
			})
			if a := box.StatusOf("brian"); a.Generation != 1 || strings.Contains(box.Must("watchdog", "log"), "incident") {
				t.Errorf("the changes were taken for an edit or for trouble: %+v", a)
			}
		})
	}
}
