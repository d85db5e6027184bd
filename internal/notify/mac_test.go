package notify

import (
	"errors"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/agent"
	"github.com/heartbeat/heartbeat/internal/agent/config"
	"github.com/heartbeat/heartbeat/internal/sys/fault"
	"github.com/heartbeat/heartbeat/internal/sys/redact"
)

func TestAMacsDesktopIsNotTrustedAsTheOnlyChannel(t *testing.T) {
	for name, c := range map[string]struct {
		system   string
		settings config.Agent
		warns    bool
	}{
		"by default":     {"darwin", config.Agent{}, true},
		"by choice":      {"darwin", config.Agent{Notify: []string{"desktop"}}, true},
		"beside a URL":   {"darwin", config.Agent{Notify: []string{"desktop", "ntfy://host/topic"}}, false},
		"with a command": {"darwin", config.Agent{OnAlert: []string{"page"}}, false},
		"with a ping":    {"darwin", config.Agent{Ping: "https://host/check"}, false},
		"with none":      {"darwin", config.Agent{Notify: []string{}}, false},
		"on Linux":       {"linux", config.Agent{}, false},
	} {
		a := &agent.Agent{Registry: &agent.Registry{Home: "/h"}, Name: "brian", Settings: c.settings}
		err := For(a, config.Machine{}, func() error { return nil }).Unproven(c.system)
		if (err != nil) != c.warns || c.warns && !strings.Contains(fault.Hint(err), "Script Editor in System Settings > Notifications") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoRouteToHostOnAMacPointsToTheLocalNetworkPermission(t *testing.T) {
	for _, c := range []struct {
		system, cause string
		explained     bool
	}{
		{"darwin", "no route to host", true},
		{"darwin", "connection refused", false},
		{"linux", "no route to host", false},
	} {
		err := redact.Error(errors.New("dial tcp 192.168.1.9:80: connect: "+c.cause), "ntfy://192.168.1.9/topic")
		if got := ExplainUnreachable(c.system, err); !errors.Is(got, err) || strings.Contains(got.Error(), "Local Network") != c.explained {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
