package web

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/rig"
)

// shipped copies the example files into a sandbox's working folder.
func shipped(t *testing.T) *rig.Sandbox {
	t.Helper()
	s := rig.New(t)
	dir, err := filepath.Abs("../../contrib/prometheus")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"prometheus.yml", "rules.yml", "rules_test.yml"} {
		s.Write(name, s.Read(filepath.Join(dir, name)))
	}
	s.Write("heartbeat-token", "sesame\n")
	return s
}

func TestPromtoolAcceptsTheExamplesAndTheMetrics(t *testing.T) {
	t.Parallel()
	s := shipped(t)
	promtool := s.Tool("promtool")
	s.Must(promtool, "check", "config", "prometheus.yml")
	s.Must(promtool, "test", "rules", "rules_test.yml")

	m := newMachine(t, anyPort)
	m.addHealthy("ada")
	m.put("agents/\"odd\\\n.toml", "")
	_, metrics := get(m.page().JoinPath("metrics").String())
	if r := s.RunInput(metrics, promtool, "check", "metrics"); r.Status != 0 || !strings.Contains(metrics, `agent="ada"`) {
		t.Errorf("%v\nfor:\n%s", r, metrics)
	}
}

func TestPrometheusAlertsOnAStaleAgentAndADeadWatchdog(t *testing.T) {
	t.Parallel()
	s := shipped(t)
	prometheus := s.Tool("prometheus")
	const config = anyPort + `token = "sesame"`
	one, two := newMachine(t, config), newMachine(t, config)
	one.add("mute", "cat >/dev/null")
	one.addHealthy("twin")
	two.addHealthy("twin")
	one.Start("heartbeat", "run")
	two.Start("heartbeat", "run")
	hostOne, hostTwo := one.page().Host, two.page().Host

	// Only the addresses and the pace differ from the example. The rules are as shipped.
	s.Write("prometheus.yml", strings.NewReplacer("192.0.2.10:8080", hostOne, "192.0.2.11:8080", hostTwo, "30s", "2s").Replace(s.Read("prometheus.yml")))
	address := freeAddress(t)
	s.Start(prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	wait := func(want ...string) []string {
		t.Helper()
		var got []string
		s.Eventually(fmt.Sprintf("the alerts %q", want), func() bool {
			got = alerts(address)
			return !slices.ContainsFunc(want, func(alert string) bool { return !slices.Contains(got, alert) })
		})
		return got
	}

	wait("pending HeartbeatAgentOwnedTwice twin")
	two.watchdog.Kill()
	wait("pending HeartbeatWatchdogDown " + hostTwo)
	want := []string{"firing HeartbeatAgentStale mute " + hostOne, "firing HeartbeatWatchdogDown " + hostTwo}
	if got := wait(want...); len(got) != len(want) {
		t.Errorf("got the alerts %q, want only %q", got, want)
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// alerts returns "STATE NAME AGENT INSTANCE" for each alert, and none until Prometheus is up.
func alerts(address string) (found []string) {
	var reply struct {
		Data struct {
			Alerts []struct {
				State  string
				Labels struct{ AlertName, Agent, Instance string }
			}
		}
	}
	_, body := get("http://" + address + "/api/v1/alerts")
	_ = json.Unmarshal([]byte(body), &reply)
	for _, a := range reply.Data.Alerts {
		found = append(found, strings.Join(strings.Fields(fmt.Sprintln(a.State, a.Labels.AlertName, a.Labels.Agent, a.Labels.Instance)), " "))
	}
	return found
}
