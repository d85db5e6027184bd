package web

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// An exposition writes gauges in Prometheus's text format. Its client library
// would add 4 MiB to the memory of every watchdog, whether it listens or not.
type exposition struct {
	*bufio.Writer
	escape *strings.Replacer
	name   string
}

// gauge begins a metric.
func (e *exposition) gauge(name, help string) {
	e.name = "heartbeat_" + name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s gauge\n", e.name, help)
}

// sample adds a value to the metric. Labels are names and values in turn.
func (e *exposition) sample(value float64, labels ...string) {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+e.escape.Replace(strings.ToValidUTF8(labels[i+1], "?"))+`"`)
	}
	fmt.Fprintf(e, "%s{%s} %s\n", e.name, strings.Join(pairs, ","), strconv.FormatFloat(value, 'f', -1, 64))
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func serveMetrics(w http.ResponseWriter, _ *http.Request, r status.Report) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	e := &exposition{Writer: bufio.NewWriter(w), escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)}
	defer e.Flush()

	e.gauge("daemon_up", "Whether the daemon's loop answers.")
	e.sample(flag(r.Daemons.Heartbeat.State == daemon.Running), "daemon", string(unit.Heartbeat))
	e.sample(flag(r.Daemons.Watchdog.State == daemon.Running), "daemon", string(unit.Watchdog))
	e.gauge("daemon_needed", "Whether some agent depends on the daemon.")
	e.sample(flag(r.Daemons.Heartbeat.Needed), "daemon", string(unit.Heartbeat))
	e.sample(flag(r.Daemons.Watchdog.Needed), "daemon", string(unit.Watchdog))
	e.gauge("warnings", "Warnings about the machine.")
	e.sample(float64(len(r.Warnings)))

	e.gauge("agent_verdict", "Always 1. The labels give the agent's verdict and its cause.")
	for _, a := range r.Agents {
		e.sample(1, "agent", a.Name, "verdict", string(a.Verdict), "reason", string(a.Reason))
	}
	for _, g := range agentGauges() {
		e.gauge("agent_"+g.name, g.help)
		for i := range r.Agents {
			if value, known := g.read(&r.Agents[i]); known {
				e.sample(value, "agent", r.Agents[i].Name)
			}
		}
	}
}

// An agentGauge has one value for each agent of which it is known.
type agentGauge struct {
	name, help string
	read       func(*status.Agent) (value float64, known bool)
}

func agentGauges() []agentGauge {
	seconds := func(t status.Time) (float64, bool) { return float64(t.UnixMilli()) / 1000, !t.IsZero() }
	return []agentGauge{
		{"attention", "Whether the agent makes status exit 1.", func(a *status.Agent) (float64, bool) {
			return flag(a.Attention), true
		}},
		{"owned", "Whether a conversation on this machine has the heartbeat, and is neither paused nor gone.", func(a *status.Agent) (float64, bool) {
			return flag((a.Owner != nil || !a.LastTick.IsZero()) && a.Verdict != tick.Paused && a.Verdict != tick.Gone), true
		}},
		{"generation", "The current generation.", func(a *status.Agent) (float64, bool) {
			return float64(a.Generation), a.Generation > 0
		}},
		{"last_tick_timestamp_seconds", "When a beat last counted.", func(a *status.Agent) (float64, bool) {
			return seconds(a.LastTick)
		}},
		{"last_answer_timestamp_seconds", "When the model last answered a beat.", func(a *status.Agent) (float64, bool) {
			return seconds(a.LastAnswer)
		}},
		{"next_beat_timestamp_seconds", "When the scheduler sends the next beat.", func(a *status.Agent) (float64, bool) {
			return seconds(a.NextBeat)
		}},
		{"stale_timestamp_seconds", "When the tick turns stale, or did.", func(a *status.Agent) (float64, bool) {
			return seconds(a.StaleAt)
		}},
		{"incident_open", "Whether the watchdog has an incident open.", func(a *status.Agent) (float64, bool) {
			return flag(a.Incident != nil), true
		}},
		{"strays", "Kinds of stray seen within the last cadence plus grace.", func(a *status.Agent) (n float64, _ bool) {
			for _, s := range a.Strays {
				n += flag(s.Recent)
			}
			return n, true
		}},
		{"warnings", "Warnings about the agent.", func(a *status.Agent) (float64, bool) {
			return float64(len(a.Warnings)), true
		}},
		{"tokens_today", "Tokens that beats have used since midnight.", func(a *status.Agent) (float64, bool) {
			if a.TokensToday == nil {
				return 0, false
			}
			return float64(a.TokensToday.Total()), true
		}},
	}
}
