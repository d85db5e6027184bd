package web

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/heartbeat/heartbeat/internal/testing/rig"
)

// shipped copies the example files into a sandbox's working folder.
func shipped(t *testing.T) *rig.Sandbox {
	t.Helper()
	s := rig.New(t)
	dir, err := filepath.Abs("../../../contrib/prometheus")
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

	// Only the addresses and the interval differ from the example. The rules are as shipped.
	// A scrape may take one interval, and one that fails starts an alert's minute again.
	s.Write("prometheus.yml", strings.NewReplacer("192.0.2.10:8080", hostOne, "192.0.2.11:8080", hostTwo,
		"scrape_interval: 30s", "scrape_interval: 5s", "evaluation_interval: 30s", "evaluation_interval: 1s").Replace(s.Read("prometheus.yml")))
	address := startPrometheus(s, prometheus)
	// A slow answer from a watchdog raises an alert that passes, so the whole set is waited for.
	wait := func(want ...string) {
		t.Helper()
		var last []string
		s.Eventually(fmt.Sprintf("only the alerts %q", want), func() bool {
			if got := alerts(address); !slices.Equal(got, last) {
				t.Logf("the alerts are %q", got)
				last = got
			}
			return slices.EqualFunc(last, want, strings.HasPrefix)
		})
	}

	stale, down := "HeartbeatAgentStale mute "+hostOne, "HeartbeatWatchdogDown "+hostTwo
	untold := "HeartbeatAlertUndelivered mute " + hostOne // the machine has no channel
	wait("HeartbeatAgentOwnedTwice twin", stale, untold)
	two.watchdog.Kill()
	wait(stale, untold, down)
	wait(stale+" firing", untold, down+" firing")
}

// startPrometheus returns the address that the server has picked for itself.
func startPrometheus(s *rig.Sandbox, program string) string {
	server := s.Start(program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	listening := regexp.MustCompile(`"Listening on".* address=(\S+)\s`)
	s.Eventually("Prometheus to listen", func() bool { return listening.MatchString(server.Output()) })
	return listening.FindStringSubmatch(server.Output())[1]
}

// alerts returns "NAME AGENT INSTANCE STATE" for each alert, sorted, and none until Prometheus is up.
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
		found = append(found, strings.Join(strings.Fields(fmt.Sprintln(a.Labels.AlertName, a.Labels.Agent, a.Labels.Instance, a.State)), " "))
	}
	slices.Sort(found)
	return found
}
