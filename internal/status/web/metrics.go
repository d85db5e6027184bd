package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/internal/status"
	"github.com/heartbeat/heartbeat/service/unit"
	"github.com/heartbeat/heartbeat/tick"
)

// An exposition collects gauges in Prometheus's text format. Its client library
// would add 4 MiB to the memory of every watchdog, whether it listens or not.
type exposition struct {
	names []string          // in the order of their first use
	text  map[string][]byte // by name, since a gauge's samples must stand together
}

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// add adds a sample to a gauge. Labels are names and values in turn.
func (e *exposition) add(name, help string, value float64, labels ...string) {
	if e.text[name] == nil {
		e.names = append(e.names, name)
		e.text[name] = fmt.Appendf(nil, "# HELP heartbeat_%s %s\n# TYPE heartbeat_%[1]s gauge\n", name, help)
	}
	var pairs []string
	for label := range slices.Chunk(labels, 2) {
		pairs = append(pairs, label[0]+`="`+escapeLabel.Replace(strings.ToValidUTF8(label[1], "?"))+`"`)
	}
	e.text[name] = fmt.Appendf(e.text[name], "heartbeat_%s{%s} %s\n", name, strings.Join(pairs, ","), strconv.FormatFloat(value, 'f', -1, 64))
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func serveMetrics(w http.ResponseWriter, _ *http.Request, r status.Report) {
	e := &exposition{text: map[string][]byte{}}
	e.daemon(unit.Heartbeat, r.Daemons.Heartbeat)
	e.daemon(unit.Watchdog, r.Daemons.Watchdog)
	e.add("settings_readable", "Whether config.toml is good, and the agents can be listed.", flag(r.SettingsReadable()))
	e.add("warnings", "Warnings about the machine.", float64(len(r.Warnings)))
	for i := range r.Agents {
		e.agent(&r.Agents[i])
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, name := range e.names {
		_, _ = w.Write(e.text[name]) // it fails only if the visitor has left
	}
}

func (e *exposition) daemon(role unit.Daemon, d status.Daemon) {
	e.add("daemon_up", "Whether the daemon's loop answers.", flag(d.State == daemon.Running), "daemon", string(role))
	e.add("daemon_needed", "Whether some agent depends on the daemon.", flag(d.Needed), "daemon", string(role))
}

// agent adds a sample of each value that is known.
func (e *exposition) agent(a *status.Agent) {
	gauge := func(name, help string, value float64) { e.add("agent_"+name, help, value, "agent", a.Name) }
	timestamp := func(name, help string, t status.Time) {
		if !t.IsZero() {
			gauge(name+"_timestamp_seconds", help, seconds(t))
		}
	}
	e.add("agent_verdict", "Always 1. The labels give the agent's verdict and its cause.", 1,
		"agent", a.Name, "verdict", string(a.Verdict), "reason", string(a.Reason))
	gauge("attention", "Whether the agent makes status exit 1.", flag(a.Attention))
	owned := (a.Owner != nil || !a.LastTick.IsZero()) && !slices.Contains([]tick.Verdict{tick.Paused, tick.Gone, tick.Standby}, a.Verdict) && a.Reason != tick.NoLease
	gauge("owned", "Whether a conversation on this machine has the heartbeat, and is not paused, gone or on standby.", flag(owned))
	if a.Generation > 0 {
		gauge("generation", "The current generation.", float64(a.Generation))
	}
	timestamp("last_tick", "When a beat last counted.", a.LastTick)
	timestamp("last_answer", "When the model last answered a beat.", a.LastAnswer)
	timestamp("next_beat", "When the scheduler sends the next beat.", a.NextBeat)
	timestamp("retry", "When the limit that beats are failing on lifts.", a.RetryAt)
	timestamp("stale", "When the tick turns stale, or did.", a.StaleAt)
	gauge("incident_open", "Whether the watchdog has an incident open.", flag(a.Incident != nil))
	gauge("alert_undelivered", "Whether no channel has accepted the alert for trouble that still stands.", flag(a.Undelivered()))
	gauge("strays", "Kinds of stray seen within the last cadence plus grace.", float64(len(a.RecentStrays())))
	gauge("warnings", "Warnings about the agent.", float64(len(a.Warnings)))
	if a.TokensToday != nil {
		gauge("tokens_today", "Tokens that beats, jobs and messages have used since midnight.", float64(a.TokensToday.Total()))
	}
	gauge("inbox_waiting", "Runs and messages that are due, and have not left.", float64(a.Inbox.Waiting))
	gauge("inbox_reminders", "Reminders that are not yet due.", float64(a.Inbox.Reminders))
	gauge("inbox_running", "Runs and messages that have left, and have not ended.", float64(a.Inbox.Running))
	timestamp("inbox_oldest", "When the run or message that has waited longest fell due.", a.Inbox.Oldest)
	if spent := a.Inbox.TokensToday; spent != nil {
		gauge("message_tokens_today", "Tokens that messages have used since midnight.", float64(spent.Total()))
	}
	for _, j := range a.Jobs {
		e.job(a.Name, j)
	}
}

// job names its label "name", because Prometheus has its own use for "job".
func (e *exposition) job(agent string, j status.Job) {
	gauge := func(name, help string, value float64, labels ...string) {
		e.add("job_"+name, help, value, append([]string{"agent", agent, "name", j.Name}, labels...)...)
	}
	gauge("trouble", "Whether the job is bad, was missed or keeps failing.", flag(j.Trouble != ""))
	if !j.Next.IsZero() {
		gauge("next_timestamp_seconds", "When the job is next due.", seconds(j.Next))
	}
	if j.Last != nil {
		gauge("last_timestamp_seconds", "When the job's last run ended. The label gives how.", seconds(j.Last.Time), "outcome", string(j.Last.Outcome))
	}
	if j.TokensToday != nil {
		gauge("tokens_today", "Tokens that the job has used since midnight.", float64(j.TokensToday.Total()))
	}
}

func seconds(t status.Time) float64 { return float64(t.UnixMilli()) / 1000 }
