package unit_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/heartbeat/heartbeat/service/unit"
)

func ExampleUnit_Render() {
	u := unit.Unit{
		Daemon:  unit.Watchdog,
		Program: "/usr/local/bin/watchdog",
		Home:    `/srv/100% "real" $HOME`,
		Env:     map[string]string{"PATH": "/opt/50% $off:/usr/bin"},
	}
	text, err := u.Render(unit.Systemd)
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, "/usr/") {
			fmt.Print(line)
		}
	}
	// Output:
	// ExecStart="/usr/local/bin/watchdog" "run" "--home" "/srv/100%% \"real\" $$HOME"
	// Environment=PATH=/opt/50%%\x20$off:/usr/bin
}
