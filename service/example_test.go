package service_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/heartbeat/heartbeat/service"
	"github.com/heartbeat/heartbeat/service/unit"
)

// A plan changes nothing, and can be rendered for either manager on any system.
// To carry it out, pass it to [service.Services.Install].
func Example() {
	bin, err := os.MkdirTemp("", "bin")
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"heartbeat", "watchdog"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			log.Fatal(err)
		}
	}
	defer os.RemoveAll(bin)

	units, err := service.Plan(context.Background(), filepath.Join(bin, "watchdog"), "/srv/agents", "")
	if err != nil {
		fmt.Println(err)
	}
	for _, u := range units {
		fmt.Println(unit.Systemd.FileName(u.Daemon), "runs", filepath.Base(u.Program), "on", u.Home)
	}
	// Output:
	// agent-heartbeat.service runs heartbeat on /srv/agents
	// agent-watchdog.service runs watchdog on /srv/agents
}
