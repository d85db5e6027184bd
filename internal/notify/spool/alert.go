// Package spool stores the alerts that wait, and decides which to send when.
//
// It sends nothing, so that status can read it without linking the notification
// services. It knows a channel only by a digest.
package spool

import (
	"slices"
	"strings"
	"time"

	"github.com/heartbeat/heartbeat/tick"
)

// A Kind says what an alert asks of the human.
type Kind string

// The kinds.
const (
	Trouble  Kind = "trouble"   // something needs attention
	AllClear Kind = "all-clear" // it no longer does
	Notice   Kind = "notice"    // worth knowing, and no all-clear follows
	Test     Kind = "test"      // the user asked for it, to try the channels
	Reply    Kind = "message"   // the agent's own words, which wait in a folder of their own
)

// A Subject is what a trouble and its all-clear are about. Of the alerts on one
// subject, only the newest still holds.
type Subject string

// The subjects.
const (
	Health       Subject = ""            // of an agent
	AgentFile    Subject = "agent-file"  // which has vanished
	Scheduler    Subject = "heartbeat"   // the daemon
	Watchdog     Subject = "watchdog"    // the daemon
	ConfigFile   Subject = "config-file" // which is bad, or has vanished
	AgentsFolder Subject = "agents-folder"
	Messages     Subject = "messages" // those in an agent's inbox
	Cluster      Subject = "cluster"  // in which this machine cannot take part
)

// MachineSubject returns the subject that is another machine of the cluster.
func MachineSubject(name string) Subject { return Subject("machine:" + name) }

// Machine returns the name of the machine that is the subject, if one is.
func (s Subject) Machine() (name string, ok bool) { return strings.CutPrefix(string(s), "machine:") }

// The reasons of alerts about a cluster that have titles of their own.
const (
	NameTaken tick.Reason = "name-taken"
	NotShared tick.Reason = "not-shared"
	Forgotten tick.Reason = "forgotten" // the all-clear for a lost machine that is no longer watched
)

// JobSubject returns the subject that is one of an agent's jobs.
func JobSubject(job string) Subject { return Subject("job:" + job) }

// IsJob reports whether the subject is a job.
func (s Subject) IsJob() bool { return strings.HasPrefix(string(s), "job:") }

// IsWork reports whether the subject is a job, or [Messages].
func (s Subject) IsWork() bool { return s == Messages || s.IsJob() }

// An Alert is one piece of news for the human.
type Alert struct {
	Agent   string      `json:"agent"` // "" for the machine
	Kind    Kind        `json:"kind"`
	Verdict string      `json:"verdict"`
	Reason  tick.Reason `json:"reason"`
	Detail  string      `json:"detail"` // a sentence that ends with the next step
	Time    time.Time   `json:"time"`
	Subject Subject     `json:"subject,omitempty"`
	// Job is the name of the job, or the ID of the message, that the alert is about.
	Job string `json:"job,omitempty"`
	// Source is what a [Reply] answers or is, such as "beat", "job" or "tell".
	Source tick.Kind `json:"source,omitempty"`
	// Agents are those whom an alert about the machine concerns. It goes once to
	// each channel that any of them has. Here too, "" stands for the machine.
	Agents []string `json:"agents,omitempty"`
}

// Shared names the queue for the subjects that all agents share. It is no
// agent's name. The first release neither reads nor rewrites its file.
const Shared = "."

// Queue returns the name of the queue in which the alert waits.
func (a Alert) Queue() string {
	if a.Agent == "" && a.Subject != Health {
		return Shared
	}
	return a.Agent
}

// Noun returns "alert" or "reply".
func (a Alert) Noun() string {
	if a.Kind == Reply {
		return "reply"
	}
	return "alert"
}

// stateful reports whether the alert says how its subject stands.
func (a Alert) stateful() bool { return a.Kind == Trouble || a.Kind == AllClear }

// cause returns what a trouble has in common with those of other agents, or ""
// if it is the agent's own.
func (a Alert) cause() tick.Reason {
	switch {
	case a.Kind != Trouble:
		return ""
	case a.Subject == Scheduler:
		return tick.NotSent
	case slices.Contains([]tick.Reason{tick.NotSent, tick.RateLimit, tick.Auth, tick.ServerError, tick.CannotWrite}, a.Reason):
		return a.Reason
	}
	return ""
}
