// Package status answers "is it alive, and if not, why and since when?". It
// reads the files itself, so it works with both daemons dead.
package status

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/heartbeat/heartbeat/internal/daemon"
	"github.com/heartbeat/heartbeat/tick"
)

// Format is the version of the JSON form of a [Report].
const Format = 1

// A Report is the state of a home folder at one moment.
type Report struct {
	Format  int     `json:"format"`
	Time    Time    `json:"time"`
	Daemons Daemons `json:"daemons"`
	// Page is the address of the watchdog's page, or "" if none is served.
	Page   string  `json:"page"`
	Agents []Agent `json:"agents"`
	// Warnings are about the machine, not about one agent.
	Warnings []tick.Problem `json:"warnings"`
	// Machines is nil unless the cluster was asked.
	Machines []Machine `json:"machines,omitzero"`

	apart bool // from its cluster
}

// Daemons holds the state of both daemons.
type Daemons struct {
	Heartbeat Daemon `json:"heartbeat"`
	Watchdog  Daemon `json:"watchdog"`
}

// A Daemon is the state of one daemon.
type Daemon struct {
	State daemon.State `json:"state"`
	// Needed is set if some agent in the report depends on it.
	Needed bool `json:"needed"`
}

// Down reports whether the daemon is needed and not running.
func (d Daemon) Down() bool { return d.Needed && d.State != daemon.Running }

// An Agent is the state of one agent.
type Agent struct {
	Name    string       `json:"name"`
	Verdict tick.Verdict `json:"verdict"`
	tick.Problem
	// Attention is set if the agent makes status exit 1.
	Attention  bool            `json:"attention"`
	Harness    string          `json:"harness"`
	Headless   bool            `json:"headless"`
	Shared     bool            `json:"shared"`
	Schedule   string          `json:"schedule"`
	Generation tick.Generation `json:"generation"`
	Prompt     string          `json:"prompt"`
	Owner      *Owner          `json:"owner"`
	LastTick   Time            `json:"last_tick"`
	LastAnswer Time            `json:"last_answer"`
	NextBeat   Time            `json:"next_beat"`
	StaleAt    Time            `json:"stale_at"`
	// RetryAt is when the limit that beats are failing on lifts, if it has said so.
	RetryAt Time `json:"retry_at"`
	// TokensToday is what beats, jobs and messages have cost since midnight. It is nil if that is unknown.
	TokensToday *tick.Tokens   `json:"tokens_today"`
	Jobs        []Job          `json:"jobs"`
	Inbox       Inbox          `json:"inbox"`
	Strip       Strip          `json:"strip"`
	Incident    *Incident      `json:"incident"`
	Strays      []Stray        `json:"strays"`
	Warnings    []tick.Problem `json:"warnings"`
	// Revived is when the watchdog last started the conversation again.
	Revived Time `json:"revived"`
	// Zone is where the agent's days begin. It is nil if the settings are unusable.
	Zone *time.Location `json:"-"`

	needsHeartbeat, needsWatchdog, revives bool
	place                                  string // where the conversation can be seen, or ""
	claims                                 []claim
}

// An Owner is the conversation that has an agent's heartbeat.
type Owner struct {
	Session string `json:"session"`
	PID     int    `json:"pid,omitempty"`
}

// Healthy reports whether nothing needs the human's attention.
func (r Report) Healthy() bool {
	return !r.Daemons.Heartbeat.Down() && !r.Daemons.Watchdog.Down() &&
		r.SettingsReadable() && !r.apart && r.machinesHeadline() == "" &&
		!slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.Attention })
}

// SettingsReadable reports whether config.toml is good, and the agents can be listed.
func (r Report) SettingsReadable() bool { return !has(r.Warnings, tick.BadSettings, tick.CannotRead) }

// has reports whether a warning has one of the reasons.
func has(warnings []tick.Problem, reasons ...tick.Reason) bool {
	return slices.ContainsFunc(warnings, func(w tick.Problem) bool { return slices.Contains(reasons, w.Reason) })
}

// Problems returns every problem in the report, to be edited in place.
func (r *Report) Problems() (all []*tick.Problem) {
	add := func(warnings []tick.Problem) {
		for i := range warnings {
			all = append(all, &warnings[i])
		}
	}
	add(r.Warnings)
	for i := range r.Agents {
		all = append(all, &r.Agents[i].Problem)
		add(r.Agents[i].Warnings)
	}
	return all
}

// A Time is written as RFC 3339 with milliseconds, or as null if it is unknown.
type Time struct{ time.Time }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.UTC().Format("2006-01-02T15:04:05.000Z07:00"))
}
