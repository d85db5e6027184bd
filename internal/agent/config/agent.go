// Package config reads and edits the settings files: one for each agent, and
// one for the machine.
//
// It works on text, and looks at the disk only to load a time zone. It does
// not check that a folder, a program or a notification service exists.
package config

import (
	"sync"
	"time"

	"github.com/heartbeat/heartbeat/internal/agent/schedule"
)

// Agent holds one agent's settings, checked and with defaults filled in.
// Commands are argv arrays, and nil if unset.
type Agent struct {
	Harness      string
	Dir          string // absolute
	Schedule     schedule.Schedule
	Grace        time.Duration
	Prompt       string // an absolute path, or "" for the built-in text
	Opening      string // one line
	Timer        Timer
	OnFork       OnFork
	OnNewSession OnNewSession
	Route        string // "auto", or one of the harness's routes
	Deliver      []string
	Headless     bool
	Command      []string // nil for the harness's own program
	Args         []string
	Mode         string
	EnvFile      string // an absolute path, or "" for none
	Timeout      time.Duration
	Revive       Revive
	Notify       []string // nil if not set; empty for none
	OnAlert      []string
	Ping         string
	Repeat       Repeat
	Gate         []string
	DailyTokens  int64         // 0 for no limit
	Stall        time.Duration // 0 for the default
	LoopLimit    *int          // nil if not set; 0 for no limit
	TurnLimit    time.Duration // 0 for no limit
	Room         string        // an absolute path, or "" for none
	Briefing     Briefing
	Forward      Forward
	Quiet        []string           // the first is the one that the agent is told
	Report       *schedule.Schedule // nil for none
	Shared       bool               // it has one owner among the machines of the cluster

	jobs func() []Job
}

// Timer says whose clock sends the beats.
type Timer string

// The values of the "timer" setting.
const (
	TimerScheduler Timer = "scheduler"
	TimerAgent     Timer = "agent" // a timer inside the conversation
)

// OnFork says who owns the heartbeat once a human speaks in a copy of the
// conversation.
type OnFork string

// The values of the "on_fork" setting.
const (
	Follow OnFork = "follow" // the copy
	Stay   OnFork = "stay"   // the original
)

// OnNewSession says what becomes of the next conversation in the agent's folder,
// once the owner has ended.
type OnNewSession string

// The values of the "on_new_session" setting.
const (
	Ask   OnNewSession = "ask"   // its human is told how to give it the heartbeat
	Adopt OnNewSession = "adopt" // it takes over
)

// Repeat says which beats carry the whole prompt.
type Repeat string

// The values of the "repeat" setting.
const (
	RepeatShort Repeat = "short" // those sent when the agent may not have it
	RepeatFull  Repeat = "full"  // all
)

// Revive says whether to restart a crashed agent, and how.
type Revive struct {
	On      bool
	Command []string // nil for the harness's own way
}

// Harness is what the settings need to know about a harness.
type Harness struct {
	Name         string
	Routes       []string // what "route" may name, besides "auto"
	NeedsDeliver bool     // "deliver" is required; otherwise it is refused
	Timers       bool     // timer = "agent" needs a schedule that cron can say
	// CanBeHeadless allows headless = true. OnlyHeadless implies it, and requires "command".
	CanBeHeadless, OnlyHeadless bool
}

// ParseAgent reads the text of an agent's file. The path is only for errors,
// which are of type [*Error]. With no harnesses, any harness and route will do.
func ParseAgent(path, text string, harnesses []Harness) (Agent, error) {
	doc, err := parseDocument(path, text)
	if err != nil {
		return Agent{}, err
	}
	b := newBuilder(harnesses)
	if err := doc.apply(b.settings(), new(Machine).settings(), "this file", "config.toml, in the folder above"); err != nil {
		return Agent{}, err
	}
	if err := b.finish(doc); err != nil {
		return Agent{}, err
	}
	if doc.jobs != nil {
		b.jobs = sync.OnceValue(func() []Job { return b.parseJobs(doc.jobs) })
	}
	return b.Agent, nil
}
