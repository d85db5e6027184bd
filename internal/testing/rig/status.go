package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"
)

// Status is the output of `watchdog status --json`. It shares no type with the
// product, so that a change to the users' contract fails a test.
type Status struct {
	Format  int `json:"format"`
	Daemons struct {
		Heartbeat DaemonStatus `json:"heartbeat"`
		Watchdog  DaemonStatus `json:"watchdog"`
	} `json:"daemons"`
	Agents []AgentStatus `json:"agents"`

	ExitStatus int `json:"-"`
}

// DaemonStatus is the state of one daemon.
type DaemonStatus struct {
	State string `json:"state"`
}

// AgentStatus is the state of one agent. What is null reads as the zero value.
type AgentStatus struct {
	Name       string `json:"name"`
	Verdict    string `json:"verdict"`
	Reason     string `json:"reason"`
	Detail     string `json:"detail"`
	Generation int    `json:"generation"`
	Prompt     string `json:"prompt"`
	Owner      struct {
		Session string `json:"session"`
		PID     int    `json:"pid"`
	} `json:"owner"`
	LastTick time.Time `json:"last_tick"`
	NextBeat time.Time `json:"next_beat"`
	StaleAt  time.Time `json:"stale_at"`
	RetryAt  time.Time `json:"retry_at"`
	Today    Tokens    `json:"tokens_today"`
	Strays   []Stray   `json:"strays"`
	Warnings []Warning `json:"warnings"`
}

// Tokens is what beats have cost.
type Tokens struct{ Input, Cached, Output int64 }

// Total counts every token.
func (t Tokens) Total() int64 { return t.Input + t.Cached + t.Output }

// A Stray counts the messages of one branch that did not tick.
type Stray struct {
	Session    string `json:"session"`
	Generation int    `json:"generation"`
	Reason     string `json:"reason"`
	Count      int    `json:"count"`
}

// A Warning is a fault that does not change the verdict.
type Warning struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// Status asks the watchdog command about every agent.
func (s *Sandbox) Status() Status {
	s.tb.Helper()
	r := s.Run("watchdog", "status", "--json")
	status := Status{ExitStatus: r.Status}
	if err := json.Unmarshal([]byte(r.Stdout), &status); err != nil {
		s.tb.Fatalf("watchdog status --json: %v\n%v", err, r)
	}
	return status
}

// StatusOf returns the status of one agent, which must exist.
func (s *Sandbox) StatusOf(agent string) AgentStatus {
	s.tb.Helper()
	for _, a := range s.Status().Agents {
		if a.Name == agent {
			return a
		}
	}
	s.tb.Fatalf("status lists no agent %q", agent)
	return AgentStatus{}
}

// WaitStatus waits until the agent's status meets cond, and returns it.
func (s *Sandbox) WaitStatus(agent, what string, cond func(AgentStatus) bool) (status AgentStatus) {
	s.tb.Helper()
	s.Eventually(fmt.Sprintf("%s: %s", agent, what), func() bool {
		status = s.StatusOf(agent)
		return cond(status)
	})
	return status
}

// WaitVerdict waits until the agent has a verdict, and returns its status.
func (s *Sandbox) WaitVerdict(agent, verdict string) AgentStatus {
	s.tb.Helper()
	return s.WaitStatus(agent, "verdict "+verdict, func(a AgentStatus) bool { return a.Verdict == verdict })
}

// logJournal shows what the product knew, if the test used it.
func (s *Sandbox) logJournal() {
	if !s.Exists(filepath.Join(s.bin, "watchdog")) {
		return
	}
	for _, command := range []string{"status", "log"} {
		r := s.Run("watchdog", command)
		s.tb.Logf("watchdog %s, after everything was stopped:\n%s%s", command, r.Stdout, r.Stderr)
	}
}
